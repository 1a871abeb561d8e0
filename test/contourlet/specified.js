// A decoder of grey contourlet files that follows docs/bwv.md and shares no code with the library. It trusts its input.
import { cursor, takeApart } from "../bwv/files.js";

/** Low, High and Reduce. */
const PYRAMIDS = [
  [
    [4568, 2422, -236, -374],
    [-4939, 2186, 641, -138, -219],
    [2470, 1093, -320, -69, 110],
  ],
  [
    [4096, 2048],
    [-6144, 2048, 1024],
    [3072, 1024, -512],
  ],
  [
    [4974, 2136, -439, -88],
    [-4915, 2048, 410],
    [2458, 1024, -205],
  ],
];
/** v and u. */
const LADDERS = [
  [
    [2580, 791, 398, 215, 111, 59],
    [1825, 559, 282, 152, 79, 42],
  ],
  [
    [2581, 788, 381, 165],
    [1825, 557, 269, 117],
  ],
  [
    [2565, 735, 282],
    [1813, 520, 199],
  ],
];
const START = [8, 10, 12, 16, 24, 40, 72, 200];
const EXTRA = [1, 1, 2, 3, 4, 5, 7, 16];

const bits = (value) => 32 - Math.clz32(value);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const over = (value, divisor) => Math.floor(value / divisor);
const mod = (value, period) => value - period * over(value, period);
const roundUp = (value, step) => step * Math.ceil(value / step);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const array = (rows, columns, make = () => 0) => times(rows, (i) => times(columns, (j) => make(i, j)));
const negated = (taps) => taps.map((tap) => -tap);

function streamOf(bytes) {
  let [at, code, range] = [4, Buffer.from(bytes).readUInt32BE(), 2 ** 32 - 1];
  const narrow = (unit, first, size) => {
    code -= unit * first;
    for (range = unit * size; range < 2 ** 24; range *= 256) code = code * 256 + bytes[at++];
  };
  const uniform = (count) => {
    if (count > 4096) return uniform(4096) * (count / 4096) + uniform(count / 4096);
    const value = Math.min(over(code, over(range, count)), count - 1);
    narrow(over(range, count), value, 1);
    return value;
  };
  const steps = { m: times(17, (index) => 2048 * index), n: 0 };
  const signed = () => {
    const { m, n } = steps;
    const token = m.findLastIndex((first, index) => index < 16 && first <= over(code, range >>> 15));
    narrow(range >>> 15, m[token], m[token + 1] - m[token]);
    for (let i = 0; i < 16; i++) m[i] += (i + (i > token ? 32752 : 0) - m[i]) >> (bits(n + 4) - 1);
    steps.n = Math.min(n + 1, 124);
    const folded = token < 8 ? token : START[token - 8] + uniform(2 ** EXTRA[token - 8]);
    return folded % 2 ? -(folded + 1) / 2 : folded / 2;
  };
  const models = {};
  const decide = (...names) => {
    const pair = names.map((name, which) => (models[`${which} ${name}`] ??= { c: 0, n: 0 }));
    const p = 16384 + clamp((pair[0].c + pair[1].c) >> 2, -16376, 16376);
    const bit = code >= (range >>> 15) * p;
    narrow(range >>> 15, bit ? p : 0, bit ? 32768 - p : p);
    for (const model of pair) {
      model.c += ((bit ? -32768 : 32767) - model.c) >> (bits(model.n + 2) - 1);
      model.n = Math.min(model.n + 1, 254);
    }
    return bit;
  };
  return { uniform, signed, decide };
}

function readMagnitude({ decide, uniform }, { family, scale }, near, guide) {
  const classOf = (value) => 2 * Math.max(0, bits(value) - 2) + (value >> Math.max(0, bits(value) - 2));
  const [A, B] = [classOf(near), classOf(2 * near + guide - (guide >> 2))];
  if (!decide(`zero ${family} ${A} ${Math.min(bits(guide), 7)}`, `zero ${scale} ${B}`)) return 0;
  for (let k = 1; k < 15; k++) if (!decide(`more ${family} ${A} ${k}`, `more ${scale} ${B} ${k}`)) return k;
  let length = 0;
  while (length < 20 && decide(`length ${family} ${length}`, `length ${family} ${length}`)) length++;
  return 14 + 2 ** length + uniform(2 ** length);
}

function readSubband(stream, band, code, offsets) {
  const { rows, columns, scale, m } = band;
  const [levels, sizes] = [array(rows, columns), array(rows, columns)];
  const z = (i, j) => sizes[i]?.[j] ?? 0;
  const sign = (i, j) => Math.sign(levels[i]?.[j] ?? 0);
  const lowpassGuess = (i, j) =>
    i && j ? (levels[i][j - 1] + levels[i - 1][j]) >> 1 : (levels[i][j - 1] ?? levels[i - 1]?.[j] ?? 0);
  const readLevel = (i, j) => {
    const second = z(i, j - 2) + z(i - 2, j) + z(i - 1, j - 1) + z(i - 1, j + 1);
    const near = 4 * (z(i, j - 1) + z(i - 1, j)) + 2 * second + z(i - 1, j - 2) + z(i - 1, j + 2);
    const activityOf = (other) => other.activity[over(i * other.rows, rows)][over(j * other.columns, columns)];
    const guide = band.relatives.reduce((sum, other) => sum + activityOf(other), 0);
    const magnitude = readMagnitude(stream, band, near, guide);
    const S = `sign ${scale} ${m} ${sign(i, j - 1)} ${sign(i - 1, j)}`;
    const isNegative = magnitude > 0 && stream.decide(`${S} ${sign(i - 1, j - 1)} ${sign(i - 1, j + 1)}`, S);
    const guess = scale === 0 ? lowpassGuess(i, j) : 0;
    levels[i][j] = clamp(guess + (isNegative ? -magnitude : magnitude), -(2 ** 19), 2 ** 19);
    sizes[i][j] = Math.min(magnitude, 15);
  };
  if (code > 0) array(rows, columns, readLevel);
  const across = (i, j) => z(i, j - 1) + 2 * z(i, j) + z(i, j + 1);
  band.activity = array(rows, columns, (i, j) => across(i - 1, j) + 2 * across(i, j) + across(i + 1, j));
  band.samples = array(rows, columns, (i, j) => {
    const magnitude = Math.abs(levels[i][j]);
    const offset = scale === 0 ? 16 : offsets[Number(magnitude > 1)];
    return (sign(i, j) * over((32 * magnitude + offset - 16) * ((16 + (code & 15)) << (code >> 4)) + 4096, 8192)) | 0;
  });
}

function subbandsOf(scale, depth, H, W, parents) {
  const [count, M] = [depth ? 2 ** depth : 3, 2 ** (depth - 1)];
  const parentOf = (m) => {
    if (parents.length === 3) return depth ? Number(m < M) : m;
    return depth ? over(m * parents.length, count) : over(parents.length * [3, 1, 2][m], 4);
  };
  const bands = [];
  for (let m = 0; m < count; m++) {
    const [rows, columns] = depth < 2 ? [H / 2, depth ? W : W / 2] : m < M ? [H / M, W / 2] : [H / 2, W / M];
    const relatives = [bands[m - 1], parents[parentOf(m)]].filter(Boolean);
    bands.push({ scale, m, rows, columns, relatives, family: depth ? 2 : 1 });
  }
  return bands;
}

/** `down` and `across` give the [tap, source index, wraps] of each output, and their own `length`. */
function filter(source, down, across, other, keep = 4096, twist = 0) {
  const columns = source[0].length;
  const sum = (terms, at) => terms.reduce((total, [tap, ...place]) => (total + Math.imul(tap, at(...place))) | 0, 2048);
  const lines = down(source.length).map((terms) =>
    times(columns, (j) => sum(terms, (i, wraps = 0) => source[i][mod(j + wraps * twist, columns)]) >> 12),
  );
  const outputs = across(columns);
  return lines.map((line, i) =>
    outputs.map((terms, j) => (sum(terms, (x) => line[x]) + Math.imul(keep, other?.[i][j] ?? 0)) >> 12),
  );
}

const mirrored = (half, centre, length) =>
  times(2 * half.length - 1, (k) => {
    const place = mod(centre + k + 1 - half.length, 2 * length - 2);
    return [half[Math.abs(k + 1 - half.length)], Math.min(place, 2 * length - 2 - place)];
  });
const halving = (half) => (length) => times(length / 2, (n) => mirrored(half, 2 * n, length));
const doubling = (half, parity) => (length) =>
  times(2 * length, (n) =>
    mirrored(half, n, 2 * length).flatMap(([tap, place]) => (place % 2 === parity ? [[tap, place >> 1]] : [])),
  );
const ladder = (v, shift) => (length) =>
  times(length, (n) =>
    times(2 * v.length, (k) => {
      const t = k + 1 - v.length;
      return [t > 0 ? v[t - 1] : -v[-t], mod(n + t - shift, length), over(n + t - shift, length)];
    }),
  );

function scatter(target, source, placeOf) {
  const [R, C] = [target.length, target[0].length];
  array(source.length, source[0].length, (i, j) => {
    const [row, column] = placeOf(i, j, R, C);
    target[mod(row, R)][mod(column, C)] = source[i][j];
  });
  return target;
}

function joined(l, k, pair, [v, u]) {
  let [p0, p1] = l === 1 ? pair : pair.toReversed();
  const twist = l === 1 ? p0[0].length / 2 : 0;
  p1 = filter(p0, ladder(v, 0), ladder(negated(u), 0), p1, -2896, twist);
  p0 = filter(p1, ladder(v, 1), ladder(v, 1), p0, 5793, twist);
  const isTall = l === 1 || (l > 2 && k < 2 ** (l - 2));
  const node = array(p0.length * (isTall ? 2 : 1), p0[0].length * (isTall ? 1 : 2));
  const placeOf = (e) => (i, j, R, C) => {
    if (l === 1) return [2 * i + e - mod(i + j + e, C), i + j + e];
    if (l === 2) return [i + j + e, 2 * j + e - mod(i + j + e, R)];
    if (isTall) return [2 * i + e, k % 2 ? j - i : j + i + e];
    return [k % 2 ? i - j : i + j + e, 2 * j + e];
  };
  return scatter(scatter(node, p0, placeOf(0)), p1, placeOf(1));
}

function bandpassOf(bands, n, taps) {
  const M = 2 ** (n - 1);
  let nodes = times(2 * M, (k) => {
    const { rows, columns, samples } = bands[k < M ? k : 3 * M - 1 - k];
    const q = 2 * ((k % M) >> 1) + 1 - M / 2;
    return scatter(array(rows, columns), samples, (i, j, R) => {
      if (n < 3) return n === 1 ? [i + (j >> 1), j - mod(i + (j >> 1), R)] : [i, j];
      return k < M ? [i, j + q * i] : [i + q * j, j];
    });
  });
  for (let l = n; l >= 1; l--) nodes = times(2 ** (l - 1), (k) => joined(l, k, nodes.slice(2 * k, 2 * k + 2), taps));
  return nodes[0];
}

function readTile(fields, H, W, { pyramid, taps, depths }, z) {
  const offsets = [fields.number(), fields.number()];
  const stream = streamOf(fields.take(fields.number()));
  let code = 0;
  const read = (band) => {
    code += stream.signed();
    readSubband(stream, band, code, offsets);
    return band.samples;
  };
  const J = depths.length;
  const [low, high] = [doubling(pyramid[0], 0), doubling(pyramid[1], 1)];
  let a = read({ scale: 0, m: 0, family: 0, rows: H >> J, columns: W >> J, relatives: [] });
  let bands = [];
  for (let s = 1; s <= J - z; s++) {
    const depth = depths[s - 1];
    bands = subbandsOf(s, depth, H >> (J - s), W >> (J - s), bands);
    const [LH, HL, HH] = bands.map(read);
    if (depth === 0) a = filter(HH, high, high, filter(HL, low, high, filter(LH, high, low, filter(a, low, low))));
    else {
      const d = bandpassOf(bands, depth, taps);
      a = filter(filter(d, halving(pyramid[2]), halving(negated(pyramid[2])), a), low, low, d);
    }
  }
  return a;
}

/** The samples of a file at 2^-z times its size. */
export function decodeAsSpecified(bytes, z = 0) {
  const { header, chunks } = takeApart(bytes);
  const [width, height] = [9, 13].map((at) => Buffer.from(header).readUInt32LE(at));
  const [method, fields] = ["M", "P"].map((wanted) => cursor(chunks.find(({ type }) => type === wanted).payload));
  const [tileSide, guard, pyramid, taps, J] = times(5, method.number);
  const settings = { pyramid: PYRAMIDS[pyramid], taps: LADDERS[taps], depths: times(J, method.number) };
  const multiple = Math.max(...settings.depths.map((depth, s) => 2 ** (J - s - 1 + Math.max(1, depth - 1))));
  const [across, down] = [width, height].map((length) => roundUp(length / Math.ceil(length / tileSide), 256));
  const scaled = (length) => Math.ceil(length / 2 ** z);
  const plane = array(scaled(height), scaled(width));
  for (let top = 0; top < height; top += down) {
    for (let left = 0; left < width; left += across) {
      const sides = [Math.min(down, height - top), Math.min(across, width - left)];
      const a = readTile(fields, ...sides.map((side) => roundUp(side + guard, multiple)), settings, z);
      array(...sides.map(scaled), (i, j) => {
        plane[scaled(top) + i][scaled(left) + j] = clamp(((a[i][j] + 32) >> 6) + 128, 0, 255);
      });
    }
  }
  return Uint8Array.from(plane.flat());
}
