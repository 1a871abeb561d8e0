// Runs cases until told to stop. Case n of a seed is always the same, so a finding can be run again by its number.
import { mkdirSync, writeFileSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { heapStatus } from "../../dist/backends/wasm/heap.js";
import { runJob } from "../../dist/core/job.js";
import { BlockwaveError, decode, encode } from "../../dist/index.js";
import { ROOT } from "../support/files.js";
import { random, synthetic } from "../support/pictures.js";
import { useCheckedBuild } from "./checked-build.js";
import { chooser } from "./mutate.js";
import { BOUNDS, makeTargets } from "./targets.js";

/** CPU time, on the checked build, which is several times slower. */
const CASE_LIMIT_MS = 3000;
const CASES_BETWEEN_GOOD_FILES = 200;
const { seed, first, cases, seconds, only, current } = workerData;

useCheckedBuild();
const stray = await runJob({}, async (job) =>
  (await job.kernels("raster")).swapBytes(job.arena.alloc(64), job.arena.alloc(64), 80),
).catch((error) => error);
if (stray?.code !== "internal") throw new Error("The checked build let a stray access pass.");

const targets = await makeTargets();
const names = Object.keys(targets).filter((name) => !only || only.split(",").includes(name));
if (names.length === 0) throw new Error(`The targets are ${Object.keys(targets).join(", ")}.`);
const goodFiles = [];
for (const format of ["jpeg", "png", "jpeg2000", "htj2k", "vq", "fractal", "contourlet"]) {
  const { bytes } = await encode(synthetic(20, 12), { format, backend: "simd" });
  goodFiles.push({ bytes, pixels: (await decode(bytes, BOUNDS)).data });
}

async function faultAfter(index, usedBefore) {
  if (heapStatus().used !== usedBefore) return "memory was left allocated";
  for (const { bytes, pixels } of index % CASES_BETWEEN_GOOD_FILES === 0 ? goodFiles : []) {
    if (Buffer.compare((await decode(bytes, BOUNDS)).data, pixels) !== 0)
      return "a good file decodes wrongly afterwards";
  }
}

const tally = Object.fromEntries(names.map((name) => [name, { pictures: 0, refused: 0, findings: 0 }]));
const deadline = Date.now() + 1000 * seconds;
for (let index = first; index < first + cases && Date.now() < deadline; index++) {
  Atomics.store(current, 0, index);
  const name = names[index % names.length];
  const { input, run } = targets[name](chooser(random(Math.imul(seed, 0x9e3779b1) + index)));
  const [usedBefore, start] = [heapStatus().used, process.cpuUsage()];
  const error = await run().then(
    () => undefined,
    (thrown) => thrown,
  );
  const ms = process.cpuUsage(start).user / 1000;
  const isTyped = error instanceof BlockwaveError && error.code !== "internal";
  const fault =
    error && !isTyped
      ? (error.cause ?? error).stack
      : ms > CASE_LIMIT_MS
        ? `it took ${ms} ms`
        : await faultAfter(index, usedBefore);
  tally[name][fault ? "findings" : error ? "refused" : "pictures"]++;
  if (!fault) continue;
  mkdirSync(`${ROOT}/build/fuzz`, { recursive: true });
  writeFileSync(`${ROOT}/build/fuzz/${name}-${seed}-${index}`, input);
  parentPort.postMessage({ finding: `${name}, case ${index}: ${fault.split("\n", 5).join("\n")}` });
}
parentPort.postMessage({ tally });
