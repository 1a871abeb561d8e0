import { view } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import type { Cost } from "../../backends/webgpu/choice.ts";
import type { Job } from "../../core/job.ts";
import { type Blocks, type Codebook, meanOf, type Search, searchTables, wordCount } from "./blocks.ts";
import { fitsOnePass, gpuSearch, packedSource, quantizeOnGpu } from "./search.gpu.ts";
import { findNearest, type Searching, sharedSearch } from "./shards.ts";

/** One comparison of a block with a word on one core: a fixed part, and a part for each sample. */
const PAIR_NS = { fixed: 0.3, sample: 0.045 };

/** What the steps of one job share. */
export interface Context {
  job: Job;
  kernels: Kernels<"vq">;
  /** Of all the job's searches. */
  cost: Cost;
  /** Where the job stands. Searches report it again whenever they give the job a chance to be cancelled. */
  progress: { stage: string; fraction: number };
}

export function searchMs(blocks: number, words: number, side: number): number {
  return (blocks * words * (PAIR_NS.fixed + PAIR_NS.sample * side ** 2)) / 1e6;
}

export function searchCost(simdMs: number, transferBytes: number, roundTrips: number): Cost {
  return { kernel: "vq.nearest", simdMs, transferBytes, roundTrips };
}

/** Refuses a job whose searches would overrun the CPU limit. */
export async function requireSearchTime(job: Job, cost: Cost, timeAdvice: string): Promise<void> {
  if (!(await job.gpuFor(cost))) job.requireTime({ cpuMs: cost.simdMs, timeAdvice });
}

export async function newContext(job: Job, cost: Cost, stage: string): Promise<Context> {
  return { job, kernels: await job.kernels("vq"), cost, progress: { stage, fraction: 0 } };
}

export function advanceTo(context: Context, fraction: number): Promise<void> {
  context.progress.fraction = fraction;
  return context.job.checkpoint(context.progress.stage, fraction);
}

function cpuSearch(context: Context, blocks: Blocks): Search {
  const { job, progress } = context;
  return (tables, indices) =>
    findNearest(job, blocks, tables, indices, () => job.checkpoint(progress.stage, progress.fraction));
}

async function withCpuSearch<T>(
  context: Context,
  blocks: Blocks,
  searching: Searching,
  work: (search: Search) => Promise<T>,
): Promise<T> {
  const { job } = context;
  const own = cpuSearch(context, blocks);
  const shared = await sharedSearch(
    job,
    blocks,
    searching,
    job.timeOf({ cpuMs: searchMs(blocks.count, searching.words, blocks.side) }),
    own,
  );
  const result = await work(shared ?? own);
  shared?.close();
  return result;
}

/** Lends `work` a search of `blocks`, which go to the GPU only once. If the GPU fails, `work` starts again. */
export function withSearch<T>(
  context: Context,
  blocks: Blocks,
  searching: Searching,
  work: (search: Search) => Promise<T>,
): Promise<T> {
  return context.job.accelerate(
    context.cost,
    async (task) => work(await gpuSearch(task, blocks, () => advanceTo(context, context.progress.fraction))),
    () => withCpuSearch(context, blocks, searching, work),
  );
}

/** The paper's coder: the mean of all blocks, and each block's nearest word about it. Returns that mean. */
export function quantizeBlocks(context: Context, blocks: Blocks, book: Codebook, indices: number): Promise<number> {
  const inSteps = async (search: Search): Promise<number> => {
    const mean = meanOf(blocks, context.kernels);
    await search(searchTables(book, mean), indices);
    return mean;
  };
  const once = { words: wordCount(book), rounds: 1 };
  const source = packedSource(blocks);
  if (!fitsOnePass(source, book)) return withSearch(context, blocks, once, inSteps);
  return context.job.accelerate(
    context.cost,
    async (task) => {
      const found = await quantizeOnGpu(task, source, book);
      view.u16(indices, blocks.count).set(found.indices);
      return found.mean;
    },
    () => withCpuSearch(context, blocks, once, inSteps),
  );
}
