import assert from "node:assert/strict";
import { compare } from "../../dist/index.js";
import { listShared } from "../support/files.js";
import { inBands, isHardware, onBoth } from "../support/gpu.js";
import { synthetic } from "../support/pictures.js";
import { goldenRows, pairOf } from "../support/scores.js";

export const cases = {
  async "small pairs have their golden scores"() {
    const rows = listShared("golden/ssimulacra2").length > 0 ? goldenRows("scores") : [];
    for (const row of rows.filter(({ width, height }) => width * height < 12_700)) {
      const { ssimulacra2 } = await compare(...pairOf(row), { backend: "webgpu", perceptual: true });
      assert.ok(Math.abs(ssimulacra2 - row.fir64) < 0.01, `${row.name}: ${ssimulacra2}`);
    }
  },

  async "the score is SIMD's, in bands too"() {
    const sizes = [
      [113, 261, 3, 8, 300],
      [20, 550, 1, 8, 520],
      [33, 18, 2, 16],
      [8, 30, 4, 8],
      ...((await isHardware()) ? [[3001, 2000, 3, 8]] : []),
    ];
    for (const [width, height, channels, depth, tileRows = 1500] of sizes) {
      const [a, b] = [1, 2].map((seed) => synthetic(width, height, channels, { depth, seed }));
      const [gpu, cpu] = await inBands(width * tileRows, () =>
        onBoth((backend) => compare(a, b, { backend, perceptual: true })),
      );
      assert.ok(Math.abs(gpu.ssimulacra2 - cpu.ssimulacra2) < 0.01, `${gpu.ssimulacra2} against ${cpu.ssimulacra2}`);
      assert.ok(Math.abs(gpu.ssim - cpu.ssim) < 1e-5 && gpu.psnr === cpu.psnr && gpu.bus.up > 0);
    }
  },
};
