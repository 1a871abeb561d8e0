// A decoder of method 4 that follows docs/bwv.md line by line and shares no code with the library. It trusts its input.
import { cursor, takeApart } from "../bwv/files.js";
import { bits, clamp, over, RangeDecoder, START, times } from "../bwv/specified.js";

const NORM = [16384, 11585, 8192, 5793];
const ZIGZAG = times(64, (at) => [at & 7, at >> 3]).sort(
  ([u, v], [x, y]) => u + v - x - y || ((u + v) % 2 ? x - u : u - x),
);
const emptyBlock = () => ({ magnitudes: new Map(), end: 0 });
const emptyCube = () => ({ orders: times(8, () => 0), means: times(8, () => 0), blocks: times(8, emptyBlock) });
const grade = (s) => (s < 8 ? s : Math.min(2 * bits(s) + ((s >> (bits(s) - 2)) & 1), 21));
const startOf = (cube, t) => t - (t % 2 ** cube.orders[t]);

class Slice extends RangeDecoder {
  models = new Map();

  model(key, make) {
    if (!this.models.has(`${key}`)) this.models.set(`${key}`, make());
    return this.models.get(`${key}`);
  }

  flag(...key) {
    const model = this.model(key, () => ({ p: 16384, n: 0 }));
    const [bit, shift] = [this.bit({ p: model.p }), bits(model.n + 2) - 1];
    model.p += bit ? -(model.p >> shift) : (32768 - model.p) >> shift;
    model.n = Math.min(model.n + 1, 126);
    return bit;
  }

  magnitude(kind, place, own) {
    const fresh = () => {
      const s = times(2000, grade).indexOf(own);
      const tail = (j) => (j === 0 ? 32752 : over(tail(j - 1) * (s + 2), s + 16));
      return { m: [...times(16, (i) => i + 32752 - tail(i < 8 ? i : START[i - 8])), 32768], n: 28 };
    };
    return this.unsigned(this.model([kind, place, own], fresh));
  }
}

function inverse(c) {
  const order = Math.log2(c.length);
  const basis = (i, f) =>
    f === 0 ? 8192 : Math.round(8192 * Math.SQRT2 * Math.cos(((2 * i + 1) * f * Math.PI) / (2 * c.length)));
  const sumAt = (i) => c.reduce((sum, value, f) => sum + ((basis(i, f) * NORM[order] + 4096) >> 13) * value, 0);
  return c.map((_, i) => clamp((sumAt(i) + 8192) >> 14, -32768, 32767));
}

/** Its levels, by `8 * v + u`. */
function readBlock(slice, b, kind, e, l, a) {
  const fade = Number(kind === 1);
  const at = (block, u, v) => block.magnitudes.get(`${u} ${v}`) ?? 0;
  const expected = (((2 * e.end) >> fade) + l.end + a.end + 3) >> 2;
  const levels = times(64, () => 0);
  let more = slice.flag("filled", kind, e.end === 0, Math.min(grade(expected), 9));
  for (let k = 0; more && k < 64; b.end = ++k) {
    const [u, v] = ZIGZAG[k];
    const s =
      3 * (at(b, u - 1, v) + at(b, u, v - 1)) +
      at(b, u - 2, v) +
      at(b, u, v - 2) +
      at(b, u - 1, v - 1) +
      ((3 * at(e, u, v) + at(e, u + 1, v) + at(e, u, v + 1)) >> (2 * fade)) +
      ((3 * (at(l, u, v) + at(a, u, v))) >> 1);
    const magnitude = slice.magnitude(kind, (u > 0) + (v > 0), grade(s));
    if (magnitude === 0) continue;
    levels[8 * v + u] = slice.bit({ p: 16384 }) ? -magnitude : magnitude;
    b.magnitudes.set(`${u} ${v}`, Math.min(magnitude, 255));
    const d = expected - k - 1;
    const reach = d > 0 ? Math.min(3 + bits(d), 9) : Math.max(3 - bits(-d >> 1), 0);
    more = k < 63 && slice.flag("more", kind, reach, Math.min(bits((s + 4 * magnitude - 4) >> 2), 3));
  }
  return levels;
}

/** Fills `cube`, and returns each frame's block of coefficients, with the transform along time undone. */
function readCube(slice, cube, [L, A, C], frames, step) {
  for (let t = 0; t < frames; t += 2 ** cube.orders[t]) {
    let order = [3, 2, 1, 0].find((one) => t % 2 ** one === 0 && t + 2 ** one <= frames);
    while (order > 0 && slice.flag("split", order, (L.orders[t] < order) + (A.orders[t] < order))) order--;
    cube.orders.fill(order, t, t + 2 ** order);
  }
  const around = (f) => (3 * (L.means[f] + A.means[f]) - 2 * C.means[f] + 2) >> 2;
  const blocks = times(frames, (t) => {
    const [kind, order] = [Math.min(t - startOf(cube, t), 2), cube.orders[t]];
    const [l, a] = [L, A].map((other) =>
      kind === 0 ? other.blocks[startOf(other, t)] : startOf(other, t) === t ? emptyBlock() : other.blocks[t],
    );
    const e = t === 0 ? l : cube.blocks[kind === 0 ? startOf(cube, t - 1) : t - 1];
    const levels = readBlock(slice, cube.blocks[t], kind, e, l, a);
    if (kind === 0) {
      const moved = t > 0 ? (cube.means[t - 1] - around(t - 1)) >> 1 : 0;
      const x = clamp(around(t + ((2 ** order) >> 1)) + moved, -32768, 32767) * 16384;
      levels[0] += Math.sign(x) * over(Math.abs(x) + ((NORM[order] * step) >> 1), NORM[order] * step);
    }
    const coefficients = levels.map((level) => clamp(level * step, -32767, 32767));
    if (kind === 0) cube.means.fill((coefficients[0] * NORM[order] + 8192) >> 14, t, t + 2 ** order);
    return coefficients;
  });
  return times(frames, (t) => {
    const segment = blocks.slice(startOf(cube, t), startOf(cube, t) + 2 ** cube.orders[t]);
    return times(64, (at) => inverse(segment.map((block) => block[at]))[t - startOf(cube, t)]);
  });
}

/** Appends a slice's rows of one plane to each of `planes`, and calls `onCube` with each cube's place and orders. */
function readPlane(slice, planes, width, height, step, onCube) {
  const samples = planes.map(() => new Uint8Array(width * height));
  const cubes = times(Math.ceil(height / 8), () => times(Math.ceil(width / 8), emptyCube));
  for (const [row, line] of cubes.entries()) {
    for (const [column, cube] of line.entries()) {
      const L = line[column - 1] ?? cubes[row - 1]?.[column] ?? emptyCube();
      const neighbors = [L, cubes[row - 1]?.[column] ?? L, cubes[row - 1]?.[column - 1] ?? L];
      for (const [t, block] of readCube(slice, cube, neighbors, planes.length, step).entries()) {
        const across = times(8, (v) => inverse(block.slice(8 * v, 8 * v + 8)));
        for (let x = 0; x < Math.min(8, width - 8 * column); x++) {
          for (const [y, out] of inverse(across.map((own) => own[x])).entries())
            samples[t][(8 * row + y) * width + 8 * column + x] = clamp(128 + ((out + 4) >> 3), 0, 255);
        }
      }
      onCube?.(column, row, cube.orders);
    }
  }
  for (const [t, plane] of planes.entries()) plane.push(samples[t]);
}

/** The planes of each frame, joined as in Y4M. `onCube` is told of luma's cubes. */
export function decodeAsSpecified(bytes, onCube) {
  const { header, chunks } = takeApart(bytes);
  const [channels, shift] = header.subarray(7);
  const [width, height] = [9, 13].map((at) => Buffer.from(header).readUInt32LE(at));
  const sliceRows = 16 * cursor(chunks.find(({ type }) => type === "M").payload).number();
  return chunks
    .filter(({ type }) => type === "G")
    .flatMap(({ payload }) => {
      const fields = cursor(payload);
      const frames = times(fields.number(), fields.number).map(() => times(channels, () => []));
      const steps = times(2, fields.number);
      for (let top = 0; top < height; top += sliceRows) {
        const slice = new Slice(fields.take(fields.number()));
        for (let plane = 0; plane < channels; plane++) {
          const size = [width, Math.min(sliceRows, height - top)].map((side) =>
            Math.ceil(side / 2 ** (plane ? shift : 0)),
          );
          readPlane(
            slice,
            frames.map((frame) => frame[plane]),
            ...size,
            steps[Math.min(plane, 1)],
            plane ? undefined : onCube,
          );
        }
      }
      return frames.map((planes) => Buffer.concat(planes.flat()));
    });
}
