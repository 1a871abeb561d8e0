// A slice's transform on the GPU, between its samples and the cubes that `SliceCoder` codes.
import { MATRICES_BYTES } from "#kernels/dct3d";
import { forwardCubes, inverseCubes } from "#shaders/dct3d/cube";
import { view } from "../../backends/wasm/heap.ts";
import { type GpuTask, groupsOver, type Slice } from "../../backends/webgpu/task.ts";
import type { Job } from "../../core/job.ts";
import { frameBytes, planesOfFrame } from "../../core/video.ts";
import { cubeCount, type SliceTask } from "./slice.ts";

async function uploadMatrices(task: GpuTask, job: Job): Promise<Slice> {
  const kernels = await job.kernels("dct3d");
  const address = job.arena.alloc(MATRICES_BYTES);
  kernels.fillMatrices(address);
  const weights = Int32Array.from(view.i16(address, MATRICES_BYTES / 2));
  job.arena.free(address);
  return task.upload(weights);
}

/** From samples to cubes, or back. It fills `result`. */
export function transformOnGpu(
  { format, frames, steps }: SliceTask,
  data: Uint8Array,
  result: Uint8Array,
  isInverse: boolean,
  job: Job,
): Promise<Uint8Array> {
  return job.onGpu(async (task) => {
    const [matrices, given] = [await uploadMatrices(task, job), await task.upload(data)];
    const made = task.zeroed(result.length);
    const [samples, cubes] = isInverse ? [made, given] : [given, made];
    let first = 0;
    for (const [index, plane] of planesOfFrame(format).entries()) {
      const count = cubeCount(plane);
      const volume = {
        ...plane,
        frameBytes: frameBytes(format),
        frames,
        step: steps[Math.min(index, 1)],
        first,
        count,
      };
      task.dispatch(isInverse ? inverseCubes : forwardCubes, { volume, matrices, samples, cubes }, groupsOver(count));
      first += count;
    }
    await task.read(made, (bytes) => result.set(bytes.subarray(0, result.length)));
    return result;
  });
}
