const WHOLE_RANGE = [-32768, 32767];
const edgeOf = (draw) => [draw.pick(8, 8, 1, 7), draw.pick(8, 8, 1, 5)];

export const rows = {
  "dct/dct.factoredLines"(draw) {
    const count = 8 * draw.size(9);
    return [draw.inPlace(Float32Array, 8 * count, [-255, 255], { tolerance: 1e-3 }), 4 * count, count, draw.pick(0, 1)];
  },

  "dct3d/block.loadBlock"(draw) {
    const [[columns, rows], stride] = [edgeOf(draw), 8 + draw.int(0, 5)];
    return [
      draw.output(Int16Array, 64),
      draw.input(Uint8Array, (rows - 1) * stride + columns, [0, 255]),
      stride,
      columns,
      rows,
    ];
  },

  "dct3d/block.storeBlock"(draw) {
    const [[columns, rows], stride] = [edgeOf(draw), 8 + draw.int(0, 5)];
    const block = draw.input(Int16Array, 64, draw.pick([-1100, 1100], WHOLE_RANGE));
    return [draw.output(Uint8Array, (rows - 1) * stride + columns), stride, block, columns, rows];
  },

  "dct3d/block.multiplyRows"(draw) {
    const stride = draw.pick(8, 64);
    const source = draw.input(Int16Array, 8 * stride, draw.pick([-3000, 3000], WHOLE_RANGE));
    return [draw.output(Int16Array, 8 * stride), source, 2 * stride, draw.input(Int16Array, 64, [-8100, 8100])];
  },

  "dct3d/block.transposeBlock": (draw) => [draw.inPlace(Int16Array, 64, WHOLE_RANGE)],

  "dct3d/block.costOf": (draw) => [
    draw.input(Int16Array, 64, draw.pick([-200, 200], WHOLE_RANGE)),
    Math.floor(2 ** 17 / draw.pick(90, 8, 32767)),
    draw.pick(0, 1),
  ],
};
