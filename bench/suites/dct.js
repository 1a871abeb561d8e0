// The CPU half of the DCT paper's table: the kernels alone, on a plane that is in WebAssembly memory already.
import { readFileSync } from "node:fs";
import { memory } from "../../dist/backends/wasm/heap.js";
import { runJob } from "../../dist/core/job.js";
import { buildModule } from "../../scripts/build/wasm.js";
import { synthetic } from "../../test/support/pictures.js";
import { race, table } from "../harness.js";

const BUILDS = { "-O0": "reference-O0", "-O3": "reference", SIMD: "simd" };
const VARIANTS = { matrix: "matrixBlocks", fast: "factoredBlocks" };
/** Values transformed in one timed run, so that small planes outlast the clock's step. */
const VALUES_PER_RUN = 2 ** 21;

const rows = [];
for (const [width, height] of [
  [128, 128],
  [512, 512],
  [1024, 728],
]) {
  const row = { size: `${width}x${height}` };
  const repeats = Math.ceil(VALUES_PER_RUN / (width * height));
  for (const [build, target] of Object.entries(BUILDS)) {
    const { instance } = await WebAssembly.instantiate(readFileSync(`${await buildModule("dct", target)}.wasm`), {
      env: { memory },
    });
    for (const [variant, kernel] of Object.entries(VARIANTS)) {
      await runJob({}, async ({ arena }) => {
        // The transform is orthonormal, so repeating it in place keeps the values in range.
        const plane = arena.put(Float32Array.from(synthetic(width, height, 1).data));
        const transform = () => {
          for (let y = 0; y < repeats * height; y += 8)
            instance.exports[kernel](plane + (y % height) * width * 4, width * 4, width / 8, 0);
        };
        row[`${variant}, ${build}`] = (await race({ transform })).transform / repeats;
      });
    }
  }
  rows.push(row);
}
table("Forward DCT in WebAssembly, ms", rows);
