// The components of a JPEG at their own sizes, before upsampling and colour conversion.

import { view } from "../../../backends/wasm/heap.ts";
import type { GpuTask } from "../../../backends/webgpu/task.ts";
import type { Job } from "../../../core/job.ts";
import type { Plane, Rect } from "../../../types.ts";
import type { Layout } from "./layout.ts";
import type { GpuRenderer } from "./render.gpu.ts";
import { type Decoding, Renderer } from "./render.ts";

export function planesBytes({ components }: Layout): number {
  return components.reduce((sum, { width, height }) => sum + width * height * Int32Array.BYTES_PER_ELEMENT, 0);
}

export async function fillInWasm(planes: Plane[], decoding: Decoding): Promise<void> {
  const { layout, job } = decoding;
  const renderer = new Renderer(decoding);
  for (let mcuRow = 0; mcuRow < layout.mcusDown; mcuRow++) {
    await renderer.transform(mcuRow);
    planes.forEach(({ width, height, data }, index) => {
      const rows = layout.components[index].v * layout.components[index].size;
      for (let y = mcuRow * rows; y < Math.min(height, (mcuRow + 1) * rows); y++) {
        data.set((layout.depth > 8 ? view.u16 : view.u8)(renderer.planeRow(index, y), width), y * width);
      }
    });
    await job.checkpoint("decode", (mcuRow + 1) / layout.mcusDown);
  }
}

export async function fillOnGpu(
  planes: Plane[],
  renderer: GpuRenderer,
  task: GpuTask,
  layout: Layout,
  job: Job,
): Promise<void> {
  for (let first = 0; first < layout.mcusDown; first += renderer.bandMcuRows) {
    const end = Math.min(layout.mcusDown, first + renderer.bandMcuRows);
    const { samples, parts } = await renderer.transform(first, end);
    task.free(samples);
    await task.read(samples, (bytes) => {
      const band = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / Int32Array.BYTES_PER_ELEMENT);
      planes.forEach(({ width, height, data }, index) => {
        const { start, top, stride } = parts[index];
        const { v, size } = layout.components[index];
        for (let y = top; y < Math.min(height, end * v * size); y++)
          data.set(band.subarray(start + (y - top) * stride).subarray(0, width), y * width);
      });
    });
    await job.checkpoint("decode", end / layout.mcusDown);
  }
}

/** The samples that cover `region` of the picture. */
function cropped(plane: Plane, region: Rect): Plane {
  const [left, top] = [Math.floor(region.x / plane.dx), Math.floor(region.y / plane.dy)];
  const width = Math.min(plane.width, Math.ceil((region.x + region.width) / plane.dx)) - left;
  const height = Math.min(plane.height, Math.ceil((region.y + region.height) / plane.dy)) - top;
  const data = new Int32Array(width * height);
  for (let y = 0; y < height; y++)
    data.set(plane.data.subarray((top + y) * plane.width + left).subarray(0, width), y * width);
  return { ...plane, width, height, data };
}

export async function decodePlanes(
  layout: Layout,
  region: Rect | undefined,
  job: Job,
  fill: (planes: Plane[]) => Promise<void>,
): Promise<Plane[]> {
  job.arena.hold(planesBytes(layout));
  const planes = layout.components.map(({ width, height, h, v, size }): Plane => {
    const [dx, dy] = [layout.mcuWidth / (h * size), layout.mcuHeight / (v * size)];
    return { width, height, depth: layout.depth, signed: false, dx, dy, data: new Int32Array(width * height) };
  });
  await fill(planes);
  return region ? planes.map((plane) => cropped(plane, region)) : planes;
}
