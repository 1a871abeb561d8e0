// The command line as whole processes: its start, and a batch on one core and on two.
import { execFile } from "node:child_process";
import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { promisify } from "node:util";
import { inTempFolder, ROOT, run, sharedPath } from "../../test/support/files.js";
import { race, table } from "../harness.js";

const MAIN = `${ROOT}/dist/bin/blockwave.js`;
const BATCH_FILES = 100;
const blockwave = (...args) => run(process.execPath, [MAIN, ...args, "--quiet"]);

await inTempFolder(async (folder) => {
  const start = await race(
    {
      node: () => run(process.execPath, ["-e", "0"]),
      thumbnail: () => blockwave("thumbnail", `${ROOT}/samples/photo.jpg`, "-o", `${folder}/small.jpg`, "--width", 320),
    },
    { clock: "wall", rounds: 21 },
  );
  table("A thumbnail of a small file, whole process, ms", [
    { "node -e 0": start.node, "blockwave thumbnail": start.thumbnail, more: start.thumbnail - start.node },
  ]);

  for (let index = 0; index < BATCH_FILES; index++) {
    mkdirSync(`${folder}/in/${index % 2}`, { recursive: true });
    symlinkSync(realpathSync(sharedPath("corpus/camera/12mp.jpg")), `${folder}/in/${index % 2}/${index}.jpg`);
  }
  let outputs = 0;
  const batch = (input, threads) =>
    promisify(execFile)(process.execPath, [
      MAIN,
      "thumbnail",
      `${folder}/${input}`,
      "-o",
      `${folder}/out-${outputs++}`,
      "--width",
      320,
      "--threads",
      threads,
    ]);
  // Two processes that share nothing show what this machine's second core can give.
  const { one, two, apart } = await race(
    {
      one: () => batch("in", 1),
      two: () => batch("in", 2),
      apart: () => Promise.all([batch("in/0", 1), batch("in/1", 1)]),
    },
    { clock: "wall", rounds: 5, warmUps: 0 },
  );
  table(`Thumbnails of ${BATCH_FILES} photos of 12 MP, whole process, ms`, [
    { "one thread": one, "two threads": two, "speed-up": one / two, "two processes' speed-up": one / apart },
  ]);
});
