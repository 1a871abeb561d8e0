// A .bwv decoder that follows docs/bwv.md line by line and shares no code with the library. It trusts its input.
import { cursor, takeApart } from "./files.js";

export const bits = (value) => 32 - Math.clz32(value);
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const over = (value, divisor) => Math.floor(value / divisor);
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const unfold = (folded) => (folded % 2 ? -(folded + 1) / 2 : folded / 2);
const newBit = () => ({ p: 16384 });
const newModel = () => ({ m: times(17, (index) => 2048 * index), n: 0 });
export const START = [8, 10, 12, 16, 24, 40, 72, 200];
const EXTRA = [1, 1, 2, 3, 4, 5, 7, 16];
const WEIGHT = [0, 1, 2, 3, 5, 7, 11, 17, 26, 40, 61, 93, 142, 218, 334, 512];
const SIGNED = {
  first: [...times(8, (index) => index), ...START],
  extra: [...times(8, () => 0), ...EXTRA.with(7, 12)],
};

export class RangeDecoder {
  constructor(bytes) {
    Object.assign(this, { bytes, at: 4, code: Buffer.from(bytes).readUInt32BE(), range: 2 ** 32 - 1 });
  }

  narrow(unit, first, size) {
    this.code -= unit * first;
    for (this.range = unit * size; this.range < 2 ** 24; this.range *= 256)
      this.code = this.code * 256 + this.bytes[this.at++];
  }

  bit(model) {
    const [unit, { p }] = [this.range >>> 15, model];
    const bit = Number(this.code >= unit * p);
    this.narrow(unit, bit ? p : 0, bit ? 32768 - p : p);
    model.p += bit ? -(p >> 5) : (32768 - p) >> 5;
    return bit;
  }

  symbol(model) {
    const [unit, { m, n }] = [this.range >>> 15, model];
    const symbol = m.findLastIndex((first, index) => index < 16 && first <= over(this.code, unit));
    this.narrow(unit, m[symbol], m[symbol + 1] - m[symbol]);
    for (let index = 0; index < 16; index++)
      m[index] += (index + (index > symbol ? 32752 : 0) - m[index]) >> (bits(n + 4) - 1);
    model.n = Math.min(n + 1, 124);
    return symbol;
  }

  uniform(count) {
    const k = bits(count - 1) - 12;
    if (k > 0) return Math.min(this.uniform(((count - 1) >> k) + 1) * 2 ** k + this.uniform(2 ** k), count - 1);
    const unit = over(this.range, count);
    const value = Math.min(over(this.code, unit), count - 1);
    this.narrow(unit, value, 1);
    return value;
  }

  unsigned(model) {
    const token = this.symbol(model);
    return token < 8 ? token : START[token - 8] + this.uniform(2 ** EXTRA[token - 8]);
  }

  signed(model) {
    return unfold(this.unsigned(model));
  }
}

function alphaPlane(fields, width, height) {
  const [top, coder, repeat, models] = [
    fields.number(),
    new RangeDecoder(fields.take()),
    newBit(),
    times(10, newModel),
  ];
  let above = times(width, () => 0);
  const rows = times(height, () => {
    if (coder.bit(repeat)) return above;
    const row = [];
    for (let x = 0; x < width; x++) {
      const [l, a, c] = [row[x - 1] ?? 0, above[x], above[x - 1] ?? 0];
      const change = coder.signed(models[bits(Math.abs(l - c) + Math.abs(a - c))]);
      row.push(clamp(clamp(l + a - c, Math.min(l, a), Math.max(l, a)) + change, 0, top));
    }
    above = row;
    return row;
  });
  return (x, y) => over(rows[y][x] * 255 + (top >> 1), top);
}

function ansTable(coder, models) {
  let previous = 0;
  const weights = times(16, () => {
    previous = coder.symbol(models[previous]);
    return WEIGHT[previous];
  });
  const total = weights.reduce((sum, weight) => sum + weight);
  const ranks = weights.map((weight) => weight && Math.max(1, over(256 * weight, total)));
  ranks[weights.indexOf(Math.max(...weights))] += 256 - ranks.reduce((sum, rank) => sum + rank);
  const symbols = [];
  for (const [place, symbol] of ranks.flatMap((count, symbol) => times(count, () => symbol)).entries())
    symbols[(163 * place) % 256] = symbol;
  return symbols.map((symbol) => ({ symbol, rank: ranks[symbol]++ }));
}

function ansReader(fields, contexts) {
  let [state, position] = [fields.number(), 0];
  const [coder, models] = [new RangeDecoder(fields.take(fields.number())), times(16, newModel)];
  const [tables, stream] = [times(contexts, () => ansTable(coder, models)), fields.take()];
  const take = (count) =>
    times(count, (bit) => ((stream[position >> 3] >> (position++ & 7)) & 1) << bit).reduce((a, b) => a + b, 0);
  return (context, { first, extra }) => {
    const { symbol, rank } = tables[context][state];
    state = (rank << (9 - bits(rank))) - 256 + take(9 - bits(rank));
    return { group: symbol, value: first[symbol] + take(extra[symbol]) };
  };
}

const size = (value) => Math.min(bits(value), 5);
const predict = (l, a, c) => (3 * (l + a) - 2 * c + 2) >> 2;

function vqWords(read, { length, step }, side, depth) {
  let [activity, change] = [0, 0];
  return times(length, () => {
    const q = [];
    for (let at = 0; at < side * side; at++) {
      const context = 6 + size(activity >> 2);
      activity += Math.abs(change) - (activity >> 2);
      change = unfold(read(context, SIGNED).value);
      const edge = at < side ? (q[at - 1] ?? 0) : q[at - side];
      const guess = at < side || at % side === 0 ? edge : predict(q[at - 1], q[at - side], q[at - side - 1]);
      q.push(clamp((depth ? 0 : guess) + change, -over(255, step), over(255, step)));
    }
    return q.map((steps) => steps * step);
  });
}

function vqPlane(fields, width, height, _parameters, codebook) {
  const [side, meanStep, base] = times(3, fields.number);
  const stages = times(fields.number(), () => {
    const [length, step, ...sizes] = times(17, fields.number);
    const [first, extra] = [[0], [0, ...sizes]];
    for (const each of extra) first.push(first.at(-1) + 2 ** each);
    return { length, step, first, extra };
  });
  const read = ansReader(fields, 12 + 9 * stages.length);
  const sharedWord = (word) =>
    times(side * side, (at) => Buffer.from(codebook).readInt16LE(9 + 2 * (word * side * side + at)));
  const books = stages.map((stage, depth) =>
    stage.step ? vqWords(read, stage, side, depth) : times(stage.length, sharedWord),
  );
  const rows = [];
  for (let y = 0; y < height / side; y++) {
    const row = times(Math.ceil(width / side), () => ({ level: 0, groups: [], words: [] }));
    for (let x = 0, rise = 0; meanStep && x < row.length; x++) {
      const a = rows[y - 1]?.[x].level ?? 0;
      const [l, c] = x ? [row[x - 1].level, rows[y - 1]?.[x - 1].level ?? 0] : [a, a];
      row[x].level =
        ((predict(l, a, c) + unfold(read(size(Math.abs(rise) + Math.abs(a - c)), SIGNED).value)) << 24) >> 24;
      rise = l - c;
    }
    for (const [depth, stage] of stages.entries()) {
      for (const [x, { groups, words }] of row.entries()) {
        if (depth && !groups[depth - 1]) continue;
        const n = (row[x - 1]?.groups[depth] ?? 0) + (rows[y - 1]?.[x].groups[depth] ?? 0);
        const { group, value } = read(
          12 + 9 * depth + (depth ? 2 * ((n + 15) >> 4) + (groups[depth - 1] >> 3) : (n + 3) >> 2),
          stage,
        );
        groups.push(group);
        if (value) words.push(books[depth][Math.min(value, stage.length) - 1]);
      }
    }
    rows.push(row);
  }
  return (x, y) => {
    const { level, words } = rows[over(y, side)][over(x, side)];
    return clamp(
      words.reduce((sum, word) => sum + word[(y % side) * side + (x % side)], base + level * meanStep),
      0,
      255,
    );
  };
}

function fractalRanges(coder, levels, { rootLevel, leafLevel, isometries }, width, height) {
  const [ranges, owners] = [[], times(height, () => [])];
  const count = (values) => values.reduce((sum, value) => sum + value, 0);
  const node = (x, y, level) => {
    const [side, facts] = [2 ** level, levels[level - 1]];
    const neighbours = [owners[y - 1]?.[x], owners[y][x - 1]];
    if (level > leafLevel && coder.bit(facts.split[count(neighbours.map((range) => Number(range?.side < side)))]))
      return times(4, (child) => node(x + ((child & 1) * side) / 2, y + ((child >> 1) * side) / 2, level - 1));
    const mapped = coder.bit(facts.map[count(neighbours.map((range) => range?.mapped ?? 0))]);
    const above = y > 0 ? count(times(side / 2, (at) => owners[y - 1][x + 2 * at].mean - 128)) : undefined;
    const left = x > 0 ? count(times(side / 2, (at) => owners[y + 2 * at][x - 1].mean - 128)) : undefined;
    const guess = 128 + (((above ?? left ?? 0) + (left ?? above ?? 0) + side / 2) >> level);
    const distance = Math.abs((neighbours[0]?.mean ?? 128) - (neighbours[1]?.mean ?? 128));
    const model = facts.means[2 * Math.min(bits(over(distance, facts.meanStep) >> 1), 3) + mapped];
    const range = { x, y, side, mapped, mean: clamp(guess + facts.meanStep * coder.signed(model), 0, 255) };
    if (mapped) {
      const [columns, rows] = [width, height].map((length) => over(length - 2 * side, facts.domainStep) + 1);
      const [scale, turn, domain] = [
        coder.symbol(facts.scale) + 1,
        coder.uniform(2 * isometries),
        coder.uniform(columns * rows),
      ];
      const [fromX, fromY] = [domain % columns, over(domain, columns)].map((place) => place * facts.domainStep);
      Object.assign(range, { scale: turn & 1 ? -scale : scale, isometry: turn >> 1, fromX, fromY });
    }
    for (let at = 0; at < side * side; at++) owners[y + over(at, side)][x + (at % side)] = range;
    return ranges.push(range);
  };
  for (let y = 0; y < height; y += 2 ** rootLevel)
    for (let x = 0; x < width; x += 2 ** rootLevel) node(x, y, rootLevel);
  return { ranges, canvas: owners.flat().map(({ mean }) => 16 * mean) };
}

function applyMap(canvas, width, { x, y, side, mean, scale, isometry, fromX, fromY }) {
  const sums = times(side * side, (at) => {
    const corner = (fromY + 2 * over(at, side)) * width + fromX + 2 * (at % side);
    return canvas[corner] + canvas[corner + 1] + canvas[corner + width] + canvas[corner + width + 1];
  });
  const m = over(sums.reduce((a, b) => a + b) + ((side * side) >> 1), side * side);
  for (let at = 0; at < side * side; at++) {
    const [u, v] = isometry & 4 ? [over(at, side), at % side] : [at % side, over(at, side)];
    const sum = sums[(isometry & 2 ? side - 1 - v : v) * side + (isometry & 1 ? side - 1 - u : u)];
    canvas[(y + over(at, side)) * width + x + (at % side)] = clamp((512 * mean + scale * (sum - m) + 16) >> 5, 0, 4080);
  }
}

function soften(canvas, start, side, across, along, softening) {
  for (let at = start; at < start + side * along; at += along) {
    const step = 6 * (canvas[at] - canvas[at - across]) - 2 * (canvas[at + across] - canvas[at - 2 * across]);
    const change = clamp((step + 8) >> 4, -16 * softening, 16 * softening);
    canvas[at - across] = clamp(canvas[at - across] + change, 0, 4080);
    canvas[at] = clamp(canvas[at] - change, 0, 4080);
  }
}

function fractalPlane(fields, width, height, parameters) {
  const [tileCells, rootLevel, leafLevel, isometries, ...domainSteps] = times(8, cursor(parameters).number);
  const [iterations, softening, ...meanSteps] = times(6, fields.number);
  const coder = new RangeDecoder(fields.take());
  const levels = meanSteps.map((meanStep, index) => {
    const models = { split: times(3, newBit), map: times(3, newBit), means: times(8, newModel), scale: newModel() };
    return { meanStep, domainStep: domainSteps[index], ...models };
  });
  const [across, down] = [width, height].map((length) => {
    const cells = Math.max(2, Math.ceil(length / 16));
    const count = Math.ceil(cells / tileCells);
    return times(count, (index) => [index, index + 1].map((edge) => 16 * over(edge * cells, count)));
  });
  const plane = times(down.at(-1)[1], () => []);
  for (const [top, bottom] of down) {
    for (const [left, right] of across) {
      const stride = right - left;
      const { ranges, canvas } = fractalRanges(
        coder,
        levels,
        { rootLevel, leafLevel, isometries },
        stride,
        bottom - top,
      );
      for (let pass = 0; pass < iterations; pass++)
        for (const range of ranges) if (range.mapped) applyMap(canvas, stride, range);
      for (const { x, y, side } of ranges.filter(({ side }) => side >= 4)) {
        if (x > 0) soften(canvas, y * stride + x, side, 1, stride, softening);
        if (y > 0) soften(canvas, y * stride + x, side, stride, 1, softening);
      }
      for (const [at, value] of canvas.entries())
        plane[top + over(at, stride)][left + (at % stride)] = (value + 8) >> 4;
    }
  }
  return (x, y) => plane[y][x];
}

/** The interleaved samples of a file. */
export function decodeAsSpecified(bytes, codebook) {
  const { header, chunks } = takeApart(bytes);
  const [method, , channels, shift] = header.subarray(5);
  const [width, height] = [9, 13].map((at) => Buffer.from(header).readUInt32LE(at));
  const payloads = (wanted) => chunks.filter(({ type }) => type === wanted).map(({ payload }) => payload);
  const chromaSize = [width, height].map((length) => Math.ceil(length / 2 ** shift));
  const [luma, ...chroma] = payloads("P").map((payload, index) =>
    (method === 1 ? vqPlane : fractalPlane)(
      cursor(payload),
      ...(index ? chromaSize : [width, height]),
      payloads("M")[0],
      codebook,
    ),
  );
  const alpha = payloads("A").map((payload) => alphaPlane(cursor(payload), width, height));
  const scaled = (value, factor) => (value * factor + 16384) >> 15;
  const colors = (x, y) => {
    if (channels < 3) return [luma(x, y)];
    const [[u, farU], [v, farV]] = [x, y].map((at, axis) => [
      at >> shift,
      clamp((at >> shift) + (at & 1 ? shift : -shift), 0, chromaSize[axis] - 1),
    ]);
    const [cb, cr] = chroma.map(
      (plane) => 9 * plane(u, v) + 3 * plane(farU, v) + 3 * plane(u, farV) + plane(farU, farV) - 2048,
    );
    const offsets = [cr + scaled(cr, 13173), -scaled(cb, 11277) - scaled(cr, 23401), cb + scaled(cb, 25297)];
    return offsets.map((offset) => clamp((16 * luma(x, y) + 8 + offset) >> 4, 0, 255));
  };
  const pixel = (x, y) => [...colors(x, y), ...alpha.map((plane) => plane(x, y))];
  return Uint8Array.from(times(width * height, (at) => pixel(at % width, over(at, width))).flat());
}
