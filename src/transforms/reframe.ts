// Padding and cropping of arrays in JavaScript. shaders/common/reframe.wgsl does the same for those on the GPU.
import type { Job } from "../core/job.ts";
import type { Grid } from "./grid.ts";
import type { Extent } from "./resident.ts";

/** A copy of `from` at another size, repeating its edges and its last frame, with `shift` added. */
export function reframed<Size extends Extent>(
  from: Grid & Extent,
  size: Size,
  shift: number,
  job: Job,
): Size & { data: Float32Array } {
  const { width, height, frames = 1 } = size;
  const lastFrame = (from.frames ?? 1) - 1;
  job.requirePixels("array", width * frames, height);
  job.arena.hold(width * height * frames * Float32Array.BYTES_PER_ELEMENT);
  const data = new Float32Array(width * height * frames);
  if (width === from.width && height === from.height && frames === lastFrame + 1) data.set(from.data);
  else {
    for (let frame = 0, at = 0; frame < frames; frame++) {
      for (let y = 0; y < height; y++) {
        const row = (Math.min(frame, lastFrame) * from.height + Math.min(y, from.height - 1)) * from.width;
        for (let x = 0; x < width; x++) data[at++] = from.data[row + Math.min(x, from.width - 1)];
      }
    }
  }
  if (shift !== 0) for (let index = 0; index < data.length; index++) data[index] += shift;
  return { ...size, data };
}
