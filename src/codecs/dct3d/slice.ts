// Codes one slice at a time, on this thread or as a member of a crew. A slice's samples are its frames in turn. The GPU
// takes the transform, and then the same methods go from and to cubes instead.
import { CONTEXT_BYTES, CUBE_BYTES, MODELS_BYTES } from "#kernels/dct3d";
import { footprints, view } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import { inWorkspace, type Workspace, writeStreams } from "../../bwv/workspace.ts";
import type { Job } from "../../core/job.ts";
import { frameBytes, type PlaneLayout, planesOfFrame, type VideoFormat } from "../../core/video.ts";
import { METHOD } from "./layout.ts";

export interface SliceTask {
  format: VideoFormat;
  frames: number;
  steps: number[];
}

/** The room that a stream is first given, as a share of its samples. A longer one is written again. */
const STREAM_SHARE = 0.5;
const SPARE_BYTES = 1024;

export const cubesAlong = (side: number): number => Math.ceil(side / 8);
export const cubeCount = ({ width, height }: PlaneLayout): number => cubesAlong(width) * cubesAlong(height);
export const cubeBytes = (format: VideoFormat): number =>
  planesOfFrame(format).reduce((sum, plane) => sum + cubeCount(plane) * CUBE_BYTES, 0);

/** A row of cubes, the contexts of two, and the models. */
const blocksFor = ({ width }: VideoFormat): number[] => [
  cubesAlong(width) * CUBE_BYTES,
  2 * cubesAlong(width) * CONTEXT_BYTES,
  MODELS_BYTES,
];

type Volume = Exclude<Parameters<Kernels<"dct3d">["inverseCubes"]>[0], number>;
type CubeRow = Exclude<Parameters<Kernels<"dct3d">["readCubes"]>[1], number>;

/** One row of cubes of one plane. `offset` is that of its cubes among all the slice's. */
interface Step {
  cubes: number;
  bytes: number;
  offset: number;
  volume: Volume;
  row: CubeRow;
}

export class SliceCoder {
  /** On the heap: the samples, and a stream that is no longer than twice them. */
  static workingSet(format: VideoFormat, frames: number): number {
    return footprints([
      ...blocksFor(format),
      frames * frameBytes(format),
      2 * frames * frameBytes(format) + 2 * SPARE_BYTES,
    ]);
  }

  constructor(private readonly job: Job) {}

  /** `data` comes back as `given`, to be used again. */
  async encode(
    task: SliceTask,
    data: Uint8Array,
    isCubes: boolean,
  ): Promise<{ stream: Uint8Array; given: Uint8Array }> {
    const kernels = await this.job.kernels("dct3d");
    const capacity = Math.ceil(STREAM_SHARE * task.frames * frameBytes(task.format)) + SPARE_BYTES;
    const [stream] = await writeStreams(this.job, [capacity], ([coder], space) =>
      this.eachRow(
        task,
        { coder, space, samples: isCubes ? 0 : space.put(data) },
        ({ cubes, bytes, offset, volume, row }) => {
          if (isCubes) view.u8(cubes, bytes).set(data.subarray(offset, offset + bytes));
          else kernels.forwardCubes(cubes, volume, row.row, row.step);
          kernels.writeCubes(cubes, row);
        },
      ),
    );
    return { stream, given: data };
  }

  /** Fills `result`. */
  async decode(task: SliceTask, stream: Uint8Array, result: Uint8Array, isCubes: boolean): Promise<Uint8Array> {
    const kernels = await this.job.kernels("dct3d");
    return inWorkspace(this.job, async (space) => {
      const coder = space.decoder(stream, METHOD.label);
      const samples = isCubes ? 0 : space.alloc(result.length);
      await this.eachRow(task, { coder, space, samples }, ({ cubes, bytes, offset, volume, row }) => {
        kernels.readCubes(cubes, row);
        space.checkDecoders();
        if (isCubes) result.set(view.u8(cubes, bytes), offset);
        else kernels.inverseCubes(volume, cubes, row.row);
      });
      space.checkDecoders(true);
      if (!isCubes) result.set(view.u8(samples, result.length));
      return result;
    });
  }

  private async eachRow(
    { format, frames, steps }: SliceTask,
    { coder, space, samples }: { coder: number; space: Workspace; samples: number },
    visit: (step: Step) => void,
  ): Promise<void> {
    const [cubes, contexts, models] = blocksFor(format).map((bytes) => space.alloc(bytes));
    (await this.job.kernels("dct3d")).resetModels(models);
    let offset = 0;
    for (const [index, { width, height, offset: start }] of planesOfFrame(format).entries()) {
      const volume = { samples: samples + start, frameBytes: frameBytes(format), width, height, frames };
      const across = cubesAlong(width);
      const bytes = across * CUBE_BYTES;
      for (let row = 0; row < cubesAlong(height); row++, offset += bytes) {
        visit({
          cubes,
          bytes,
          offset,
          volume,
          row: { coder, models, contexts, across, row, frames, step: steps[Math.min(index, 1)] },
        });
        await this.job.pause();
      }
    }
  }
}
