// npm run fuzz -- [--seconds 60] [--cases N] [--seed S] [--first N] [--only jpeg,png]
// Every case must end in a picture or a typed error, in time, with no stray access and no memory left allocated.
// The input of each finding is saved in build/fuzz.
import { parseArgs } from "node:util";
import { Worker } from "node:worker_threads";

const HANG_MS = 120_000;

const text = { type: "string" };
const { values } = parseArgs({ options: { seconds: text, cases: text, seed: text, first: text, only: text } });
const settings = {
  seed: Number(values.seed ?? Date.now() % 1e6),
  first: Number(values.first ?? 0),
  cases: Number(values.cases ?? Infinity),
  seconds: Number(values.seconds ?? (values.cases ? Infinity : 60)),
  only: values.only,
};
if (Object.values(settings).some(Number.isNaN)) throw new Error("--seconds, --cases, --seed and --first take numbers.");
console.log(`Fuzzing with seed ${settings.seed}.`);

const current = new Int32Array(new SharedArrayBuffer(4)).fill(-1);
let lastSeen = -1;
setInterval(() => {
  if (lastSeen >= 0 && Atomics.load(current, 0) === lastSeen) {
    console.log(`Case ${lastSeen} hangs.`);
    process.exit(1);
  }
  lastSeen = Atomics.load(current, 0);
}, HANG_MS).unref();

new Worker(new URL("./worker.js", import.meta.url), { workerData: { ...settings, current } }).on(
  "message",
  ({ finding, tally }) => {
    if (finding) {
      console.log(finding);
      process.exitCode = 1;
      return;
    }
    console.table(tally);
    console.log(
      `${Object.values(tally)
        .flatMap(Object.values)
        .reduce((sum, count) => sum + count)} cases.`,
    );
  },
);
