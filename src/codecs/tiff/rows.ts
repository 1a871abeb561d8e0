// Decodes a region of one directory. Strips stream a few rows at a time. Tiles are decoded a row of them at a time, and
// only those that the region touches are read.
import { footprint } from "../../backends/wasm/heap.ts";
import { clamp } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import { pixelBytes, type Rows, rowBytes, type Strip, stripRows } from "../../core/rows.ts";
import { corrupt } from "../../errors.ts";
import { bytesIn, joined, type Range } from "../../io/ranges.ts";
import { type Need, sumNeeds, timeFor } from "../../memory/need.ts";
import { Runs } from "../../memory/runs.ts";
import type { Rect, Shape } from "../../types.ts";
import { LABEL, segmentTags } from "./directory.ts";
import type { Expander } from "./expand.ts";
import { type Layout, storedRowBytes } from "./layout.ts";
import { type Inks, pixelMaker, pixelsNeed } from "./pixels.ts";
import { PlaneRows, readUnits } from "./plane.ts";
import { Segment } from "./segment.ts";

/** What making pixels may write past a row. */
const ROW_SPARE_BYTES = 4;
const ROW_NS = 1500;
const ROWS_PER_CHECKPOINT = 64;
/** A row of tiles that has more bytes is read piece by piece, as strips are. */
const MOST_LOADED_BYTES = 4 * 2 ** 20;

/** Where each strip or tile lies in the file. */
export interface SegmentIndex {
  rangeOf(index: number): [offset: number, length: number];
  longest: number;
}

export async function readIndex(layout: Layout): Promise<SegmentIndex> {
  const { directory, across, down, planes, compression } = layout;
  const count = across * down * planes;
  const tags = segmentTags(directory);
  const offsets = await directory.list(tags.offsets, count);
  const lengths = await directory.list(tags.lengths, count);
  if (offsets.length < count) throw corrupt(LABEL, `it lists ${offsets.length} of its ${count} strips or tiles`);
  const fileBytes = directory.file.input.length as number;
  const rangeOf: SegmentIndex["rangeOf"] = (index) => {
    const offset = Math.floor(offsets.at(index)) || 0;
    if (offset <= 0) return [0, 0];
    // The lengths of uncompressed data are often wrong, and never needed.
    const stated = index < lengths.length && compression !== "none" ? lengths.at(index) : 0;
    return [offset, clamp(Math.floor(stated) || fileBytes, 1, Math.max(1, fileBytes - offset))];
  };
  let longest = 0;
  for (let index = 0; index < count; index++) longest = Math.max(longest, rangeOf(index)[1]);
  return { rangeOf, longest };
}

export class RegionDecoder {
  private readonly shape: Shape;
  private readonly bandRows: number;
  /** The planes that hold colour or alpha. */
  private readonly planeCount: number;

  constructor(
    private readonly layout: Layout,
    private readonly expander: Expander,
    private readonly region: Rect,
    private readonly inks: Inks,
  ) {
    this.shape = { ...layout.shape, width: region.width, height: region.height };
    this.bandRows = Math.min(region.height, this.columns.length > 1 ? layout.segment.height : stripRows(this.shape));
    this.planeCount = Math.min(layout.planes, layout.colorSamples + (layout.alpha ? 1 : 0));
  }

  private get columns(): { first: number; length: number } {
    const { x, width } = this.region;
    const first = Math.floor(x / this.layout.segment.width);
    return { first, length: Math.ceil((x + width) / this.layout.segment.width) - first };
  }

  private get stride(): number {
    return rowBytes(this.shape) + ROW_SPARE_BYTES;
  }

  /** The rows of strips or tiles that the region touches. */
  private get segmentRows(): number[] {
    const { y, height } = this.region;
    const first = Math.floor(y / this.layout.segment.height);
    return Array.from({ length: Math.ceil((y + height) / this.layout.segment.height) - first }, (_, at) => first + at);
  }

  /** Those of the region's tiles in one row. */
  private rangesOf(index: SegmentIndex, row: number): Range[] {
    const { layout, columns, planeCount } = this;
    const { across, down, segment, compression, directory } = layout;
    const most = compression === "none" ? segment.height * storedRowBytes(layout) : Number.POSITIVE_INFINITY;
    return Array.from({ length: planeCount * columns.length }, (_, at): Range => {
      const [plane, column] = [Math.floor(at / columns.length), columns.first + (at % columns.length)];
      const [offset, length] = index.rangeOf((plane * down + row) * across + column);
      return [offset, Math.min(offset + Math.min(length, most), directory.file.input.length as number)];
    });
  }

  /** What is read ahead for one row of tiles. */
  private requestsFor(index: SegmentIndex, row: number): Range[] {
    const { isTiled, directory } = this.layout;
    const requests = isTiled && directory.file.input.ranges ? joined(this.rangesOf(index, row)) : [];
    return bytesIn(requests) <= MOST_LOADED_BYTES ? requests : [];
  }

  /** For a region that is read by ranges. A strip or tile is decoded from its top, and at its whole width. */
  requireLimits(index: SegmentIndex | undefined, job: Job): void {
    const { layout, region } = this;
    const { segment, isTiled, directory } = layout;
    const rows = (isTiled ? Math.min(segment.height, region.height) : region.height) + (region.y % segment.height);
    job.requirePixels(`part of a ${LABEL}`, segment.width, rows);
    if (index && isTiled)
      directory.file.input.ranges?.requireRoomFor(this.segmentRows.flatMap((row) => this.rangesOf(index, row)));
  }

  need(index: SegmentIndex | undefined): Need {
    const { layout, region, expander, planeCount } = this;
    const plane = sumNeeds([expander.need(layout, index?.longest ?? 0), { heap: PlaneRows.heapBytes(layout) }]);
    const rows = (region.height + (region.y % layout.segment.height)) * this.columns.length * planeCount;
    const cpuMs = (rows * (storedRowBytes(layout) * expander.pace + ROW_NS)) / 1e6 + timeFor(this.shape, { sample: 3 });
    const loaded = (most: number, row: number): number =>
      Math.max(most, bytesIn(this.requestsFor(index as SegmentIndex, row)));
    const held = index && layout.isTiled ? this.segmentRows.reduce(loaded, 0) : 0;
    const band = { heap: footprint(this.bandRows * this.stride), held, cpuMs };
    return sumNeeds([band, pixelsNeed(layout, this.inks), ...new Array<Need>(planeCount).fill(plane)]);
  }

  async rows(index: SegmentIndex, partial: boolean, job: Job): Promise<Rows> {
    const { layout, region, shape, columns, stride } = this;
    const { segment, directory, unit, across, down } = layout;
    const tools = { job, tiff: await job.kernels("tiff"), raster: await job.kernels("raster") };
    const units = unit && (await readUnits(directory, unit));
    const planes: PlaneRows[] = [];
    while (planes.length < this.planeCount)
      planes.push(new PlaneRows(layout, await this.expander.open(layout, job), units, tools));
    const makePixels = await pixelMaker(layout, this.inks, tools);
    const address = job.arena.alloc(this.bandRows * stride);
    const [end, samples] = [region.y + region.height, new Array<number>(planes.length)];
    let y = region.y;

    const nextSamples = async (row: number): Promise<void> => {
      for (const [number, plane] of planes.entries()) samples[number] = await plane.next();
      if (row % ROWS_PER_CHECKPOINT === 0) await job.checkpoint("decode", (y - region.y) / region.height);
    };

    const enter = async (column: number): Promise<void> => {
      const row = Math.floor(y / segment.height);
      for (const [number, plane] of planes.entries()) {
        const range = index.rangeOf((number * down + row) * across + column);
        plane.start(new Segment(directory.file.input, ...range, layout.isLowestBitFirst, partial));
      }
      for (let above = row * segment.height; above < y; above++) await nextSamples(above);
    };

    const next = async (): Promise<Strip> => {
      const rows = Math.min(this.bandRows, end - y, segment.height - (y % segment.height));
      const isNewRow = y === region.y || y % segment.height === 0;
      const { ranges } = directory.file.input;
      if (isNewRow && ranges && layout.isTiled) {
        ranges.loaded = new Runs();
        await ranges.load(this.requestsFor(index, Math.floor(y / segment.height)));
      }
      for (let column = columns.first; column < columns.first + columns.length; column++) {
        if (isNewRow) await enter(column);
        const left = Math.max(region.x, column * segment.width);
        const count = Math.min(region.x + region.width, (column + 1) * segment.width) - left;
        for (let row = 0; row < rows; row++) {
          await nextSamples(y + row);
          makePixels(
            address + row * stride + (left - region.x) * pixelBytes(shape),
            samples,
            left % segment.width,
            count,
          );
        }
      }
      y += rows;
      return { address, stride, rows };
    };
    return { ...shape, next };
  }
}
