// The DCT paper's table.
import { dct } from "../../dist/transforms/dct.js";
import { synthetic } from "../../test/support/pictures.js";
import { gpuTimes, realGpu, table } from "../harness.js";

const FEW = { rounds: 3, warmUps: 1 };

const gpu = await realGpu();
if (gpu) {
  console.log(`${gpu.info.name}, through ${gpu.info.runtime}`);
  const rows = [];
  for (const [width, height] of [
    [128, 128],
    [512, 512],
    [1024, 728],
    [4096, 4096],
  ]) {
    const grid = synthetic(width, height, 1);
    const row = { size: `${width}x${height}` };
    for (const variant of ["block", "macroblock", "packed"]) {
      const { host, kernel } = await gpuTimes(gpu, () => dct(grid, { variant }), width > 2000 ? FEW : {});
      Object.assign(row, { [`${variant}, kernel`]: kernel, [`${variant}, host`]: host });
    }
    rows.push(row);
  }
  table("Forward DCT on the GPU, ms", rows);
}
