import * as contourlet from "../../../dist/kernels/contourlet.js";

const BYTES = [0, 255];
const blockSide = (draw) => draw.pick(4, 2, 8);

/** Sixteen cumulative frequencies that rise strictly from 0. */
function frequencies(draw) {
  const widest = draw.pick(2100, 1, 40);
  let sum = 0;
  return (at) => {
    sum += at > 0 ? draw.int(1, widest) : 0;
    return sum;
  };
}

/** Blocks as `gatherBlocks` of assembly/fractal/blocks.ts leaves them. */
function gathered(draw, count, size) {
  const pitch = Math.max(16, size);
  const samples = Uint8Array.from({ length: count * pitch }, (_, at) => (at % pitch < size ? draw.int(0, 255) : 0));
  const terms = new Int32Array(4 * count);
  const floats = new Float32Array(terms.buffer);
  for (let index = 0; index < count; index++) {
    const block = samples.subarray(index * pitch, (index + 1) * pitch);
    const sum = block.reduce((total, sample) => total + sample, 0);
    const spread = Math.fround(size * block.reduce((total, sample) => total + sample * sample, 0) - sum * sum);
    terms[4 * index] = sum;
    floats.set([spread && 8 / spread, spread / 16], 4 * index + 1);
    terms[4 * index + 2] &= ~15;
    floats[4 * index + 3] = spread && 0.2505 / floats[4 * index + 2];
  }
  return [samples, terms].map((data) => draw.input(data.constructor, data.length, (at) => data[at]));
}

function mix(draw) {
  const [length, count, isFixed] = [draw.size(), draw.pick(9, 1, 13), draw.pick(false, true)];
  const Type = isFixed ? Int32Array : Float32Array;
  const sources = Array.from({ length: count }, () => draw.input(Type, length, [-(2 ** 20), 2 ** 20]));
  const weights = draw.input(Type, count, () => draw.int(-8192, 8192) / (isFixed ? 1 : 4096));
  return [
    isFixed,
    draw.output(Type, length),
    draw.input(Uint32Array, count, (at) => sources[at]),
    weights,
    count,
    length,
    draw.pick(12, 0),
  ];
}
mix.instance = `(isFixed: bool, target: usize, rows: usize, weights: usize, count: i32, to: i32, shift: i32): void {
  if (isFixed) mix<i32>(target, rows, weights, count, 0, to, shift);
  else mix<f32>(target, rows, weights, count, 0, to, shift);
}`;

const WORDS = [0, 2 ** 31];

export const rows = {
  "core/frequencies.findSymbol": (draw) => [
    draw.input(Uint16Array, 16, frequencies(draw)),
    draw.int(0, draw.pick(32767, 300)),
  ],
  "core/frequencies.moveTowards": (draw) => [
    draw.inPlace(Uint16Array, 16, frequencies(draw)),
    draw.int(0, 15),
    draw.int(2, 7),
  ],
  "core/ycbcr.lumaRow"(draw) {
    const [width, channels] = [draw.size(), draw.pick(3, 4)];
    return [draw.output(Uint8Array, width), draw.input(Uint8Array, width * channels, BYTES), width, channels];
  },
  "core/ycbcr.chromaRow"(draw) {
    const [width, channels, chromaShift] = [draw.size(), draw.pick(3, 4), draw.pick(1, 0)];
    const chroma = () => draw.output(Uint8Array, (width + chromaShift) >> chromaShift);
    const row = () => draw.input(Uint8Array, width * channels, BYTES);
    return [chroma(), chroma(), row(), row(), { width, channels, chromaShift }];
  },
  "core/ycbcr.spreadChroma"(draw) {
    const [width, shift] = [draw.size(), draw.pick(1, 0)];
    const row = () => draw.input(Uint8Array, width + 2, BYTES) + 1;
    return [draw.output(Int16Array, width, { after: 30 }), row(), row(), width, shift];
  },
  "core/ycbcr.rgbRow"(draw) {
    const [width, channels] = [draw.size(), draw.pick(3, 4)];
    const chroma = () => draw.input(Int16Array, width, [-2048, 2032]);
    // Alpha is written afterwards, so the twin need not keep it.
    const pixels = draw.output(Uint8Array, width * channels, {
      after: 64,
      tolerance: (at) => (at % channels === 3 ? 255 : 0),
    });
    return [pixels, draw.input(Uint8Array, width, BYTES), chroma(), chroma(), width, channels];
  },

  "vq/nearest.nearest"(draw) {
    const [count, size, wordCount, means] = [
      draw.size(),
      blockSide(draw) ** 2,
      draw.pick(256, 1, 7, 300),
      draw.pick(false, true),
    ];
    const values = draw.pick(BYTES, [0, 1]);
    const words = Uint8Array.from({ length: wordCount * size }, () => draw.int(...values));
    const term = (at) => {
      const word = words.subarray((at >> 1) * size, ((at >> 1) + 1) * size);
      const sum = means ? word.reduce((total, sample) => total + sample, 0) : 0;
      return at & 1 ? 2 * sum : size * word.reduce((total, sample) => total + sample * sample, 0) - sum * sum;
    };
    const tables = [
      draw.input(Uint8Array, words.length, (at) => words[at]),
      draw.input(Int32Array, 2 * wordCount, term),
    ];
    return [
      draw.output(Uint16Array, count),
      draw.input(Uint8Array, count * size, values),
      ...tables,
      { count, size, wordCount, means },
    ];
  },
  "vq/paint.startBlock"(draw) {
    const size = blockSide(draw) ** 2;
    return [draw.output(Int16Array, size), draw.input(Int16Array, size, [-255, 255]), size, draw.int(-16384, 16384)];
  },
  "vq/paint.addWord"(draw) {
    const size = blockSide(draw) ** 2;
    return [draw.inPlace(Int16Array, size, [-16384, 16384]), draw.input(Int16Array, size, [-255, 255]), size];
  },
  "vq/paint.paintRow"(draw) {
    const [columns, side] = [draw.size(), blockSide(draw)];
    const samples = columns * side * side;
    return [
      draw.output(Uint8Array, samples),
      columns * side,
      draw.input(Int16Array, samples, [-100, 400]),
      columns,
      side,
    ];
  },
  "vq/tally.addBlock"(draw) {
    const size = blockSide(draw) ** 2;
    return [
      draw.inPlace(Int32Array, size, [0, 2 ** 30]),
      draw.input(Uint8Array, size, BYTES),
      draw.input(Uint8Array, size, BYTES),
      size,
    ];
  },

  "fractal/pair.pair"(draw) {
    const [count, domains, size] = [draw.size(40), draw.size(50), draw.pick(16, 4, 64, 256)];
    const best = draw.output(Int32Array, 2 * count);
    return [
      best,
      ...gathered(draw, count, size),
      count,
      ...gathered(draw, domains, size),
      draw.pick(0, domains >> 1),
      domains,
      size,
    ];
  },

  "contourlet/filter.mix": mix,
  "contourlet/filter.unzip"(draw) {
    const pairs = draw.size();
    const half = () => draw.output(Uint32Array, pairs, { after: 12 });
    return [half(), half(), draw.input(Uint32Array, 2 * pairs, WORDS), pairs];
  },
  "contourlet/filter.zip"(draw) {
    const pairs = draw.size();
    const half = () => draw.input(Uint32Array, pairs, WORDS);
    return [draw.output(Uint32Array, 2 * pairs, { after: 24 }), half(), half(), pairs];
  },
  "contourlet/permute.permutePart"(draw) {
    const { QA, QB, P0, P2, UNTWIST, SHEAR_ROWS, SHEAR_COLUMNS } = contourlet;
    const kind = draw.pick(QA, QB, P0, P2, UNTWIST, SHEAR_ROWS, SHEAR_COLUMNS);
    const [rows, columns, inverse] = [2 * draw.size(9), 2 * draw.size(9), draw.pick(0, 1)];
    const [partRows, partColumns] = [
      kind === QA || kind === P0 ? rows / 2 : rows,
      kind === QB || kind === P2 ? columns / 2 : columns,
    ];
    const [whole, part] = [rows * columns, partRows * partColumns].map((count) =>
      draw.inPlace(Uint32Array, count, WORDS),
    );
    const permutation = { rows, columns, count: 4, kind, partRows, partColumns, inverse };
    return [permutation, whole, part, draw.int(0, 3), kind < UNTWIST ? draw.int(0, 1) : 0, 0, partRows];
  },
  "contourlet/pointwise.mapSamples"(draw) {
    const { ENERGY, UNPACK, SHRINK, CHOOSE } = contourlet;
    const [length, values] = [draw.size(), () => draw.int(-500, 500) / 7];
    const arrays = ["inPlace", "input", "input"].map((role) => draw[role](Float32Array, length, values));
    return [
      { operation: draw.pick(ENERGY, UNPACK, SHRINK, CHOOSE), length, amount: 2.5 },
      ...arrays,
      draw.pick(0, length >> 1),
      length,
    ];
  },
  "contourlet/samples.loadRow"(draw) {
    const width = draw.size();
    return [draw.output(Float32Array, width), draw.input(Uint8Array, width, BYTES), width];
  },
  "contourlet/samples.storeRow"(draw) {
    const [width, reach] = [draw.size(), draw.pick(10000, 2 ** 31 - 1)];
    return [draw.output(Uint8Array, width), draw.input(Int32Array, width, [-reach, reach]), width];
  },
};
