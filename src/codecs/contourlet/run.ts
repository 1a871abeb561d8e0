// Runs a program on the job's back end. On the GPU all instructions go between one upload and one read-back.
import { filterTiles } from "#shaders/contourlet/filter";
import { permute } from "#shaders/contourlet/permute";
import { pointwise } from "#shaders/contourlet/pointwise";
import { bytesOf, footprint, move, view } from "../../backends/wasm/heap.ts";
import type { Cost } from "../../backends/webgpu/choice.ts";
import { MAX_BINDING_BYTES, MAX_GROUPS } from "../../backends/webgpu/device.ts";
import { type GpuTask, type Groups, type HeapRange, type Slice, subSlice } from "../../backends/webgpu/task.ts";
import { inWorkspace } from "../../bwv/workspace.ts";
import type { Job } from "../../core/job.ts";
import { BlockwaveError } from "../../errors.ts";
import { areaOf, type Instruction, type Program, type Region, WORD } from "./program.ts";

export interface Work {
  /** The name in the Cost. */
  kernel: `contourlet.${string}`;
  program: Program;
  inputs: [Region, ArrayBufferView | HeapRange][];
  output: Region;
  /** A heap address for the output, or a function that borrows its bytes and allocates nothing on the heap. */
  result: number | ((bytes: Uint8Array) => void);
  /** Told how much is done. */
  advance(fraction: number): Promise<void>;
  /** How many programs like this one the job runs. */
  repeats?: number;
}

/** Those of filter.wgsl. */
const TILE = { width: 64, height: 4 };
const GROUP_SIZE = 256;
const CALL_SAMPLES = 2 ** 17;
const CHECKPOINT_SAMPLES = 2 ** 21;
/** The GPU is waited for after this much, so that a long job can be cancelled. */
const FLUSH_SAMPLES = 2 ** 29;
const SIMD_MS_PER_SAMPLE = 2.4e-6;
/** Recording a dispatch takes about as long as transferring this much. */
const BYTES_PER_DISPATCH = 80_000;
const MAX_RECORD_BYTES = 256;
const BINDING_STEP = 256;

const samplesOf = ({ size, count }: Instruction): number => areaOf(size) * count;
const totalSamples = ({ instructions }: Program): number =>
  instructions.reduce((sum, instruction) => sum + samplesOf(instruction), 0);

/** What running `program` on the CPU allocates. */
export function programBytes({ banks, lineWords }: Program): number {
  const blocks = [...banks, 3 * lineWords].map((words) => footprint(words * WORD));
  return blocks.reduce((sum, bytes) => sum + bytes, footprint(MAX_RECORD_BYTES));
}

export async function runOnCpu(job: Job, work: Omit<Work, "kernel">): Promise<void> {
  const { program, inputs, output, result, advance } = work;
  const kernels = await job.kernels("contourlet");
  await inWorkspace(job, async (space) => {
    const banks = program.banks.map((words) => space.alloc(words * WORD));
    const lineBytes = program.lineWords * WORD;
    const [scratch, record] = [space.alloc(3 * lineBytes), space.alloc(MAX_RECORD_BYTES)];
    const addressOf = ({ bank, start }: Region): number => banks[bank] + start * WORD;
    for (const [region, data] of inputs) {
      if ("address" in data) move(addressOf(region), data.address, data.bytes);
      else view.u8(addressOf(region), data.byteLength).set(bytesOf(data));
    }
    const total = totalSamples(program);
    let [done, reported] = [0, 0];
    for (const instruction of program.instructions) {
      const [target, source, other] = instruction.regions.map(addressOf);
      const regions = { target, source, other, scratch, lineBytes };
      const { width, height } = instruction.size;
      view.u8(record, instruction.record.length).set(instruction.record);
      const rows = instruction.kernel === "filter" ? height * instruction.count : height;
      const rowSamples = samplesOf(instruction) / rows;
      const batch = Math.max(16, Math.floor(CALL_SAMPLES / rowSamples));
      for (let from = 0; from < rows; from += batch) {
        const to = Math.min(rows, from + batch);
        if (instruction.kernel === "filter") kernels.filter(record, regions, from, to);
        else if (instruction.kernel === "permute") kernels.permute(record, regions, from, to);
        else kernels.pointwise(record, regions, from * width, to * width);
        done += (to - from) * rowSamples;
        if (done - reported < CHECKPOINT_SAMPLES) continue;
        reported = done;
        await advance(done / total);
      }
    }
    if (typeof result === "number") move(result, addressOf(output), output.words * WORD);
    else result(view.u8(addressOf(output), output.words * WORD));
  });
}

function dispatch(task: GpuTask, instruction: Instruction, slices: Slice[], GROUP_SIZE: number, fixed: boolean): void {
  const { kernel, record, size, count } = instruction;
  const [targets, sources, others] = slices;
  const bindings = { job: record, targets, sources, others };
  if (kernel === "filter") {
    const tiles: Groups = [Math.ceil(size.width / TILE.width), Math.ceil(size.height / TILE.height), count];
    task.dispatch(filterTiles, bindings, tiles, { GROUP_SIZE, FIXED: Number(fixed) });
    return;
  }
  const groups = Math.ceil(samplesOf(instruction) / GROUP_SIZE);
  const rows = Math.ceil(groups / MAX_GROUPS);
  const grid: Groups = [Math.ceil(groups / rows), rows];
  if (kernel === "permute") task.dispatch(permute, bindings, grid, { GROUP_SIZE });
  else task.dispatch(pointwise, bindings, grid, { GROUP_SIZE });
}

type SliceOf = (region: Region) => Slice;

/** Records a program, once `fill` has put its inputs in place. Returns where each region lies. */
export async function recordOnGpu(
  task: GpuTask,
  { kernel, program, advance }: Pick<Work, "kernel" | "program" | "advance">,
  fill: (sliceOf: SliceOf) => Promise<void>,
): Promise<SliceOf> {
  if (!fitsGpu(program)) throw tooLargeForGpu();
  const banks = program.banks.map((words) => task.buffer(words * WORD));
  const sliceOf = ({ bank, start, words }: Region): Slice => subSlice(banks[bank], start * WORD, words * WORD);
  /** Bound in place of a region that is the target's too. */
  const spare = task.buffer(3 * BINDING_STEP);
  await fill(sliceOf);
  const groupSize = task.groupSize(kernel, GROUP_SIZE);
  const total = totalSamples(program);
  let [done, flushed] = [0, 0];
  for (const instruction of program.instructions) {
    const slices = instruction.regions.map((region, index) =>
      index > 0 && region === instruction.regions[0] ? subSlice(spare, index * BINDING_STEP, WORD) : sliceOf(region),
    );
    dispatch(task, instruction, slices, groupSize, program.fixed);
    done += samplesOf(instruction);
    if (done - flushed < FLUSH_SAMPLES) continue;
    flushed = done;
    await task.flush();
    await advance(done / total);
  }
  return sliceOf;
}

async function runOnGpu(job: Job, task: GpuTask, work: Work): Promise<void> {
  const { inputs, output, result } = work;
  const sliceOf = await recordOnGpu(task, work, async (place) => {
    for (const [region, data] of inputs) await task.upload(data, place(region));
  });
  await task.read(sliceOf(output), (bytes) => {
    job.requireLive();
    if (typeof result === "number") view.u8(result, bytes.length).set(bytes);
    else result(bytes);
  });
}

function fitsGpu({ largestRegion, instructions }: Program): boolean {
  const fits = ({ kernel, size }: Instruction): boolean =>
    kernel !== "filter" || Math.max(size.width / TILE.width, size.height / TILE.height) <= MAX_GROUPS;
  return largestRegion * WORD <= MAX_BINDING_BYTES && instructions.every(fits);
}

const tooLargeForGpu = (): BlockwaveError =>
  new BlockwaveError(
    "too-large",
    `On the GPU, a contourlet transform takes up to ${MAX_BINDING_BYTES / WORD} padded samples in ` +
      `${MAX_GROUPS * TILE.height} rows. Use a smaller picture, or backend "auto".`,
  );

function costOf({ kernel, program, inputs, output, repeats = 1 }: Work): Cost {
  const words = inputs.reduce((sum, [region]) => sum + region.words, output.words);
  return {
    kernel,
    simdMs: repeats * totalSamples(program) * SIMD_MS_PER_SAMPLE,
    transferBytes: repeats * (words * WORD + program.instructions.length * BYTES_PER_DISPATCH),
    roundTrips: repeats,
  };
}

export async function run(job: Job, work: Work): Promise<void> {
  if (fitsGpu(work.program)) {
    await job.accelerate(
      costOf(work),
      (task) => runOnGpu(job, task, work),
      () => runOnCpu(job, work),
    );
  } else {
    job.passOverGpu(tooLargeForGpu());
    await runOnCpu(job, work);
  }
  await work.advance(1);
}
