// Decoding on many threads. The region is cut into as many cells as there are helpers, and each is decoded as a region of its
// own, from the packets to the pixels. Only the code-blocks along a cut are decoded twice.
import { canShareMemory, sharable } from "../../../backends/threads/parcel.ts";
import { view } from "../../../backends/wasm/heap.ts";
import type { DecodedRows, ReadRequest } from "../../../core/codec.ts";
import { Crew, type Member } from "../../../core/crew.ts";
import type { Job } from "../../../core/job.ts";
import { eachStrip, pixelBytes, rasterBytes, rowBytes, rowsFrom, stripBytes } from "../../../core/rows.ts";
import { memoryBytes, sumNeeds } from "../../../memory/need.ts";
import type { Rect, Shape } from "../../../types.ts";
import { shrink } from "../box.ts";
import { tileCounts } from "../stream/parameters.ts";
import { type ChannelPlan, conversionOf, pixelRowsBytes } from "./channels.ts";
import type { Container } from "./container.ts";
import { cellCount, cutIntoCells, densityOf } from "./cuts.ts";
import { type Codestream, Decoder, decoderBytes } from "./decoder.ts";
import { pixelsOf, regionOf, selectPixels } from "./pixels.ts";
import type { TileData } from "./tile-index.ts";
import { tileNumbers } from "./tile-plan.ts";

/** All the cells' pixels are held at once. A larger region streams instead, and shares only its code-blocks. */
const MOST_BYTES = 2 ** 29;

export interface CellFile {
  codestream: Omit<Codestream, "tiles">;
  bytes: Uint8Array;
  plan: ChannelPlan;
  container: Container | undefined;
  request: Pick<ReadRequest, "scale" | "partial" | "raw">;
}

export class CellDecoder {
  constructor(
    private readonly job: Job,
    private readonly file: CellFile,
  ) {}

  /** `tiles` are those that the cell touches, by their numbers. */
  async decode(cell: Rect, tiles: [number, TileData | undefined][]): Promise<Uint8Array> {
    const { job } = this;
    const { codestream, bytes, plan, container, request } = this.file;
    const selected = selectPixels(codestream.canvas, plan, request.scale, cell);
    const decoding = { job, kernels: await job.kernels("jpeg2000"), bytes, partial: request.partial, onGpu: false };
    const decoder = new Decoder({ ...codestream, tiles: new Map(tiles) }, selected.selection, decoding);
    const convert = await conversionOf(plan, container, request.raw)?.start(job, job.arena.scope());
    const rows = await pixelsOf(decoder, plan, selected, job, convert);
    const length = cell.width * pixelBytes(rows);
    const [left, top] = [(cell.x - selected.origin.x) * pixelBytes(rows), cell.y - selected.origin.y];
    const pixels = new Uint8Array(length * cell.height);
    await eachStrip(rows, (strip, first) => {
      for (let y = Math.max(first, top); y < Math.min(first + strip.rows, top + cell.height); y++)
        pixels.set(view.u8(strip.address + (y - first) * strip.stride + left, length), (y - top) * length);
    });
    return pixels;
  }
}

/** Undefined where the job should decode by itself. `workMs` is the time that would take. */
export async function rowsFromCells(
  file: CellFile,
  tiles: Codestream["tiles"],
  styles: Codestream["style"][],
  given: Rect | undefined,
  workMs: number,
  job: Job,
): Promise<DecodedRows | undefined> {
  const { codestream, bytes, plan, container, request } = file;
  const { canvas } = codestream;
  const region = regionOf(canvas, request.scale, given);
  const offset = shrink(canvas.picture, 1 / request.scale);
  const select = (cell: Rect): ReturnType<typeof selectPixels> => selectPixels(canvas, plan, request.scale, cell);
  const shape: Shape = { ...select(region).shape, width: region.width, height: region.height };
  const count = cellCount(region, Math.max(1, Crew.sizeFor(job, { count: Number.POSITIVE_INFINITY, workMs })));
  if (count < 2 || rasterBytes(shape) > MOST_BYTES) return undefined;
  const { across, down } = tileCounts(canvas);
  const only = across * down === 1 && !canvas.highThroughput ? tiles.get(0) : undefined;
  const density =
    only && !only.excerpt ? densityOf(canvas, only.style ?? codestream.style, only, bytes, request.scale) : () => 1;
  const planned = cutIntoCells(region, count, offset, density).flat();

  // Fewer helpers have wider cells, and together need no more.
  const widest = select(planned.reduce((a, b) => (a.width > b.width ? a : b)));
  const own = memoryBytes(
    sumNeeds([
      decoderBytes(canvas, styles, widest.selection, bytes.length, false),
      conversionOf(plan, container, request.raw)?.need ?? {},
    ]),
  );
  const bytesEach =
    own + pixelRowsBytes(plan, widest.shape, widest.selection.box) + (canShareMemory() ? 0 : bytes.length);
  const wish = {
    count: planned.length,
    workMs,
    bytesEach,
    bytes: rasterBytes(shape) + stripBytes(shape) + bytes.length,
  };
  const crew = await Crew.hire<CellDecoder>(job, "jpeg2000.decode", wish, () => ({ ...file, bytes: sharable(bytes) }));
  if (!crew) return undefined;

  const tilesFor = (cell: Rect): [number, TileData | undefined][] =>
    tileNumbers(canvas, select(cell).selection).map((number) => [number, tiles.get(number)]);
  const members = [...crew.members];
  const coming = cutIntoCells(region, members.length, offset, density).map((row) =>
    row.map((cell) => ({ cell, pixels: (members.pop() as Member<CellDecoder>).ask("decode", cell, tilesFor(cell)) })),
  );
  let row: { cell: Rect; pixels: Uint8Array }[] = [];
  const copyRow = (target: number, y: number): void => {
    const heap = view.u8(target, rowBytes(shape));
    for (const { cell, pixels } of row) {
      const length = cell.width * pixelBytes(shape);
      const start = (region.y + y - cell.y) * length;
      heap.set(pixels.subarray(start, start + length), (cell.x - region.x) * pixelBytes(shape));
    }
  };
  const nextCells = async (target: number, y: number): Promise<void> => {
    row = await Promise.all((coming.shift() ?? []).map(async ({ cell, pixels }) => ({ cell, pixels: await pixels })));
    if (coming.length === 0) crew.close();
    job.requireLive();
    copyRow(target, y);
  };
  const rows = rowsFrom(shape, job, (target, y) =>
    region.y + y === coming[0]?.[0].cell.y ? nextCells(target, y) : copyRow(target, y),
  );
  return { ...rows, origin: region, isComing: true };
}
