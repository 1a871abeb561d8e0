// Arrays that lie on the caller's GPU, and the way between them and a job's own buffers.
import * as v from "valibot";
import { reframe } from "#shaders/common/reframe";
import { BUFFER_USAGE } from "../backends/webgpu/buffers.ts";
import { MAX_BINDING_BYTES } from "../backends/webgpu/device.ts";
import { type GpuTask, groupsOver, type Slice } from "../backends/webgpu/task.ts";
import type { Job } from "../core/job.ts";
import { BlockwaveError, invalidOption } from "../errors.ts";
import { checkOptions } from "../options/check.ts";
import { choice, codeOnly, type Fields, field, type Values } from "../options/fields.ts";
import type { Backend } from "../types.ts";
import { checkGrid, type Grid } from "./grid.ts";

const WORD = 4;
/** That of reframe.wgsl. */
const GROUP_SIZE = 256;

/** Row-major values of four bytes from the start of `buffer`: floats, or integers for the 5/3 wavelet. */
export interface GpuGrid {
  width: number;
  height: number;
  buffer: GPUBuffer;
}

export interface GpuPyramid {
  lowpass: GpuGrid;
  scales: GpuGrid[][];
}

export interface Extent {
  width: number;
  height: number;
  frames?: number;
}

export type AnyGrid = Grid | GpuGrid;
export type AnyPyramid = { lowpass: AnyGrid; scales: AnyGrid[][] };
export type OnGpu = { output: "gpu" };
type Words = Float32Array | Int32Array;

const isDevice = (value: unknown): boolean => typeof (value as GPUDevice)?.createComputePipeline === "function";

export const RESIDENCE = {
  device: field(codeOnly(v.custom<GPUDevice>(isDevice), "a GPUDevice"), {
    help: "Your own device, which it then runs on.",
  }),
  output: field(codeOnly(choice(["cpu", "gpu"]).schema, "cpu or gpu"), {
    help: "With gpu, each array of the result is a new buffer of the device, which is yours to destroy.",
    default: "cpu",
  }),
};
type Residing = Values<typeof RESIDENCE> & { backend?: Backend };

export const isOnGpu = (grid: unknown): grid is GpuGrid =>
  typeof grid === "object" && grid !== null && "buffer" in grid && !("data" in grid);
const bytesIn = ({ width, height, frames = 1 }: Extent): number => width * height * frames * WORD;

/** As `checkOptions`. A device implies the back end. */
export function checkResidence<Table extends Fields>(table: Table, options: unknown): Values<Table> {
  const checked = checkOptions(table, options);
  const { device, output, backend = "auto" } = checked as Residing;
  if (output === "gpu" && !device)
    throw invalidOption("output: gpu leaves the result on your own device. Give device too.");
  if (device && backend !== "auto" && backend !== "webgpu")
    throw invalidOption(`device and the ${backend} back end exclude each other. Give only one.`);
  return device ? { ...checked, backend: "webgpu" } : checked;
}

/** As `checkGrid`, for an array in either place. */
export function checkAnyGrid(grid: AnyGrid, { device }: Residing, name = "The array", minSide = 1): void {
  if (!isOnGpu(grid)) {
    checkGrid(grid, name, minSide);
    return;
  }
  const { width, height, frames = 1, buffer } = grid as GpuGrid & Extent;
  if (
    ![width, height, frames].every((side) => Number.isInteger(side) && side >= minSide) ||
    typeof buffer?.usage !== "number"
  )
    throw invalidOption(
      `${name} must be { width, height, buffer }, with a GPUBuffer and whole sides of at least ${minSide}.`,
    );
  if (!device) throw invalidOption(`${name} is a GPUBuffer. Give the device that made it.`);
  if (buffer.size < bytesIn(grid))
    throw invalidOption(
      `${name} is ${width} x ${height}, so its buffer must have ${bytesIn(grid)} bytes, not ${buffer.size}.`,
    );
  if (!(buffer.usage & (BUFFER_USAGE.storage | BUFFER_USAGE.copySource)))
    throw invalidOption(`The buffer of ${name.toLowerCase()} must have the usage STORAGE or COPY_SRC.`);
}

/** Whether a call starts or ends on the caller's GPU. */
export const staysOnGpu = ({ output }: Residing, grids: unknown[]): boolean => output === "gpu" || grids.some(isOnGpu);

/** Moves a call's arrays into a task and out of it. The caller's own buffers are only read. */
export class Residence {
  /** The results, which are destroyed if the call fails. */
  private readonly made: GPUBuffer[] = [];

  private constructor(
    readonly task: GpuTask,
    private readonly job: Job,
  ) {}

  /** The result is ready, or its commands have failed, when this settles. */
  static run<T>(job: Job, work: (residence: Residence) => Promise<T>): Promise<T> {
    return job.onGpu(async (task) => {
      const residence = new Residence(task, job);
      try {
        const result = await work(residence);
        await task.flush();
        return result;
      } catch (error) {
        for (const buffer of residence.made) buffer.destroy();
        throw error;
      }
    });
  }

  /** Storage for an array, which must fit one binding. */
  room(extent: Extent): Slice {
    if (bytesIn(extent) <= MAX_BINDING_BYTES) return this.task.buffer(bytesIn(extent));
    const advice = "Cut it into parts, or pass its data and leave out output.";
    throw new BlockwaveError(
      "too-large",
      `An array that stays on the GPU has at most ${MAX_BINDING_BYTES / WORD} values. ${advice}`,
    );
  }

  /** Puts `grid` at `target`, or in new storage. `wordsOf` gives the words of one that is not on the GPU. */
  async bring(
    grid: AnyGrid & Extent,
    target = this.room(grid),
    wordsOf = (own: Grid): Words => Float32Array.from(own.data),
  ): Promise<Slice> {
    const size = bytesIn(grid);
    if (size === 0) return target;
    if (!isOnGpu(grid)) return this.task.upload(wordsOf(grid), { ...target, size });
    const whole = { buffer: grid.buffer, offset: 0, size };
    this.task.copy(target, grid.buffer.usage & BUFFER_USAGE.copySource ? whole : this.reframed(whole, grid, grid));
    return target;
  }

  /** A copy at another size, with its edges repeated and `shift` added. */
  reframed(source: Slice, from: Extent, to: Extent, shift = 0): Slice {
    const framed = this.room(to);
    const [sourceSize, targetSize] = [from, to].map(({ width, height, frames = 1 }) => [width, height, frames, 0]);
    const groups = groupsOver(Math.ceil(bytesIn(to) / WORD / GROUP_SIZE));
    this.task.dispatch(reframe, { job: { start: 0, shift, sourceSize, targetSize }, source, framed }, groups);
    return framed;
  }

  /** The array that starts at `slice`, where the options want it. */
  async give<Size extends Extent>(
    slice: Slice,
    extent: Size,
    Type: Float32ArrayConstructor | Int32ArrayConstructor = Float32Array,
  ): Promise<Size & ({ buffer: GPUBuffer } | { data: Words })> {
    const { task, job } = this;
    const size = bytesIn(extent);
    if ((job.options as Residing).output !== "gpu") {
      job.arena.hold(size);
      const bytes = size > 0 ? await task.read({ ...slice, size }, (lent) => lent.slice()) : new Uint8Array();
      return { ...extent, data: new Type(bytes.buffer as ArrayBuffer) };
    }
    const buffer = task.bufferToKeep(size);
    this.made.push(buffer);
    if (size > 0) task.copy({ buffer, offset: 0, size }, { ...slice, size });
    return { ...extent, buffer };
  }
}

/** For a method that needs the values on the host: the same array there. */
export async function onHost<Other>(grid: GpuGrid | Other, job: Job): Promise<Other | Grid<Float32Array>> {
  if (!isOnGpu(grid)) return grid;
  checkAnyGrid(grid, job.options);
  const { width, height } = grid;
  job.arena.hold(bytesIn(grid));
  const bytes = await Residence.run(job, async (residence) =>
    residence.task.read(await residence.bring(grid), (lent) => lent.slice()),
  );
  return { width, height, data: new Float32Array(bytes.buffer, 0, width * height) };
}

/** A result whose arrays are buffers of floats, with `data` as `buffer`. */
export type Placed<Result> = {
  [Name in keyof Result as Name extends "data" ? "buffer" : Name]: NonNullable<Result[Name]> extends ArrayBufferView
    ? GPUBuffer
    : Result[Name];
};

/** The result of such a method, where the options want it. Each of its arrays has its width and height. */
export async function placed<Result extends Extent>(result: Result, job: Job): Promise<Result | Placed<Result>> {
  if ((job.options as Residing).output !== "gpu") return result;
  if ("channels" in result) throw invalidOption("output: gpu is for plain arrays, not for images. Leave it out.");
  const size = { width: result.width, height: result.height };
  return Residence.run(job, async (residence) => {
    const moved: Record<string, unknown> = {};
    for (const [name, value] of Object.entries(result)) {
      if (!ArrayBuffer.isView(value)) moved[name] = value;
      else {
        const there = await residence.give(await residence.bring({ ...size, data: value as Words }), size);
        moved[name === "data" ? "buffer" : name] = (there as GpuGrid).buffer;
      }
    }
    return moved as Placed<Result>;
  });
}
