// The pages of a file, such as the slices of a scan, as the frames of a clip.
import { footprint } from "../backends/wasm/heap.ts";
import type { Animation, FrameRows, Reader } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { imageRows, rasterBytes, shapeOf, stripBytes, toImage } from "../core/rows.ts";
import { invalidOption } from "../errors.ts";
import { sumNeeds } from "../memory/need.ts";
import { describeShape } from "./frames.ts";

export function stackOf(reader: Reader, job: Job): Animation {
  const shape = shapeOf(reader.header);
  const count = reader.header.frames;
  const request = { scale: 1, raw: false, partial: false };
  async function* frames(partial: boolean): AsyncGenerator<FrameRows> {
    const scope = job.arena.scope();
    for (let index = 0; index < count; index++) {
      const page = index > 0 && reader.page ? await reader.page(index) : reader;
      if (describeShape(page.header) !== describeShape(shape)) {
        const shapes = `Page ${index} is ${describeShape(page.header)}, but the first is ${describeShape(shape)}`;
        throw invalidOption(`${shapes}. Set page to take one.`);
      }
      if (index > 0) await page.prepare?.(request);
      // A reader keeps its blocks until the job ends, so each page is decoded whole and they are given back.
      const image = await job.arena.briefly(async () => toImage(await page.rows({ ...request, partial }), job.arena));
      scope.hold(rasterBytes(shape));
      yield { rows: imageRows(image, scope), durationMs: 0 };
      scope.release();
    }
  }
  const need = () => sumNeeds([reader.need(request), { held: rasterBytes(shape), heap: footprint(stripBytes(shape)) }]);
  return { shape, loop: 0, count, need, frames, prepare: async () => reader.prepare?.(request) };
}
