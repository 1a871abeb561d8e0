// Whole jobs on the GPU against SIMD: the stages, the transfers between them, and `compare`.
import assert from "node:assert/strict";
import { compare, decode, encode, thumbnail } from "../../dist/index.js";
import { listShared, readShared } from "../support/files.js";
import { inBands, isHardware, onBoth } from "../support/gpu.js";
import { drawn, maxError, psnr, random, synthetic } from "../support/pictures.js";

const CHANGES = [
  { width: 40 },
  { width: 9, height: 4, fit: "cover" },
  { width: 130, fit: "contain" },
  { rotate: 90, flip: "h" },
  { rotate: 180, width: 50, height: 50, fit: "pad", background: "#c84" },
  { flip: "h", background: "#fff", trim: { top: 3, right: 5, bottom: 7, left: 11 } },
  { width: 60, blur: 3, sharpen: 2, saturation: 0.4, gamma: 1.3 },
  { blur: 20 },
  { width: 20, height: 30, fit: "cover", gravity: "auto", rotate: 270 },
];

async function checkStages(image, change, tolerance) {
  const options = { ...change, format: "png", lossless: true };
  const [gpu, cpu] = await onBoth((backend) => thumbnail(image, { ...options, backend }));
  const [actual, expected] = [await decode(gpu.bytes, { raw: true }), await decode(cpu.bytes, { raw: true })];
  const label = `${image.channels} x ${image.depth} bits, ${JSON.stringify(change)}`;
  assert.equal(gpu.backend, "webgpu", label);
  assert.deepEqual({ ...actual, data: 0, backend: 0 }, { ...expected, data: 0, backend: 0 }, label);
  assert.ok(maxError(actual.data, expected.data) <= tolerance, `${label}: ${maxError(actual.data, expected.data)}`);
}

const filters = ({ width, blur }) => width !== undefined || blur !== undefined;

export const cases = {
  async "each stage gives SIMD's pixels, or after a filter nearly"() {
    for (const [index, change] of CHANGES.entries()) {
      for (const [channels, depth] of [[3, 8], [4, 8], index % 2 ? [1, 8] : [2, 16], [4, 16]]) {
        const tolerance = change.sharpen ? 2 ** (depth - 6) : Number(filters(change)) * 2;
        await checkStages(synthetic(97, 61, channels, { depth }), change, tolerance);
      }
    }
  },

  async "resizing in linear light, and a window, give SIMD's pixels"() {
    await checkStages(synthetic(97, 61, 4), { width: 40, linear: true }, 1);
    await checkStages(synthetic(97, 61, 2, { depth: 12 }), { window: [2000, 900] }, 0);
  },

  async "flattening warns only of pixels that are not opaque, and none comes back"() {
    for (const last of [255, 254]) {
      const image = drawn(200, 100, 4, (x, y, channel) => (channel < 3 ? x : x + y < 298 ? 255 : last));
      const [gpu, cpu] = await inBands(9000, () => onBoth((backend) => encode(image, { format: "jpeg", backend })));
      assert.deepEqual([gpu.bytes, gpu.warnings, gpu.warnings.length], [cpu.bytes, cpu.warnings, 255 - last]);
      assert.ok(gpu.bus.down < image.data.length / 4, `${gpu.bus.down} down`);
    }
  },

  async "bands leave no seams"() {
    for (const change of CHANGES)
      await inBands(1500, () => checkStages(synthetic(97, 61), change, change.sharpen ? 4 : Number(filters(change))));
    const [gpu, cpu] = await inBands(1500, () =>
      onBoth((backend) => encode(synthetic(97, 61, 4), { format: "jpeg", backend })),
    );
    assert.deepEqual(gpu.bytes, cpu.bytes);
  },

  async "a JPEG's thumbnail is within 0.05 dB of SIMD's, and no pixel crosses the bus"() {
    const paths = listShared(
      "corpus",
      (await isHardware()) ? /camera\/.*\.jpg$|orientation-6|icc-adobe/ : /orientation-6\.jpg|icc-adobe/,
    );
    for (const bytes of [(await encode(synthetic(320, 240))).bytes, ...paths.map(readShared)]) {
      const { width, height } = await decode(bytes, { backend: "simd" });
      for (const share of [0.08, 0.4]) {
        const size = { width: Math.round(share * width), format: "jpeg" };
        const [gpu, cpu] = await onBoth((backend) => thumbnail(bytes, { ...size, backend }));
        const ideal = await decode((await thumbnail(bytes, { ...size, format: "png", backend: "simd" })).bytes);
        const [actual, expected] = [await decode(gpu.bytes), await decode(cpu.bytes)].map(({ data }) =>
          psnr(data, ideal.data),
        );
        assert.ok(Math.abs(actual - expected) < 0.05, `${actual} dB against ${expected}`);
        // Beside the files go tables, the filter's weights and the counts of symbols.
        assert.ok(gpu.bus.up < bytes.length + 32768 + 80 * (width + height), `${gpu.bus.up} up`);
        assert.ok(gpu.bus.down < 1.05 * gpu.bytes.length + 9000, `${gpu.bus.down} down`);
      }
    }
  },

  async "JPEG to JPEG gives SIMD's bytes, and no pixel crosses the bus"() {
    const large = (await isHardware()) ? listShared("corpus/camera", /\dmp\.jpg$/).map(readShared) : [];
    for (const bytes of [(await encode(synthetic(320, 240))).bytes, ...large]) {
      const [gpu, cpu] = await onBoth((backend) =>
        encode(bytes, { format: "jpeg", quality: 70, colorSpace: "source", backend }),
      );
      assert.deepEqual(gpu.bytes, cpu.bytes);
      assert.ok(gpu.bus.up + gpu.bus.down < bytes.length + 1.05 * gpu.bytes.length + 40000);
    }
  },

  async "compare gives SIMD's figures"() {
    const next = random(2);
    const sizes = [
      [45, 37, 3, 8],
      [33, 18, 2, 16],
      [7, 30, 4, 8],
      [1, 1, 1, 8],
      ...((await isHardware()) ? [[3000, 2000, 3, 8]] : []),
    ];
    for (const [width, height, channels, depth] of sizes) {
      const a = synthetic(width, height, channels, { depth });
      const b = drawn(
        width,
        height,
        channels,
        (x, y, at) => a.data[(y * width + x) * channels + at] * (0.8 + 0.2 * next()),
        depth,
      );
      b.data.fill(0, 0, 5 * width);
      const [gpu, cpu] = await inBands(width * 24, () => onBoth((backend) => compare(a, b, { backend })));
      assert.deepEqual([gpu.psnr, gpu.maxError], [cpu.psnr, cpu.maxError]);
      assert.ok(Math.abs(gpu.ssim - cpu.ssim) < 1e-5, `${gpu.ssim} against ${cpu.ssim}`);
      assert.ok(gpu.bus.up >= 2 * a.data.byteLength);
      assert.equal((await compare(a, a, { backend: "webgpu" })).ssim, 1);
    }
  },
};
