// A file's smaller copy of its picture, such as a pyramid's level, can be a pixel off the size that its scale implies.

import { footprint, move } from "../backends/wasm/heap.ts";
import type { Rect, Shape } from "../types.ts";
import type { Job } from "./job.ts";
import { pixelBytes, RowCursor, type Rows, rowBytes, shapeOf, stripBytes, stripRows } from "./rows.ts";
import type { Size } from "./turn.ts";

export const sizeAt = ({ width, height }: Size, scale: number): Size => ({
  width: Math.ceil(width * scale),
  height: Math.ceil(height * scale),
});

/** Whether `copy` is `full` at `scale`, give or take how each side was rounded. */
export function isScaledCopy(copy: Size, full: Size, scale: number): boolean {
  return Math.abs(copy.width - full.width * scale) <= 1 && Math.abs(copy.height - full.height * scale) <= 1;
}

/** The part of `wanted` that a copy of this size has, which may be a pixel short of what its scale implies. */
export function within({ width, height }: Size, wanted: Rect): Rect {
  const [x, y] = [Math.min(wanted.x, width - 1), Math.min(wanted.y, height - 1)];
  return { x, y, width: Math.min(wanted.width, width - x), height: Math.min(wanted.height, height - y) };
}

export const extendingBytes = (shape: Shape): number => footprint(stripBytes(shape));

/** `source`, cut to `size`, or with its last column and row repeated up to it. */
export function extendedTo(source: Rows, size: Size, job: Job): Rows {
  if (source.width === size.width && source.height === size.height) return source;
  const shape = { ...shapeOf(source), ...size };
  const [stride, pixel] = [rowBytes(shape), pixelBytes(shape)];
  const kept = Math.min(stride, rowBytes(source));
  const address = job.arena.alloc(stripBytes(shape));
  const cursor = new RowCursor(source);
  let [y, last] = [0, 0];
  return {
    ...shape,
    async next() {
      const rows = Math.min(stripRows(shape), shape.height - y);
      for (let target = address; target < address + rows * stride; target += stride, y++) {
        if (y < source.height) last = (await cursor.take(1)).address;
        move(target, last, kept);
        for (let at = kept; at < stride; at += pixel) move(target + at, last + kept - pixel, pixel);
      }
      return { address, stride, rows };
    },
  };
}
