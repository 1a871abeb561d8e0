// The batching of code-block work.
import { footprint } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import type { Job } from "../../core/job.ts";
import { type Argument, type Span, spread } from "../../core/spread.ts";

export const SAMPLE_BYTES = 4;
/** What `scratchBytes` of the kernels returns. */
export const SCRATCH_BYTES = 112 * 1024;
/** The components or tiles whose code-blocks go into one `spread`. Each adds up to three rows of blocks. */
export const PIPELINES_AT_ONCE = 12;

export type Jpeg2000Kernels = Kernels<"jpeg2000">;

/** One kernel call on a row of code-blocks, less the scratch memory, which is its last argument. */
export interface Call {
  args: Argument[];
  simdMs: number;
}

/** The work of one tile-component. It stops to have calls run, and is given their results. */
export type Pipeline = Generator<Call[], void, number[]>;

export class BlockRunner {
  static readonly bytes = footprint(SCRATCH_BYTES);
  /** What to report as done. */
  fraction = 0;
  private readonly scratch: Span;

  constructor(
    private readonly job: Job,
    private readonly stage: "decode" | "encode",
    private readonly mayShare = true,
  ) {
    this.scratch = { address: job.arena.alloc(SCRATCH_BYTES), bytes: SCRATCH_BYTES, access: "scratch" };
  }

  /** Runs pipelines side by side, so that each `spread` has the calls of several. */
  async run(pipelines: Pipeline[]): Promise<void> {
    for (let first = 0; first < pipelines.length; first += PIPELINES_AT_ONCE) {
      let waiting = pipelines
        .slice(first, first + PIPELINES_AT_ONCE)
        .map((pipeline) => ({ pipeline, step: pipeline.next() }));
      for (;;) {
        waiting = waiting.filter(({ step }) => !step.done);
        if (waiting.length === 0) break;
        const calls: Call[] = [];
        for (const { step } of waiting) calls.push(...(step.value ?? []));
        const results = await this.call(calls);
        for (const entry of waiting) entry.step = entry.pipeline.next(results.splice(0, entry.step.value?.length));
      }
    }
  }

  private call(calls: Call[]): Promise<number[]> {
    return spread(this.job, {
      module: "jpeg2000",
      kernel: `${this.stage}Blocks`,
      calls: calls.map(({ args }) => [...args, this.scratch]),
      simdMs: this.mayShare ? calls.reduce((sum, { simdMs }) => sum + simdMs, 0) : 0,
      progress: { stage: this.stage, from: this.fraction, to: this.fraction },
    });
  }
}
