import assert from "node:assert/strict";
import { encode } from "../../dist/index.js";
import { dct3 } from "../../dist/transforms/index.js";
import { isHardware, onBoth } from "../support/gpu.js";
import { maxError, synthetic } from "../support/pictures.js";
import { movingSquare, toY4m } from "../support/video.js";

export const cases = {
  async "a clip has SIMD's bytes and samples"() {
    const large = (await isHardware()) ? [[movingSquare(1001, 700, 19), 90]] : [];
    for (const [clip, quality] of [[movingSquare(45, 19, 15), 85], [movingSquare(9, 9, 2, "444"), 100], ...large]) {
      const files = await onBoth((backend) => encode(toY4m(clip), { format: "dct3d", quality, backend }));
      const samples = await onBoth((backend) => encode(files[1].bytes, { format: "y4m", backend }));
      for (const [gpu, cpu] of [files, samples]) {
        assert.ok(gpu.backend === "webgpu" && gpu.bus.down > 0);
        assert.equal(Buffer.compare(gpu.bytes, cpu.bytes), 0);
      }
    }
  },

  async "dct3 gives SIMD's coefficients"() {
    const volume = { ...synthetic(41, 90, 1), height: 10, frames: 9 };
    const [gpu, cpu] = await onBoth((backend) => dct3(volume, { backend }));
    assert.ok(gpu.backend === "webgpu" && maxError(gpu.data, cpu.data) < 2e-3);
  },
};
