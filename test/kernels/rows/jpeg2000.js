const SIGN_BIT = 2 ** 31;
/** ROW_PADDING of src/codecs/jpeg2000/level.ts. */
const PADDED = { before: 128, after: 128 };

const typeFor = (reversible) => (reversible ? Int32Array : Float32Array);
const levels = (draw, reversible, reach) => (reversible ? [-reach, reach] : () => (2 * draw.next() - 1) * reach);

function threeRows(draw, role) {
  const [count, reversible] = [draw.size(), draw.pick(true, false)];
  const row = () => draw[role](typeFor(reversible), count, levels(draw, reversible, 300));
  return [row(), row(), row(), count, reversible];
}

function liftedRows(draw, rows, reversible) {
  const count = draw.size();
  const values = levels(draw, reversible, 2 ** 20);
  return [
    ...Array.from({ length: rows }, () => draw.inPlace(typeFor(reversible), count, values, { after: 12 })),
    count,
  ];
}

/** A row and its two halves, of which `rowRole` says which is made. */
function splitRow(draw, rowRole, halfRole) {
  const [start, length, reversible] = [draw.pick(0, 1), 1 + draw.size(), draw.pick(false, true)];
  const block = (role, count) => draw[role](typeFor(reversible), count, levels(draw, reversible, 1000), PADDED);
  const lows = Math.floor((length + 1 - start) / 2);
  return [
    block(rowRole, length),
    block(halfRole, lows),
    block(halfRole, length - lows),
    start,
    start + length,
    reversible,
    0.8,
    1.2,
  ];
}

function codeBlock(draw, Target, Source, values) {
  const [width, height] = [draw.size(64), draw.int(1, 5)];
  return [
    draw.output(Target, width * height),
    4 * width,
    draw.input(Source, width * height, values),
    4 * width,
    width,
    height,
  ];
}

export const rows = {
  "jpeg2000/color.deinterleave"(draw) {
    const [count, channels, wide] = [draw.size(), draw.pick(3, 1, 2, 4), draw.pick(false, false, true)];
    const pixels = draw.input(Uint8Array, count * channels * (wide ? 2 : 1), [0, 255]);
    return [pixels, draw.output(Int32Array, count * channels), 4 * count, count, channels, wide];
  },
  "jpeg2000/color.interleave"(draw) {
    const [count, channels, wide] = [draw.size(), draw.pick(3, 1, 2, 4), draw.pick(false, false, true)];
    const [a, b, c, d] = [0, 1, 2, 3].map(() => draw.input(Int32Array, count, [0, wide ? 65535 : 255]));
    return [
      draw.output(wide ? Uint16Array : Uint8Array, count * channels),
      { a, b, c, d },
      draw.pick(0, count >> 2),
      count,
      channels,
      wide,
    ];
  },
  "jpeg2000/color.center"(draw) {
    const count = draw.size();
    return [draw.inPlace(Int32Array, count, [0, 65535]), count, draw.pick(128, 32768), draw.pick(true, false)];
  },
  "jpeg2000/color.restore"(draw) {
    const [count, half, reversible] = [draw.size(), draw.pick(128, 32768), draw.pick(true, false)];
    const bits = (value) => new Int32Array(Float32Array.of(value).buffer)[0];
    const values = () => (reversible ? draw.int(-2 * half, 2 * half) : bits(draw.int(-8 * half, 8 * half) / 4));
    return [draw.inPlace(Int32Array, count, values), count, half, draw.pick(half, 0), reversible];
  },
  "jpeg2000/color.decorrelate": (draw) => threeRows(draw, "inPlace"),
  "jpeg2000/color.correlate": (draw) => threeRows(draw, "inPlace"),
  "jpeg2000/color.splitRgb"(draw) {
    const count = draw.size();
    return [
      draw.input(Uint8Array, 3 * count, [0, 255]),
      draw.output(Int32Array, 3 * count),
      4 * count,
      count,
      128,
      draw.pick(true, false),
    ];
  },
  "jpeg2000/color.joinRgb"(draw) {
    const sources = threeRows(draw, "scratch");
    return [draw.output(Uint8Array, 3 * sources[3]), ...sources];
  },

  "jpeg2000/quantize.quantizeRows"(draw) {
    const scale = draw.pick(0.37, 0, 1000);
    return [
      ...codeBlock(draw, Uint32Array, typeFor(scale === 0), levels(draw, scale === 0, 2 ** 14)),
      scale,
      draw.pick(0, 5),
    ];
  },
  "jpeg2000/quantize.dequantizeRows"(draw) {
    const values = () => draw.int(0, 2 ** 30) + SIGN_BIT * draw.int(0, 1);
    return [...codeBlock(draw, Uint32Array, Uint32Array, values), draw.pick(0.37, 0)];
  },
  "jpeg2000/quantize.isEmpty"(draw) {
    const [width, height, loud] = [draw.pick(64, 16, 48, 20), draw.pick(64, 1, 3), draw.pick(-1, draw.int(0, 63))];
    const source = draw.input(Float32Array, width * height, (at) => (at === loud ? -2 : 3.99 * draw.next() - 1.995));
    return [source, 4 * width, width, height, 0.5];
  },

  "jpeg2000/wavelet/lift.liftRows53": (draw) => liftedRows(draw, 4, true),
  "jpeg2000/wavelet/lift.unliftRows53": (draw) => liftedRows(draw, 4, true),
  "jpeg2000/wavelet/lift.liftRows97": (draw) => [...liftedRows(draw, 6, false), draw.pick(false, true)],
  "jpeg2000/wavelet/lift.analyzeRow": (draw) => [...splitRow(draw, "input", "inPlace"), draw.scratch(Int32Array, 2048)],
  "jpeg2000/wavelet/lift.synthesizeRow": (draw) => splitRow(draw, "inPlace", "scratch"),

  "jpeg2000/ht/plan.planQuads"(draw) {
    const [count, firstRow, bits] = [draw.size(32), draw.pick(false, true), draw.pick(8, 2, 26)];
    const pitch = 2 * count + 8;
    const sample = (at) => (at % pitch >= 2 * count || draw.next() < 0.4 ? 0 : draw.int(2, 2 ** bits));
    const exponent = (at) => (firstRow || at < 4 || at >= 4 + 2 * count ? 0 : draw.int(0, bits));
    const above = draw.input(Int32Array, 4 + pitch + 8, exponent) + 16;
    const [below, plans] = [
      draw.output(Int32Array, 2 * count, { after: 24 }),
      draw.output(Uint32Array, count, { after: 12 }),
    ];
    return [draw.input(Uint32Array, 2 * pitch, sample), 4 * pitch, count, firstRow, above, below, plans];
  },
  "jpeg2000/ht/samples.readSamples"(draw) {
    const [count, bits] = [draw.size(32), draw.pick(4, 1, 11)];
    const quad = (at) => {
      const rho = at < count ? draw.int(0, 15) : 0;
      const known = rho & draw.int(0, 15);
      return rho && (rho << 4) | ((known & draw.int(0, 15)) << 8) | (known << 12) | (draw.int(1, bits) << 16);
    };
    const above = draw.inPlace(Uint32Array, 2 * count + 16, (at) =>
      at < 2 * count ? draw.pick(0, draw.int(0, 2 ** bits) | 1) : 0,
    );
    const [flat, target] = [
      draw.input(Uint8Array, 16 * count + 32, [0, 255]),
      draw.inPlace(Uint32Array, 4 * count, [0, 0]),
    ];
    const list = draw.scratch(Uint32Array, count + 4);
    return [
      draw.input(Uint32Array, count + 4, quad),
      count,
      above,
      flat,
      draw.int(0, 15),
      target,
      8 * count,
      draw.pick(0, 3),
      list,
    ];
  },
};
