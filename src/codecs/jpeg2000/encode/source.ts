// The pixels that the encoder reads, once or several times.

import { bytesOf, view } from "../../../backends/wasm/heap.ts";
import type { HeapRange } from "../../../backends/webgpu/task.ts";
import type { Job } from "../../../core/job.ts";
import {
  gather,
  type Rows,
  rasterBytes,
  rasterRows,
  rowBytes,
  type Strip,
  shapeOf,
  stripBytes,
  stripRows,
} from "../../../core/rows.ts";
import type { Scope } from "../../../memory/arena.ts";
import type { Plane, Shape } from "../../../types.ts";

/** Components of one size, interleaved, with signed samples moved up by half their range. */
export interface ComponentGroup {
  /** The first of them. */
  first: number;
  shape: Shape;
  /** All the pixels, if they are in memory. Only then may `rows` be called twice. */
  whole: Uint8Array | HeapRange | undefined;
  rows(scope: Scope): Rows;
}

function residentSource(first: number, shape: Shape, data: Uint8Array): ComponentGroup {
  const rows = (scope: Scope): Rows => {
    const stride = rowBytes(shape);
    const address = scope.alloc(stripBytes(shape));
    let y = 0;
    const next = async (): Promise<Strip> => {
      const count = Math.min(stripRows(shape), shape.height - y);
      view.u8(address, count * stride).set(data.subarray(y * stride, (y + count) * stride));
      y += count;
      return { address, stride, rows: count };
    };
    return { ...shape, next };
  };
  return { first, shape, whole: data, rows };
}

export async function sourceOfRows(rows: Rows, mustStay: boolean, job: Job): Promise<ComponentGroup> {
  const shape = shapeOf(rows);
  if (rows.resident) return residentSource(0, shape, rows.resident);
  if (!mustStay) return { first: 0, shape, whole: undefined, rows: () => rows };
  const frame = await gather(rows, job);
  return {
    first: 0,
    shape,
    whole: { address: frame.address, bytes: rasterBytes(shape) },
    rows: () => rasterRows(frame),
  };
}

/** Whether the first three planes can go through the colour transform. */
export function startsWithColor(planes: Plane[]): boolean {
  const isLikeFirst = (plane: Plane): boolean =>
    (["width", "height", "depth", "dx", "dy"] as const).every((key) => plane[key] === planes[0][key]);
  return planes.length >= 3 && planes.slice(1, 3).every(isLikeFirst);
}

export function sourcesOfPlanes(planes: Plane[], job: Job): ComponentGroup[] {
  const sources: ComponentGroup[] = [];
  for (let first = 0; first < planes.length; first += sources[sources.length - 1].shape.channels) {
    const { width, height, depth } = planes[first];
    const shape: Shape = { width, height, depth, channels: first === 0 && startsWithColor(planes) ? 3 : 1 };
    job.arena.hold(rasterBytes(shape));
    const samples = new (depth > 8 ? Uint16Array : Uint8Array)(width * height * shape.channels);
    for (let channel = 0; channel < shape.channels; channel++) {
      const { data, signed } = planes[first + channel];
      const offset = signed ? 2 ** (depth - 1) : 0;
      for (let index = 0; index < data.length; index++)
        samples[index * shape.channels + channel] = data[index] + offset;
    }
    sources.push(residentSource(first, shape, bytesOf(samples)));
  }
  return sources;
}
