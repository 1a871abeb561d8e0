// Makes whole frames from the patches that GIF, APNG and WebP store. They share one model: a patch is put on a canvas
// that starts clear, over what is there or in its place, and its rectangle is disposed of before the next.
import { footprint, move, view } from "../backends/wasm/heap.ts";
import type { Scope } from "../memory/arena.ts";
import { type Need, timeFor } from "../memory/need.ts";
import type { Rect, Shape } from "../types.ts";
import type { FrameRows } from "./codec.ts";
import type { Job } from "./job.ts";
import { eachStrip, pixelBytes, type Rows, rasterBytes, rasterRows, rowBytes } from "./rows.ts";

export interface Patch extends Rect {
  /** Whether it is drawn over the canvas. Otherwise its pixels replace those there, clear ones too. */
  blends: boolean;
  /** What becomes of its rectangle: it stays, is cleared, or goes back to what it was. */
  disposal: "keep" | "clear" | "restore";
  durationMs: number;
  /** Its pixels, with the canvas's channels and depth. Any part outside the canvas is left out. */
  rows(scope: Scope): Promise<Rows>;
}

/** `mayRestore` is whether a patch may have that disposal. */
export function compositorNeed(shape: Shape, mayRestore: boolean): Need {
  return { heap: (mayRestore ? 2 : 1) * footprint(rasterBytes(shape)), cpuMs: timeFor(shape, { sample: 2 }) };
}

export async function* composite(shape: Shape, patches: AsyncIterable<Patch>, job: Job): AsyncGenerator<FrameRows> {
  const kernels = await job.kernels("pixels");
  const [stride, pixel] = [rowBytes(shape), pixelBytes(shape)];
  const canvas = job.arena.alloc(rasterBytes(shape));
  const scope = job.arena.scope();
  let saved = 0;
  for await (const patch of patches) {
    const width = Math.max(0, Math.min(patch.width, shape.width - patch.x));
    const height = width > 0 ? Math.min(patch.height, shape.height - patch.y) : 0;
    const offsetOf = (row: number): number => (patch.y + row) * stride + patch.x * pixel;
    const copyRect = (target: number, source: number): void => {
      for (let row = 0; row < height; row++) move(target + offsetOf(row), source + offsetOf(row), width * pixel);
    };

    if (patch.disposal === "restore") {
      saved ||= job.arena.alloc(rasterBytes(shape));
      copyRect(saved, canvas);
    }
    await eachStrip(await patch.rows(scope), (strip, top) => {
      for (let row = 0; row < Math.min(strip.rows, height - top); row++) {
        const [target, source] = [canvas + offsetOf(top + row), strip.address + row * strip.stride];
        if (patch.blends) kernels.drawRow(target, source, width, shape, 1);
        else move(target, source, width * pixel);
      }
    });
    scope.release();

    yield { rows: rasterRows({ ...shape, address: canvas, stride }), durationMs: patch.durationMs };
    job.requireLive();
    if (patch.disposal === "restore") copyRect(canvas, saved);
    else if (patch.disposal === "clear")
      for (let row = 0; row < height; row++) view.u8(canvas + offsetOf(row), width * pixel).fill(0);
  }
}
