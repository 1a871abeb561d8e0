// The ends of a run of surfaces: rows that go up to the GPU, and rows that come down from it.
import { packRows, unpackRows } from "#shaders/pixels/sample";
import { view } from "../backends/wasm/heap.ts";
import { type GpuTask, groupsOver, type HeapRange, type Slice } from "../backends/webgpu/task.ts";
import type { Scope } from "../memory/arena.ts";
import type { Image, Rect, Shape } from "../types.ts";
import type { Job } from "./job.ts";
import {
  RowCursor,
  type Rows,
  rasterBytes,
  rasterRows,
  rowBytes,
  type Strip,
  shapeOf,
  stripBytes,
  stripRows,
  toImage,
} from "./rows.ts";
import {
  bandsOf,
  drawTile,
  groupsFor,
  type OpenSurface,
  partOf,
  type Surface,
  tileBindings,
  wholeOf,
} from "./surface.ts";

/** Pixels go up in parts, so that one crosses the bus while the next is copied. */
const UPLOAD_BYTES = 12 * 2 ** 20;
const PACKING_GROUP = 256;
const PAGE_BYTES = 4096;

export type RowsOnGpu = Rows & { surface: OpenSurface };

function uploaded(task: GpuTask, shape: Shape, whole: Uint8Array | HeapRange): Surface {
  const stride = rowBytes(shape);
  return {
    ...shape,
    async paint(rect, tile) {
      for (const band of bandsOf(rect, UPLOAD_BYTES / stride)) {
        const [start, bytes] = [band.y * stride, band.height * stride];
        const pixels = await task.upload(
          "address" in whole ? { address: whole.address + start, bytes } : whole.subarray(start, start + bytes),
        );
        const rows = { pixels, start: band.x, stride: shape.width };
        task.dispatch(unpackRows, tileBindings(rows, shape, partOf(tile, rect, band), shape, band), groupsFor(band));
        task.free(pixels);
        if (band.height < rect.height) task.send();
      }
    },
  };
}

/** The same rows with a surface. Any that can be read only once are gathered first, into `rasterBytes` of `scope`. */
export async function withSurface(rows: Rows, scope: Pick<Scope, "alloc">): Promise<RowsOnGpu> {
  const { surface, resident } = rows;
  const shape = shapeOf(rows);
  if (surface) return { ...rows, surface };
  if (resident) return { ...rows, surface: async (task) => uploaded(task, shape, resident) };
  const whole = { address: scope.alloc(rasterBytes(shape)), bytes: rasterBytes(shape) };
  await new RowCursor(rows).copyTo(whole.address, rowBytes(shape), shape.height);
  const raster = { ...shape, address: whole.address, stride: rowBytes(shape) };
  return { ...rasterRows(raster), surface: async (task) => uploaded(task, shape, whole) };
}

/** `band` of `source` as rows without padding. The slice is free once it has been read. */
async function packed(task: GpuTask, source: Surface, band: Rect): Promise<Slice> {
  const tile = await drawTile(task, source, band);
  const pixels = task.buffer(band.height * rowBytes(source));
  task.dispatch(
    packRows,
    tileBindings(tile, source, { ...tile, pixels }, source, band),
    groupsOver(pixels.size / 4 / PACKING_GROUP),
  );
  task.free(tile.pixels);
  task.free(pixels);
  return pixels;
}

const bandsFor = (task: GpuTask, shape: Shape): Generator<Rect> =>
  bandsOf(wholeOf(shape), task.gpu.tilePixels / shape.width);

async function* downloadStrips(task: GpuTask, source: Surface, address: number): AsyncGenerator<Strip> {
  const stride = rowBytes(source);
  for (const band of bandsFor(task, source)) {
    const loan = await task.borrow(await packed(task, source, band));
    for (const { y, height } of bandsOf(wholeOf(band), stripRows(source))) {
      view.u8(address, height * stride).set(loan.bytes.subarray(y * stride, (y + height) * stride));
      yield { address, stride, rows: height };
    }
    loan.end();
  }
}

/**
 * Rows that are made on the GPU. If they are pulled, they come down through `stripBytes` of `scope`.
 * Where the GPU fails and the job may go on, `onCpu` makes the same rows from the top.
 */
export function rowsOnGpu(
  shape: Shape,
  surface: OpenSurface,
  onCpu: () => Promise<Rows>,
  job: Job,
  scope: Pick<Scope, "alloc">,
): RowsOnGpu {
  let download: { task: GpuTask; strips: AsyncGenerator<Strip> } | undefined;
  let fallback: RowCursor | undefined;
  let y = 0;

  async function fromGpu(): Promise<Strip> {
    if (!download) {
      const task = await job.openTask();
      download = { task, strips: downloadStrips(task, await surface(task), scope.alloc(stripBytes(shape))) };
    }
    const strip: Strip = (await download.strips.next()).value;
    y += strip.rows;
    if (y === shape.height) job.closeTask(download.task);
    return strip;
  }

  async function fromCpu(): Promise<Strip> {
    if (!fallback) {
      fallback = new RowCursor(await onCpu());
      while (y > 0) y -= (await fallback.take(y)).rows;
    }
    return fallback.take(shape.height);
  }

  return { ...shapeOf(shape), surface, next: () => job.tryGpu(fromGpu, fromCpu) };
}

/** Like `toImage`, but rows that are on the GPU come straight into the result. */
export function collectImage(rows: Rows, job: Job, scope: Scope): Promise<Image> {
  const { surface } = rows;
  if (!surface) return toImage(rows, scope);
  const fromGpu = async (task: GpuTask): Promise<Image> => {
    const source = await surface(task);
    const data = new Uint8Array(rasterBytes(rows));
    // The first touch of fresh pages takes longer than filling them.
    task.meanwhile = () => {
      for (let at = 0; at < data.length; at += PAGE_BYTES) data[at] = 0;
    };
    for (const band of bandsFor(task, rows)) {
      const bytes = band.height * rowBytes(rows);
      await task.read(await packed(task, source, band), (lent) =>
        data.set(lent.subarray(0, bytes), band.y * rowBytes(rows)),
      );
    }
    scope.hold(data.length);
    return { ...shapeOf(rows), data: rows.depth > 8 ? new Uint16Array(data.buffer) : data };
  };
  return job.tryGpu(
    () => job.onGpu(fromGpu),
    () => toImage(rows, scope),
  );
}
