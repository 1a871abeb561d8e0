import { sampleType } from "../samples.js";

const BYTES = [0, 255];
const roundUp = (value, step) => Math.ceil(value / step) * step;

function floatBlocks(draw, tolerance) {
  const count = draw.size(9);
  return [draw.inPlace(Float32Array, 64 * count, () => draw.int(-255, 255), { tolerance }), 32 * count, count];
}

export const rows = {
  // The twins add in another order.
  "dct/dct.matrixBlocks": (draw) => [...floatBlocks(draw, 1e-3), draw.pick(false, true)],
  "dct/dct.factoredBlocks": (draw) => [...floatBlocks(draw, 1e-3), draw.pick(false, true)],
  "dct/dct.scaleBlocks": (draw) => [
    ...floatBlocks(draw, 0),
    draw.input(Float32Array, 64, [1, 255]),
    draw.pick(false, true),
  ],

  "jpeg/decode/color.doubleRow"(draw) {
    const [count, depth] = [draw.size(), draw.pick(8, 8, 12)];
    const row = () => draw.input(sampleType(depth), count, [0, 2 ** depth - 1], { after: 1 });
    return [draw.output(sampleType(depth), 2 * count, { after: 16 }), row(), row(), count, depth];
  },
  "jpeg/decode/color.yccToRgb"(draw) {
    const [width, channels, depth] = [draw.size(), draw.pick(3, 3, 4), draw.pick(8, 8, 12)];
    const row = () => draw.input(sampleType(depth), width, [0, 2 ** depth - 1]);
    return [
      draw.output(sampleType(depth), width * channels, { after: 48 }),
      row(),
      row(),
      row(),
      width,
      { channels, depth },
    ];
  },
  "jpeg/decode/idct.inverseBlocks"(draw) {
    const [size, depth] = [draw.pick(8, 4, 2, 1), draw.pick(8, 8, 8, 12)];
    // The twin takes two blocks at a time of size 2, and eight of size 1.
    const count = roundUp(draw.size(21), { 1: 8, 2: 2 }[size] ?? 1);
    // Only full-size blocks agree on the overflows of a damaged file.
    const [reach, step] = size === 8 ? draw.pick([60, 8], [1023, 1], [32767, 255]) : draw.pick([60, 8], [1023, 1]);
    const blocks = draw.input(Int16Array, count * size * size, [-reach, reach]);
    const inversion = { quantTable: draw.input(Uint16Array, 64, [1, step]), size, depth };
    const Type = sampleType(depth);
    return [draw.output(Type, count * size * size), count * size * Type.BYTES_PER_ELEMENT, blocks, count, inversion];
  },
  "jpeg/encode/color.lumaRow"(draw) {
    const [width, channels] = [draw.size(), draw.pick(1, 3)];
    const padded = roundUp(width, 8);
    return [
      draw.output(Int16Array, padded),
      draw.input(Uint8Array, width * channels, BYTES),
      channels,
      width,
      0,
      padded,
    ];
  },
  "jpeg/encode/color.convertRows"(draw) {
    const [width, h] = [draw.size(), draw.pick(2, 1)];
    const padded = roundUp(width, 8 * h);
    const [lumaTop, top] = [draw.output(Int16Array, padded), draw.input(Uint8Array, 3 * width, BYTES)];
    const [lumaBottom, bottom] =
      h === 1 ? [lumaTop, top] : [draw.output(Int16Array, padded), draw.input(Uint8Array, 3 * width, BYTES)];
    const [blues, reds] = [0, 1].map(() => draw.output(Int16Array, padded / h));
    return [{ lumaTop, lumaBottom, blues, reds, top, bottom, h, width }, 0, padded];
  },
  "jpeg/encode/fdct.forwardBlocks"(draw) {
    const count = draw.size(9);
    const values = draw.pick(
      [-512, 508],
      () => (draw.next() < 0.5 ? -512 : 508),
      () => -512,
    );
    return [
      draw.output(Int16Array, 64 * count),
      128,
      draw.input(Int16Array, 64 * count, values),
      16,
      16 * count,
      count,
    ];
  },
  "jpeg/encode/fdct.quantizeBlocks"(draw) {
    const count = draw.size(9);
    const divisors = draw.input(Int16Array, 128, (at) => (at < 64 ? draw.int(16384, 32767) : 2 ** draw.int(4, 12)));
    return [
      draw.output(Int16Array, 64 * count),
      draw.input(Int16Array, 64 * count, [-16384, 16384]),
      128,
      count,
      divisors,
    ];
  },
  "jpeg/encode/mask.activityOf": (draw) => [draw.input(Int16Array, 64, [-16384, 16384])],

  "jpeg/encode/mask.significantMask"(draw) {
    const reach = draw.pick(3, 200, 2047);
    return [draw.input(Int16Array, 64, [-reach, reach]), draw.pick(1, 2, 16, 127)];
  },
};
