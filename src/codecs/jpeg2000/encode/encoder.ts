// Runs the block coder over the whole picture, on either back end.

import type { Cost } from "../../../backends/webgpu/choice.ts";
import type { Job } from "../../../core/job.ts";
import { rasterBytes } from "../../../core/rows.ts";
import { invalidOption } from "../../../errors.ts";
import type { Spool } from "../../../io/spool.ts";
import type { Shape } from "../../../types.ts";
import { shrink } from "../box.ts";
import { layOutTile, type Tile } from "../stream/layout.ts";
import { tileBox, tileCounts } from "../stream/parameters.ts";
import { BlockRunner, type Jpeg2000Kernels } from "../work.ts";
import { encodeOnCpu } from "./analysis.ts";
import { type EncodedBlock, Pass, type Shortcut } from "./band-encoder.ts";
import { encodeInCells } from "./cells.ts";
import { isCut, type Setup, styleFor } from "./setup.ts";
import type { ComponentGroup } from "./source.ts";
import { encodeStaged } from "./staging.ts";
import { partsOf, type TilePart } from "./tile-parts.ts";

export interface Run {
  highThroughput: boolean;
  /** As for `styleFor`. */
  step: number;
  /** As for `Pass`. */
  keepBytes?: number;
  leastGain?: number;
  shortcut?: Shortcut;
}

export interface Coded {
  tiles: Tile<EncodedBlock>[];
  pass: Pass;
  /** The parts of tiles whose blocks have been let go. */
  finished: TilePart[][];
}

const HT_MS_PER_SAMPLE = { lossless: 7e-6, lossy: 3e-6 };
/** Of the work that is left, the part to report for a run that others may follow. */
const TRIAL_SHARE = 0.25;
/** A cell has more of smaller ones than one dispatch may have workgroups. */
const LEAST_GPU_BLOCK_SIDE = 32;

export function gpuCostOf({ canvas, coding }: Setup, shapes: Shape[]): Cost {
  const { across, down } = tileCounts(canvas);
  const samples = shapes.reduce((sum, { width, height, channels }) => sum + width * height * channels, 0);
  return {
    kernel: "jpeg2000.htEncode",
    simdMs: samples * (coding.reversible ? HT_MS_PER_SAMPLE.lossless : HT_MS_PER_SAMPLE.lossy),
    transferBytes: 1.5 * shapes.reduce((sum, shape) => sum + rasterBytes(shape), 0),
    // The lengths, the bytes, and as long again to record the dispatches.
    roundTrips: 4 * across * down * shapes.length,
    // The T.800 coder runs in WebAssembly anyway, so only a caller who asks for the GPU gets its wavelet there.
    isOnlyOnRequest: !canvas.highThroughput,
  };
}

export class Encoder {
  private readonly runner: BlockRunner;
  private done = 0;

  constructor(
    readonly setup: Setup,
    private readonly sources: ComponentGroup[],
    private readonly kernels: Jpeg2000Kernels,
    readonly job: Job,
    private readonly onGpu = false,
    private readonly spools?: { coded: Spool; pixels: Spool },
  ) {
    // A thread takes more memory than all the rest of a job that spools, and gains the HT coder little.
    this.runner = new BlockRunner(job, "encode", !(spools && setup.canvas.highThroughput));
  }

  /** `mayRepeat` only changes the progress that is reported. */
  async run(run: Run, mayRepeat = false): Promise<Coded> {
    const { job, setup, sources } = this;
    const from = this.done;
    this.done += (1 - from) * (mayRepeat ? TRIAL_SHARE : 0.99);
    const onCpu = (): Promise<Coded> => {
      const { across, down } = tileCounts(setup.canvas);
      return this.code(run, from, async (source, { tiles, pass, finished }) => {
        const finish = (tile: Tile<EncodedBlock>): void => {
          finished.push(partsOf(setup, tile, finished.length));
          tile.components = [];
        };
        if (this.spools && across * down > 1) {
          const tools = { pass, runner: this.runner, stage: this.spools.pixels };
          await encodeStaged(source, tiles, across, tools, pass.willCut ? undefined : finish);
        }
        // Cells take all the pixels into memory.
        else if (this.spools || !(await encodeInCells(setup.canvas, source, tiles, pass, this.runner)))
          await encodeOnCpu(source, tiles, across, pass, this.runner);
      });
    };
    if (!this.onGpu) return onCpu();
    const { cellsOfTile, encodeOnGpu } = await import("../gpu/encoder.ts");
    const fits = (source: ComponentGroup): boolean => {
      const { dx, dy } = setup.canvas.components[source.first];
      const box = shrink(setup.canvas.firstTile, dx, dy);
      return cellsOfTile(box, setup.coding.levels, source.shape.channels) !== undefined;
    };
    if (setup.coding.blockWidth < LEAST_GPU_BLOCK_SIDE) {
      job.passOverGpu(invalidOption(`The GPU takes code-blocks of ${LEAST_GPU_BLOCK_SIDE} or more. Use larger ones.`));
      return onCpu();
    }
    if (!sources.every(fits)) {
      const advice = "Use fewer levels, or set tile.";
      job.passOverGpu(
        invalidOption(`The GPU cannot do ${setup.coding.levels} levels of a picture this large. ${advice}`),
      );
      return onCpu();
    }
    return job.accelerate(
      gpuCostOf(
        setup,
        sources.map(({ shape }) => shape),
      ),
      (task) => this.code(run, from, (source, { tiles, pass }) => encodeOnGpu(task, source, tiles, pass, this.runner)),
      onCpu,
    );
  }

  private async code(
    run: Run,
    from: number,
    codeSource: (source: ComponentGroup, coded: Coded) => Promise<void>,
  ): Promise<Coded> {
    const { canvas } = this.setup;
    const { highThroughput, step, keepBytes = Number.POSITIVE_INFINITY, leastGain = 0 } = run;
    const { across, down } = tileCounts(canvas);
    const style = styleFor(this.setup, step);
    const tiles = Array.from({ length: across * down }, (_, index) =>
      layOutTile<EncodedBlock>(canvas, tileBox(canvas, index), style),
    );
    const pass = new Pass(this.job, this.kernels, highThroughput, keepBytes, leastGain);
    [pass.spool, pass.willCut] = [this.spools?.coded, isCut(this.setup)];
    if (this.sources.length === 1) pass.shortcut = run.shortcut;
    const coded = { tiles, pass, finished: [] };
    const share = (this.done - from) / this.sources.length;
    try {
      for (const [index, source] of this.sources.entries()) {
        pass.progress = { from: from + index * share, to: from + (index + 1) * share };
        await codeSource(source, coded);
      }
    } catch (error) {
      pass.store.release();
      throw error;
    }
    return coded;
  }
}
