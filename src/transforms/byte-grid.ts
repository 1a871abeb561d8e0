// The way from the bare methods' array type to a plane of bytes.
import { view } from "../backends/wasm/heap.ts";
import { type BytePlane, type Heap, newPlane, padPlane, rowOf } from "../bwv/planes.ts";
import type { Job } from "../core/job.ts";
import { invalidOption } from "../errors.ts";
import { checkGrid, type Grid } from "./grid.ts";

/** The samples of `grid`, rounded. They must lie from 0 to 255. */
export function byteGrid(grid: Grid, job: Job): Grid<Uint8Array> {
  checkGrid(grid);
  const { width, height, data } = grid;
  job.requirePixels("array", width, height);
  if (data instanceof Uint8Array) return { width, height, data };
  job.arena.hold(data.length);
  const bytes = new Uint8Array(data.length);
  for (let at = 0; at < data.length; at++) {
    const sample = Math.round(Number(data[at]));
    if (sample < 0 || sample > 255)
      throw invalidOption(`This method takes samples from 0 to 255, but value ${at} is ${data[at]}. Scale them first.`);
    bytes[at] = sample;
  }
  return { width, height, data: bytes };
}

export function planeOf({ width, height, data }: Grid<Uint8Array>, heap: Heap): BytePlane {
  const plane = newPlane(heap, { width, height });
  for (let y = 0; y < height; y++) view.u8(rowOf(plane, y), width).set(data.subarray(y * width, (y + 1) * width));
  padPlane(plane);
  return plane;
}
