// Brings a picture to a palette: exactly, if its colours turn out to fit, or by the quantiser where `colors` allows that.
import { footprint, footprints } from "../../backends/wasm/heap.ts";
import type { Job } from "../../core/job.ts";
import { ExactColors, MAX_COLORS, quantize, quantizerNeed, type Reduction } from "../../core/palette.ts";
import {
  gather,
  hasAlpha,
  RowCursor,
  type Rows,
  rasterBytes,
  rowsFrom,
  type Strip,
  shapeOf,
  stripBytes,
} from "../../core/rows.ts";
import { type Need, sumNeeds, timeFor } from "../../memory/need.ts";
import type { Shape } from "../../types.ts";
import type { Palette } from "./pack.ts";

/** With fewer pixels for each colour, the palette costs more than its indices save. */
const MIN_PIXELS_PER_COLOR = 8;
const TABLE_BYTES = 4 * MAX_COLORS;
const RGBA = { channels: 4, depth: 8 } as const;
const ROWS_PER_CHECKPOINT = 64;

export interface Indexed extends Palette {
  /** A byte a pixel, without padding. */
  indices: number;
}

export function reducingNeed(shape: Shape, effort: number): Need {
  const own = footprints([rasterBytes(shape), shape.width * shape.height, TABLE_BYTES]) + ExactColors.BYTES;
  return sumNeeds([{ heap: own }, quantizerNeed(shape, effort)]);
}

/** Changes indices into `colors` to those into `sorted`. */
async function reorder(
  indices: number,
  count: number,
  colors: Uint32Array,
  sorted: Uint32Array,
  job: Job,
): Promise<void> {
  const table = job.arena.put(Uint8Array.from({ length: MAX_COLORS }, (_, index) => sorted.indexOf(colors[index])));
  (await job.kernels("raster")).translateBytes(indices, count, table);
}

/** `rows` are RGBA. */
export async function reduceColors(rows: Rows, reduction: Reduction, job: Job): Promise<Indexed> {
  const [pixels, count] = [await gather(rows, job), rows.width * rows.height];
  const indices = job.arena.alloc(count);
  const exact = new ExactColors(await job.kernels("palette"), job.arena.scope(), reduction.colors);
  if (exact.add(pixels.address, count)) {
    const { colors } = exact;
    exact.lookUp(indices, pixels.address, count, colors);
    return { indices, colors, hasAlpha: false };
  }
  // Opaque colours go last, where they need no alpha.
  const found = await quantize(indices, pixels, reduction, job);
  const colors = Uint32Array.from([
    ...found.filter((color) => color >>> 24 < 255),
    ...found.filter((color) => color >>> 24 === 255),
  ]);
  await reorder(indices, count, found, colors, job);
  return { indices, colors, hasAlpha: false };
}

export function indexingNeed(shape: Shape): Need {
  const blocks = [shape.width * shape.height, 4 * shape.width, stripBytes(shape), TABLE_BYTES];
  return {
    heap: footprints(blocks) + ExactColors.BYTES + footprint(MAX_COLORS),
    cpuMs: timeFor(shape, { sample: 3, row: 3000 }),
  };
}

/** The first `count` rows from their indices, then `first`, and then the rest of `cursor`. */
async function replayed(
  shape: Shape,
  seen: Indexed,
  count: number,
  first: Strip | undefined,
  cursor: RowCursor,
  job: Job,
): Promise<Rows> {
  const kernels = await job.kernels("raster");
  const table = job.arena.put(seen.colors);
  const known = rowsFrom({ ...shape, height: Math.max(1, count) }, job, (target, y) =>
    kernels.applyPalette(target, seen.indices + y * shape.width, shape.width, table, shape.channels),
  );
  let y = 0;
  const next = async (): Promise<Strip> => {
    const strip = await (y < count ? known.next() : y === count && first ? first : cursor.take(shape.height));
    y += strip.rows;
    return strip;
  };
  return { ...shape, next };
}

/** Indexes 8-bit colour for as long as it fits a palette. If it does not, the result is the same rows again. */
export async function indexIfFew(rows: Rows, job: Job): Promise<Indexed | Rows> {
  const { width, height } = rows;
  const most = Math.min(MAX_COLORS, Math.floor((width * height) / MIN_PIXELS_PER_COLOR));
  const [pixels, cursor] = [await job.kernels("pixels"), new RowCursor(rows)];
  const exact = new ExactColors(await job.kernels("palette"), job.arena.scope(), most);
  const row = job.arena.alloc(4 * width);
  const seen: Indexed = { indices: 0, colors: new Uint32Array(0), hasAlpha: hasAlpha(rows) };
  for (let y = 0; y < height; y++) {
    const strip = await cursor.take(1);
    pixels.convertRow(row, strip.address, width, RGBA, rows, 0);
    if (y % ROWS_PER_CHECKPOINT === 0) await job.checkpoint("index", y / height);
    if (y > 0 && exact.lookUp(seen.indices + y * width, row, width, seen.colors)) continue;
    if (!exact.add(row, width)) return replayed(shapeOf(rows), seen, y, strip, cursor, job);
    // A photo fails on its first row, and never takes this memory.
    seen.indices ||= job.arena.alloc(width * height);
    seen.colors = Uint32Array.from(new Set([...seen.colors, ...exact.colors]));
    exact.lookUp(seen.indices + y * width, row, width, seen.colors);
  }
  const { colors } = exact;
  await reorder(seen.indices, width * height, seen.colors, colors, job);
  return { ...seen, colors };
}
