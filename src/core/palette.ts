// Reduces 8-bit RGBA pixels on the heap to a palette and an index each. GIF and PNG share it.
import { CENTER_BYTES, type Census, POINT_BYTES, SLOT_BYTES } from "#kernels/palette";
import { footprints, view } from "../backends/wasm/heap.ts";
import type { Kernels } from "../backends/wasm/kernels.ts";
import type { Scope } from "../memory/arena.ts";
import type { Need } from "../memory/need.ts";
import type { Job } from "./job.ts";

export const MAX_COLORS = 256;
/** A picture with more colours is counted without their lowest bits. */
const MAX_POINTS = 2 ** 16;
/** Rounds of k-means. They end sooner once one gains less than `MIN_GAIN` of the error. */
const ROUNDS_BY_EFFORT = [1, 2, 3, 5, 8, 12, 16, 24, 32, 48];
const MIN_GAIN = 0.001;
const ERROR_BYTES = 16;
const PIXELS_PER_CHECKPOINT = 2 ** 17;
const NS = { pixel: 200, pointRound: 150 };

/** Rows of RGBA without padding. */
export interface Pixels {
  address: number;
  width: number;
  height: number;
}

export interface Reduction {
  colors: number;
  dither: number;
  effort: number;
}

export const isClear = (color: number): boolean => color >>> 24 === 0;
const slotBitsFor = (colors: number): number => Math.ceil(Math.log2(colors)) + 1;

/** What `quantize` takes, beside the pixels and the indices. */
export function quantizerNeed({ width, height }: Omit<Pixels, "address">, effort: number): Need {
  const points = Math.min(MAX_POINTS, width * height);
  const tables = [SLOT_BYTES << slotBitsFor(points), points * POINT_BYTES, MAX_COLORS * CENTER_BYTES, MAX_COLORS * 4];
  return {
    heap: footprints([...tables, 2 * (width + 2) * ERROR_BYTES]),
    cpuMs: (width * height * NS.pixel + points * (ROUNDS_BY_EFFORT[effort] + 4) * NS.pointRound) / 1e6,
  };
}

/** Counts colours exactly, for as long as there are few enough for a palette. */
export class ExactColors {
  static readonly BYTES = footprints([SLOT_BYTES << slotBitsFor(MAX_COLORS), MAX_COLORS * 4]);
  private readonly census: Census;
  private readonly list: number;
  private count = 0;

  constructor(
    private readonly kernels: Kernels<"palette">,
    scope: Scope,
    most = MAX_COLORS,
  ) {
    const slotBits = slotBitsFor(MAX_COLORS);
    this.census = { table: scope.alloc(SLOT_BYTES << slotBits), slotBits, most, droppedBits: 0 };
    this.list = scope.alloc(MAX_COLORS * 4);
  }

  /** Returns false once there are too many. */
  add(pixels: number, count: number): boolean {
    if (this.count >= 0) this.count = this.kernels.countColors(this.census, this.count, pixels, count);
    return this.count >= 0;
  }

  /** As RGBA words: by alpha, so that PNG need not list the opaque ones, and then from dark to light. */
  get colors(): Uint32Array {
    this.kernels.listColors(this.census, this.list);
    const rank = (color: number): number =>
      (color >>> 24) * 1024 + (color & 255) + ((color >> 8) & 255) + ((color >> 16) & 255);
    return view
      .u32(this.list, this.count)
      .slice()
      .sort((a, b) => rank(a) - rank(b) || a - b);
  }

  /** Writes each pixel's place in `colors`. Returns false if one is not there. */
  lookUp(indices: number, pixels: number, count: number, colors: Uint32Array): boolean {
    view.u32(this.list, colors.length).set(colors);
    return Boolean(this.kernels.lookUpColors(indices, pixels, count, this.list, colors.length));
  }
}

/** The picture's colours that are not clear, as points, and whether it has clear ones too. */
function gatherPoints(
  { address, width, height }: Pixels,
  kernels: Kernels<"palette">,
  scope: Scope,
): { points: number; count: number; hasClear: boolean } {
  const most = Math.min(MAX_POINTS, width * height);
  const slotBits = slotBitsFor(most);
  const [table, points] = [scope.alloc(SLOT_BYTES << slotBits), scope.alloc(most * POINT_BYTES)];
  // Four bits of each channel always fit, or else three.
  for (let droppedBits = 0; ; droppedBits++) {
    const census = { table, slotBits, most, droppedBits };
    const colors = kernels.countColors(census, 0, address, width * height);
    if (colors >= 0) {
      const count = kernels.toPoints(census, points);
      return { points, count, hasClear: count < colors };
    }
    view.u8(table, SLOT_BYTES << slotBits).fill(0);
  }
}

/** Writes an index a pixel, and returns the palette as RGBA words. Clear pixels stay clear, and have index 0. */
export async function quantize(indices: number, pixels: Pixels, reduction: Reduction, job: Job): Promise<Uint32Array> {
  const { address, width, height } = pixels;
  const kernels = await job.kernels("palette");
  const scope = job.arena.scope();
  const { points, count, hasClear } = gatherPoints(pixels, kernels, scope);
  const [centers, colors] = [scope.alloc(MAX_COLORS * CENTER_BYTES), scope.alloc(MAX_COLORS * 4)];
  const first = Number(hasClear);
  const centerCount = count > 0 ? kernels.splitBoxes(centers, reduction.colors - first, points, count) : 0;
  for (let round = 0, before = Infinity; round < ROUNDS_BY_EFFORT[reduction.effort] && count > 0; round++) {
    const error = kernels.refineCenters(centers, centerCount, points, count);
    if (error >= before * (1 - MIN_GAIN)) break;
    before = error;
    await job.checkpoint("quantize", 0);
  }
  kernels.roundCenters(colors + 4 * first, centers, centerCount);

  const errors = scope.alloc(2 * (width + 2) * ERROR_BYTES);
  const mapping = { centers, count: centerCount, first, dither: reduction.dither, width, errors };
  for (let y = 0; y < height; y++) {
    kernels.mapRow(mapping, indices + y * width, address + 4 * y * width, y);
    if ((y + 1) % Math.ceil(PIXELS_PER_CHECKPOINT / width) === 0) await job.checkpoint("quantize", (y + 1) / height);
  }
  const palette = view.u32(colors, first + centerCount).slice();
  scope.release();
  return palette;
}
