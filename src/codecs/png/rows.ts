// The rows of one picture in a PNG. Plain ones stream; interlaced ones are assembled whole.
import { footprint, move, view } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import type { Job } from "../../core/job.ts";
import { pixelBytes, type Rows, rasterBytes, rasterRows, rowBytes, rowsFrom, STRIP_BYTES } from "../../core/rows.ts";
import type { Scope } from "../../memory/arena.ts";
import { type Need, sumNeeds, timeFor } from "../../memory/need.ts";
import type { Channels, Shape } from "../../types.ts";
import type { Png } from "./chunks.ts";
import { PixelData } from "./data.ts";
import { COLOR_TYPES, FILTER_COUNT, LABEL, PALETTE_TYPE, packedBytes, ROW_MARGIN } from "./format.ts";

/** Adam7: each pass's first column and row, and its steps across and down. */
const PASSES = [
  [0, 0, 8, 8],
  [4, 0, 8, 8],
  [0, 4, 4, 8],
  [2, 0, 4, 4],
  [0, 2, 2, 4],
  [1, 0, 2, 2],
  [0, 1, 1, 2],
];
const PALETTE_BYTES = 256 * 4;
/** The filtered row, this row, the one above, and the unpacked one. */
const ROW_BUFFERS = 4;

export function shapeOf({ width, height, depth, colorType, transparency }: Png): Shape {
  const { samples } = COLOR_TYPES[colorType];
  if (colorType === PALETTE_TYPE) return { width, height, depth: 8, channels: transparency?.length ? 4 : 3 };
  const hasKey = samples % 2 === 1 && transparency?.length === 2 * samples;
  return { width, height, depth, channels: (samples + Number(hasKey)) as Channels };
}

/** The palette as RGBA, or the colour key as u16 samples. */
function lookUpTable({ colorType, palette = new Uint8Array(), transparency = new Uint8Array() }: Png): Uint8Array {
  return Uint8Array.from({ length: PALETTE_BYTES }, (_, at) => {
    if (colorType !== PALETTE_TYPE) return transparency[at ^ 1];
    return at % 4 === 3 ? (transparency[at >> 2] ?? 255) : palette[3 * (at >> 2) + (at % 4)];
  });
}

class RowDecoder {
  private readonly filtered: number;
  private readonly unpacked: number;
  private readonly table: number;
  private row: number;
  private above: number;
  private hasFailed = false;

  constructor(
    private readonly png: Png,
    private readonly data: PixelData,
    private readonly partial: boolean,
    private readonly kernels: Kernels<"raster">,
    private readonly job: Job,
    scope: Scope,
  ) {
    const buffers = Array.from(
      { length: ROW_BUFFERS },
      () => scope.alloc(ROW_MARGIN + rowBytes(shapeOf(png))) + ROW_MARGIN,
    );
    [this.filtered, this.unpacked, this.row, this.above] = buffers;
    this.table = scope.put(lookUpTable(png));
  }

  startPass(): void {
    view.u8(this.row, rowBytes(shapeOf(this.png))).fill(0);
  }

  /** Writes the next `width` pixels. Returns false, having written nothing, if they are missing. */
  async next(target: number, width: number): Promise<boolean> {
    const { depth, colorType } = this.png;
    const { samples } = COLOR_TYPES[colorType];
    const bytes = packedBytes(width, samples, depth);
    if (this.hasFailed) return false;
    if (!(await this.data.copyTo(this.filtered - 1, bytes + 1))) return this.fail(this.data.failure);
    const [filter] = view.u8(this.filtered - 1, 1);
    if (filter >= FILTER_COUNT) return this.fail(`a row has the unknown filter ${filter}`);
    [this.row, this.above] = [this.above, this.row];
    this.kernels.unfilterRow(this.row, this.filtered, this.above, bytes, packedBytes(1, samples, depth), filter);
    this.expand(target, width);
    return true;
  }

  async finish(): Promise<void> {
    if (!this.hasFailed && !(await this.data.isIntact())) this.fail("its pixel data fails its checksum");
  }

  private fail(cause: string | undefined): false {
    this.hasFailed = true;
    this.job.missingPixels(LABEL, this.partial, cause);
    return false;
  }

  private expand(target: number, width: number): void {
    const { kernels, row, unpacked, table } = this;
    const { depth, colorType } = this.png;
    const { samples } = COLOR_TYPES[colorType];
    const shape = shapeOf(this.png);
    if (depth < 8) kernels.unpackBits(unpacked, row, width, depth);
    if (depth > 8) kernels.swapBytes(unpacked, row, width * samples);
    const source = depth === 8 ? row : unpacked;
    if (colorType === PALETTE_TYPE) kernels.applyPalette(target, source, width, table, shape.channels);
    else if (shape.channels > samples) kernels.applyColorKey(target, source, width, samples, depth, table);
    else move(target, source, width * pixelBytes(shape));
  }
}

async function deinterlace(
  shape: Shape,
  decoder: RowDecoder,
  finish: () => Promise<void>,
  job: Job,
  scope: Scope,
): Promise<Rows> {
  const kernels = await job.kernels("raster");
  const [pixel, stride] = [pixelBytes(shape), rowBytes(shape)];
  const [address, row] = [scope.alloc(rasterBytes(shape)), scope.alloc(stride)];
  for (const [index, [left, top, stepX, stepY]] of PASSES.entries()) {
    const width = Math.ceil((shape.width - left) / stepX);
    decoder.startPass();
    for (let y = top; width > 0 && y < shape.height && (await decoder.next(row, width)); y += stepY) {
      kernels.scatterPixels(address + y * stride + left * pixel, stepX * pixel, row, width, pixel);
      await job.checkpoint("decode", (index + y / shape.height) / PASSES.length);
    }
  }
  await finish();
  return rasterRows({ ...shape, address, stride });
}

/** For a picture of this size or less. */
export function rowsNeed(png: Png): Need {
  const shape = shapeOf(png);
  const strip = Math.min(rasterBytes(shape), Math.max(STRIP_BYTES, rowBytes(shape)));
  const buffers = (ROW_BUFFERS + 1) * footprint(ROW_MARGIN + rowBytes(shape)) + footprint(PALETTE_BYTES);
  const heap = footprint(png.interlaced ? rasterBytes(shape) : strip) + buffers;
  return sumNeeds([PixelData.NEED, { heap, cpuMs: timeFor(shape, { sample: 10, row: 1000 }) }]);
}

/** `data` has been started. `atEnd` runs once the last row is in. */
export async function readRows(
  png: Png,
  data: PixelData,
  { partial, atEnd }: { partial: boolean; atEnd?(): Promise<void> },
  job: Job,
  scope: Scope,
): Promise<Rows> {
  const shape = shapeOf(png);
  const decoder = new RowDecoder(png, data, partial, await job.kernels("raster"), job, scope);
  const finish = async (): Promise<void> => {
    await decoder.finish();
    if (!job.incomplete) await atEnd?.();
  };
  if (png.interlaced) return deinterlace(shape, decoder, finish, job, scope);
  const fillRow = async (target: number, y: number): Promise<void> => {
    if (!(await decoder.next(target, shape.width))) view.u8(target, rowBytes(shape)).fill(0);
    if (y === shape.height - 1) await finish();
  };
  return rowsFrom(shape, job, fillRow, scope);
}
