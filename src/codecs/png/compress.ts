// Filters and deflates the rows of one picture, a batch at a time.
// Photos gain from a filter for each row, chosen by the least sum of magnitudes, and little from a long search for
// matches. Graphics repeat themselves, which filters hide and a search finds. Each batch is treated as what it is.
import { footprints, move, view } from "../../backends/wasm/heap.ts";
import type { Scope } from "../../memory/arena.ts";
import { type Need, timeFor } from "../../memory/need.ts";
import type { Shape } from "../../types.ts";
import { FILTER_COUNT, packedBytes, ROW_MARGIN } from "./format.ts";
import type { Packer } from "./pack.ts";

const BATCH_BYTES = 128 * 1024;
const LEVELS_BY_EFFORT = {
  photo: [0, 0, 0, 0, 0, 2, 4, 5, 6, 7],
  graphic: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9],
  indices: [0, 2, 4, 6, 7, 7, 8, 8, 9, 9],
};
/** For a byte, on the pictures that take longest at each effort. */
const NS_BY_EFFORT = [40, 40, 60, 90, 120, 200, 400, 800, 900, 1000];
/** In a photo, more than this share of the filtered bytes are not 0. */
const PHOTO_SHARE = 0.4;
const NONE = 0;

const storedBytes = ({ width, channels, depth }: Shape): number => packedBytes(width, channels, depth);
const batchRows = (shape: Shape): number => Math.min(shape.height, Math.ceil(BATCH_BYTES / (storedBytes(shape) + 1)));

/** Room for a batch of any picture of this shape or less, with a byte before each row. */
const batchBytes = (shape: Shape): number =>
  Math.min(BATCH_BYTES, shape.height * (storedBytes(shape) + 1)) + storedBytes(shape) + 1;
const blocksOf = (shape: Shape): number[] => [
  ROW_MARGIN + storedBytes(shape),
  ROW_MARGIN + storedBytes(shape),
  batchBytes(shape),
  batchBytes(shape),
];

export function compressingNeed(shape: Shape, effort: number): Need {
  return {
    heap: footprints(blocksOf(shape)),
    held: 3 * batchBytes(shape),
    cpuMs: timeFor(shape, { sample: NS_BY_EFFORT[effort] * Math.ceil(shape.depth / 8), row: 1000 }),
    timeAdvice: "Lower effort, or ask for a smaller result.",
  };
}

/** The most bytes of pixel data, chunks included: noise does not shrink. */
export const mostCompressedBytes = (shape: Shape): number => 1.01 * shape.height * (storedBytes(shape) + 1) + 128;

/** One filter for all rows, the best for each row, or for each batch that or none. */
export type Filtering = number | "row" | "batch";

interface Settings {
  effort: number;
  isIndexed?: boolean;
  /** In place of its own choices. */
  fixed?: { filtering: Filtering; level: number };
  /** Takes each piece of the zlib stream. */
  emit(data: Uint8Array): Promise<void>;
}

export class RowCompressor {
  private row: number;
  private above: number;
  /** The batch as it is, and filtered. */
  private readonly plain: number;
  private readonly filtered: number;
  private readonly stride: number;
  private filled = 0;
  private y = 0;

  /** Indices and packed samples are not filtered, unless that is `fixed`. */
  constructor(
    private readonly shape: Shape,
    private readonly settings: Settings,
    private readonly packer: Packer,
    scope: Scope,
  ) {
    const [row, above, plain, filtered] = blocksOf(shape).map((bytes) => scope.alloc(bytes));
    [this.row, this.above, this.plain, this.filtered] = [row + ROW_MARGIN, above + ROW_MARGIN, plain, filtered];
    this.stride = storedBytes(shape) + 1;
  }

  private get isFiltered(): boolean {
    const { fixed, isIndexed } = this.settings;
    return fixed ? fixed.filtering !== NONE : !isIndexed && this.shape.depth >= 8;
  }

  /** Takes the next row of samples. Wait for what it returns, if anything. */
  add(source: number): Promise<void> | undefined {
    const { shape, stride, filled } = this;
    const { kernels } = this.packer;
    [this.row, this.above] = [this.above, this.row];
    if (shape.depth < 8) kernels.packBits(this.row, source, shape.width, shape.depth);
    else if (shape.depth > 8) kernels.swapBytes(this.row, source, shape.width * shape.channels);
    else move(this.row, source, stride - 1);
    // The byte before a row is 0, which is the filter that leaves it as it is.
    move(this.plain + filled, this.row - 1, stride);
    if (this.isFiltered) this.filterRow(this.filtered + filled);
    this.filled += stride;
    return ++this.y % batchRows(shape) === 0 || this.y === shape.height ? this.flush() : undefined;
  }

  private filterRow(target: number): void {
    const { shape, row, above, stride } = this;
    const step = packedBytes(1, shape.channels, shape.depth);
    const apply = (filter: number): number =>
      this.packer.kernels.filterRow(target + 1, row, above, stride - 1, step, filter) >>> 0;
    const only = this.settings.fixed?.filtering;
    let [best, least] = [NONE, Number.POSITIVE_INFINITY];
    let filter = typeof only === "number" ? only : NONE;
    for (const end = typeof only === "number" ? only + 1 : FILTER_COUNT; filter < end && least > 0; filter++) {
      const cost = apply(filter);
      if (cost < least) [best, least] = [filter, cost];
    }
    if (best !== filter - 1) apply(best);
    view.u8(target, 1)[0] = best;
  }

  private flush(): Promise<void> {
    const { shape, filled, settings } = this;
    const { kernels, deflater } = this.packer;
    const isPhoto = this.isFiltered && kernels.countNonzero(this.filtered, filled) > PHOTO_SHARE * filled;
    const isForced = settings.fixed !== undefined && settings.fixed.filtering !== "batch" && this.isFiltered;
    const batch = isForced || isPhoto || (this.isFiltered && !this.repeatsItself()) ? this.filtered : this.plain;
    this.filled = 0;
    const level =
      settings.fixed?.level ??
      LEVELS_BY_EFFORT[settings.isIndexed ? "indices" : isPhoto ? "photo" : "graphic"][settings.effort];
    return settings.emit(deflater.push({ address: batch, length: filled }, level, this.y === shape.height));
  }

  /** Whether the batch has fewer bytes that no match would cover as it is than filtered. */
  private repeatsItself(): boolean {
    const { kernels } = this.packer;
    return kernels.estimateDeflate(this.plain, this.filled) < kernels.estimateDeflate(this.filtered, this.filled);
  }
}
