import { SSIM_SCRATCH_BYTES } from "../../../dist/kernels/pixels.js";
import { sampleType } from "../samples.js";

const formatOf = (draw) => ({ channels: draw.pick(3, 1, 2, 4), depth: draw.pick(8, 8, 16, 12, 1) });
const samplesOf = (draw, count, { channels, depth }) =>
  draw.input(sampleType(depth), count * channels, [0, 2 ** depth - 1]);
const floats = (draw, scale) => () => (draw.next() * 1.4 - 0.2) * scale;

function pngRows(draw) {
  const step = draw.pick(3, 1, 2, 4, 6, 8);
  const bytes = step * draw.size();
  const afterZeros = (at) => (at < 16 ? 0 : draw.int(0, 255));
  return {
    step,
    bytes,
    afterZeros,
    above: draw.input(Uint8Array, 16 + bytes, afterZeros) + 16,
    filter: draw.pick(4, 0, 1, 2, 3),
  };
}

export const rows = {
  "pixels/colormap.mapColors"(draw) {
    const [count, format, lastIndex] = [draw.size(), { ...formatOf(draw), depth: draw.pick(8, 10) }, 4095];
    const tables = {
      curves: draw.input(Float32Array, 3 * 2 ** format.depth, floats(draw, 1)),
      matrix: draw.input(Float32Array, 12, floats(draw, 0.6)),
      table: draw.input(Uint16Array, lastIndex + 1, [0, 2 ** format.depth - 1]),
      lastIndex,
    };
    return [
      draw.output(sampleType(format.depth), count * format.channels),
      samplesOf(draw, count, format),
      count,
      format,
      tables,
    ];
  },
  "pixels/convert.convertRow"(draw) {
    const fast = [
      [4, 8, 3, 8],
      [3, 8, 4, 8],
      [3, 16, 3, 8],
    ];
    const [channels, depth, toChannels, toDepth] = draw.pick(...fast, [2, 12, 1, 16]);
    const [count, from, to] = [draw.size(), { channels, depth }, { channels: toChannels, depth: toDepth }];
    const target = draw.output(sampleType(toDepth), count * toChannels, { after: 15 });
    return [target, samplesOf(draw, count, from), count, to, from, draw.int(0, 0xffffff)];
  },
  "pixels/filter.mixRows"(draw) {
    const [count, taps] = [draw.size(), draw.pick(12, 1, 5)];
    const sources = Array.from({ length: taps }, () => draw.input(Float32Array, count, floats(draw, 255)));
    const list = draw.input(Uint32Array, taps, (tap) => sources[tap]);
    return [
      draw.output(Float32Array, count, { after: 28 }),
      list,
      draw.input(Float32Array, taps, floats(draw, 1)),
      taps,
      count,
    ];
  },
  "pixels/filter.mixAcross"(draw) {
    const [width, taps, channels] = [draw.size(), draw.pick(12, 4), draw.pick(3, 1, 2, 4)];
    const starts = draw.input(Int32Array, width, [0, width]);
    const weights = draw.input(Float32Array, width * taps, floats(draw, 1 / taps));
    const source = draw.input(Float32Array, (width + taps + 4) * channels, floats(draw, 255));
    // The twin adds the taps in another order.
    const target = draw.output(Float32Array, width * channels, { after: 60, tolerance: 1e-4 });
    return [target, source, { starts, weights, taps, width, channels }];
  },
  "pixels/floats.toFloats"(draw) {
    const [count, format] = [draw.size(), formatOf(draw)];
    const target = draw.inPlace(Float32Array, count * format.channels, floats(draw, 255));
    return [target, samplesOf(draw, count, format), count, format, draw.pick(1, 1 / 3), draw.pick(false, true)];
  },
  "pixels/floats.fromFloats"(draw) {
    const [count, format] = [draw.size(), formatOf(draw)];
    const source = draw.input(Float32Array, count * format.channels, floats(draw, 2 ** format.depth));
    return [draw.output(sampleType(format.depth), count * format.channels), source, count, format];
  },
  "pixels/metrics.addErrors"(draw) {
    const [count, format] = [draw.size(), formatOf(draw)];
    const pictures = [0, 1].map(() => samplesOf(draw, count, format));
    return [draw.inPlace(Float64Array, 2, [0, 9]), ...pictures, count * format.channels, format.depth];
  },
  "pixels/metrics.addSsim"(draw) {
    const [count, rows, across, { channels, depth }] = [
      Math.min(128, draw.size()),
      draw.size(4),
      draw.pick(11, 11, 4),
      formatOf(draw),
    ];
    const samples = count + (across - 1) * channels;
    const pictures = [0, 1].map(() => samplesOf(draw, samples * (rows + 10), { channels: 1, depth }));
    const [weightsAcross, weightsDown] = [across, 11].map((taps) =>
      draw.input(Float32Array, taps, (tap) => ((tap + 1) * (taps - tap) * 6) / (taps * (taps + 1) * (taps + 2))),
    );
    const windows = {
      count,
      rows,
      stride: samples * (depth > 8 ? 2 : 1),
      channels,
      depth,
      across,
      down: 11,
      weightsAcross,
      weightsDown,
    };
    const total = draw.inPlace(Float64Array, 1, [0, 9], { tolerance: 1e-6 * count * rows });
    return [total, ...pictures, draw.scratch(Uint8Array, SSIM_SCRATCH_BYTES), windows];
  },
  "raster/filter.filterRow"(draw) {
    const { step, bytes, afterZeros, above, filter } = pngRows(draw);
    return [
      draw.output(Uint8Array, bytes),
      draw.input(Uint8Array, 16 + bytes, afterZeros) + 16,
      above,
      bytes,
      step,
      filter,
    ];
  },
  "raster/filter.unfilterRow"(draw) {
    const { step, bytes, afterZeros, above, filter } = pngRows(draw);
    const row = draw.inPlace(Uint8Array, 16 + bytes, afterZeros, { after: 15 }) + 16;
    return [row, draw.input(Uint8Array, bytes, [0, 255]), above, bytes, step, filter];
  },
};
