// Pixels on their way from a decoder to an encoder. Each stage pulls strips from the one before it.

import { giveWay } from "../backends/threads/turns.ts";
import { bytesOf, move, view } from "../backends/wasm/heap.ts";
import type { Scope } from "../memory/arena.ts";
import type { Image, Shape } from "../types.ts";
import type { Job } from "./job.ts";
import type { OpenSurface } from "./surface.ts";
import type { PlanarFrame } from "./video.ts";

/** Whole interleaved rows on the heap, `stride` bytes apart. The consumer only reads them, until its next `next()`. */
export interface Strip {
  address: number;
  stride: number;
  rows: number;
}

export interface Rows extends Shape {
  /** The next strip down. Call it until `height` rows have come, and no more. */
  next(): Promise<Strip>;
  /** All the rows without padding, if they are in JavaScript memory already. Use it instead of `next`, or not at all. */
  resident?: Uint8Array;
  /** The same pixels on the GPU, if they are made there. It too takes the place of `next`. */
  surface?: OpenSurface;
  /** The planes that they are made from, in a format that stores video. A writer of such planes takes these instead. */
  video?: PlanarFrame;
  /** Whether other threads are making them, so that this one has time to spare before the first strip. */
  isComing?: boolean;
}

/** A whole picture on the heap. */
export interface Raster extends Shape {
  address: number;
  stride: number;
}

/** Strips of about this size stay in cache from one stage to the next. */
export const STRIP_BYTES = 128 * 1024;

export function shapeOf({ width, height, channels, depth }: Shape): Shape {
  return { width, height, channels, depth };
}

export function hasAlpha({ channels }: Pick<Shape, "channels">): boolean {
  return channels % 2 === 0;
}

export function pixelBytes({ channels, depth }: Pick<Shape, "channels" | "depth">): number {
  return depth > 8 ? 2 * channels : channels;
}

export function rowBytes(shape: Shape): number {
  return shape.width * pixelBytes(shape);
}

export function rasterBytes(shape: Shape): number {
  return rowBytes(shape) * shape.height;
}

/** How many rows a stage should pass on at a time. */
export function stripRows(shape: Shape): number {
  return Math.max(1, Math.min(shape.height, Math.floor(STRIP_BYTES / rowBytes(shape))));
}

export function stripBytes(shape: Shape): number {
  return stripRows(shape) * rowBytes(shape);
}

/** Pulls all of `source`, calling `visit` with each strip and the number of its first row. */
export async function eachStrip(source: Rows, visit: (strip: Strip, y: number) => void | Promise<void>): Promise<void> {
  for (let y = 0; y < source.height;) {
    const strip = await source.next();
    await visit(strip, y);
    y += strip.rows;
  }
}

/** Hands out the rows of `source` in pieces of the consumer's choosing. */
export class RowCursor {
  private strip: Strip = { address: 0, stride: 0, rows: 0 };

  constructor(private readonly source: Rows) {}

  /** Between 1 and `limit` rows. */
  async take(limit: number): Promise<Strip> {
    if (this.strip.rows === 0) this.strip = await this.source.next();
    const { address, stride, rows } = this.strip;
    const taken = Math.min(limit, rows);
    this.strip = { address: address + taken * stride, stride, rows: rows - taken };
    return { address, stride, rows: taken };
  }

  /** Copies exactly `count` rows to `address`. */
  async copyTo(address: number, stride: number, count: number): Promise<void> {
    const bytes = rowBytes(this.source);
    for (let y = 0; y < count;) {
      const strip = await this.take(count - y);
      if (strip.stride === bytes && stride === bytes) move(address + y * stride, strip.address, strip.rows * bytes);
      else
        for (let row = 0; row < strip.rows; row++)
          move(address + (y + row) * stride, strip.address + row * strip.stride, bytes);
      y += strip.rows;
    }
  }
}

/** Collects all rows into a raster without padding, of `rasterBytes(source)`. */
export async function gather(source: Rows, job: Job): Promise<Raster> {
  const stride = rowBytes(source);
  const address = job.arena.alloc(rasterBytes(source));
  if (source.resident) view.u8(address, source.resident.length).set(source.resident);
  else await new RowCursor(source).copyTo(address, stride, source.height);
  return { ...shapeOf(source), address, stride };
}

export function rasterRows(raster: Raster): Rows {
  const { address, stride, height } = raster;
  return { ...shapeOf(raster), next: async () => ({ address, stride, rows: height }) };
}

/** Feeds a picture in JavaScript memory through one buffer of `stripBytes(image)`. */
export function imageRows(image: Image, memory: Pick<Scope, "alloc">): Rows {
  const resident = bytesOf(image.data);
  const stride = rowBytes(image);
  const address = memory.alloc(stripBytes(image));
  let y = 0;
  const next = async (): Promise<Strip> => {
    const rows = Math.min(stripRows(image), image.height - y);
    view.u8(address, rows * stride).set(resident.subarray(y * stride, (y + rows) * stride));
    y += rows;
    return { address, stride, rows };
  };
  return { ...shapeOf(image), next, resident };
}

const TOUCHED_BYTES = 2 ** 21;

/** Collects all rows into JavaScript memory. */
export async function toImage(source: Rows, memory: Pick<Scope, "hold">): Promise<Image> {
  const bytes = rowBytes(source);
  memory.hold(rasterBytes(source));
  const data = new Uint8Array(rasterBytes(source));
  // The system takes longer to provide new memory than the copy does, and can do so in the meantime.
  for (let at = 0; source.isComing && at < data.length; at += TOUCHED_BYTES) {
    data.fill(0, at, at + TOUCHED_BYTES);
    await giveWay();
  }
  await eachStrip(source, ({ address, stride, rows }, y) => {
    if (stride === bytes) data.set(view.u8(address, rows * bytes), y * bytes);
    else for (let row = 0; row < rows; row++) data.set(view.u8(address + row * stride, bytes), (y + row) * bytes);
  });
  return { ...shapeOf(source), data: source.depth > 8 ? new Uint16Array(data.buffer) : data };
}

/** Rows that `fillRow` writes one by one, into a buffer of `stripBytes(shape)`, reporting the stage "decode". */
export function rowsFrom(
  shape: Shape,
  job: Job,
  fillRow: (target: number, y: number) => void | Promise<void>,
  memory: Pick<Scope, "alloc"> = job.arena,
): Rows {
  const stride = rowBytes(shape);
  const address = memory.alloc(stripBytes(shape));
  let y = 0;
  const next = async (): Promise<Strip> => {
    const rows = Math.min(stripRows(shape), shape.height - y);
    for (let row = 0; row < rows; row++) {
      const pending = fillRow(address + row * stride, y++);
      if (pending) await pending;
    }
    await job.checkpoint("decode", y / shape.height);
    return { address, stride, rows };
  };
  return { ...shapeOf(shape), next };
}

/** Calls `visit` with each row of `source`, reporting the stage "encode". */
export function eachRow(source: Rows, job: Job, visit: (address: number, y: number) => void): Promise<void> {
  const batch = stripRows(source);
  return eachStrip(source, async ({ address, stride, rows }, top) => {
    for (let row = 0; row < rows; row++) {
      visit(address + row * stride, top + row);
      if ((top + row + 1) % batch === 0) await job.checkpoint("encode", (top + row + 1) / source.height);
    }
  });
}

/** Collects all rows into JavaScript memory as 8-bit RGBA, which outside codecs take. It allocates one such row. */
export async function toRgba(source: Rows, job: Job): Promise<Uint8Array> {
  const kernels = await job.kernels("pixels");
  const rgba: Shape = { ...shapeOf(source), channels: 4, depth: 8 };
  const stride = rowBytes(rgba);
  const row = job.arena.alloc(stride);
  job.arena.hold(rasterBytes(rgba));
  const data = new Uint8Array(rasterBytes(rgba));
  await eachStrip(source, (strip, top) => {
    for (let y = 0; y < strip.rows; y++) {
      kernels.convertRow(row, strip.address + y * strip.stride, source.width, rgba, source, 0);
      data.set(view.u8(row, stride), (top + y) * stride);
    }
  });
  return data;
}
