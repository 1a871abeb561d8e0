// Writes .bwv files of method 3, a tile at a time. At high effort it first tries several directional depths.
import { pool } from "../../backends/threads/pool.ts";

import { footprint } from "../../backends/wasm/heap.ts";
import { Fields } from "../../bwv/fields.ts";
import { type BytePlane, rowOf, type Size } from "../../bwv/planes.ts";
import { MAX_ATTEMPTS, searchRate } from "../../bwv/rate.ts";
import { bwvWriter, type Part, type PlaneCoder, type Task } from "../../bwv/write.ts";
import { concat } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import { BlockwaveError } from "../../errors.ts";
import {
  firstTile,
  type Layout,
  layoutFor,
  METHOD,
  paddedArea,
  repeatsOf,
  requireModestPadding,
  tileCount,
  tilesOf,
  writeLayout,
} from "./layout.ts";
import type { ContourletOptions } from "./options.ts";
import { encodeTiles } from "./tile-parts.ts";
import { TileReader } from "./tile-reader.ts";
import { TileWriter } from "./tile-writer.ts";

/** Each is tried from its effort on. */
const CANDIDATES = [
  { effort: 0, directions: [0, 0, 0, 0, 3] },
  { effort: 5, directions: [0, 0, 0, 0, 0] },
  { effort: 7, directions: [0, 0, 0, 0, 4] },
  { effort: 9, directions: [0, 0, 0, 0, 5] },
  { effort: 9, directions: [0, 0, 0, 3, 4] },
];
/** A rate search keeps up to this many bytes of coefficients, and transforms the other tiles anew at each attempt. */
const KEPT_BYTES = 16 * 2 ** 20;
/** To transform and code, or to decode. */
const MS_PER_SAMPLE = 4e-5;
/** SIMD's time for the transform alone; and for the GPU, the floats both ways and the time to record a tile's dispatches. */
const TRANSFORM = { msPerSample: 2.7e-5, bytesPerSample: 10, roundTripsPerTile: 6 };
const TRIAL: Part = { from: 0, to: 0 };

function layoutsOf({
  options: { directions, pyramid = "9-7", ladder = "pkva", effort },
}: Task<ContourletOptions>): Layout[] {
  const choices = directions ? [{ directions }] : CANDIDATES.filter((candidate) => candidate.effort <= effort);
  return choices.map((choice) => layoutFor({ directions: choice.directions, pyramid, ladder }));
}

function keptBytes({ sizes, options }: Task<ContourletOptions>, layout: Layout): number {
  if (options.targetBytes === undefined) return 0;
  const bytesOf = (size: Size): number =>
    tileCount(size, layout) * footprint(new TileWriter(firstTile(size, layout), layout).bytes);
  const all = sizes.reduce((sum, size) => sum + bytesOf(size), 0);
  return Math.min(KEPT_BYTES, all);
}

class LayoutCoder implements PlaneCoder {
  readonly parameters: Uint8Array;
  /** The addresses of coefficients, by plane and tile. */
  private readonly kept = new Map<string, number>();
  private readonly repeats: number;
  private room: number;

  constructor(
    private readonly planes: BytePlane[],
    private readonly layout: Layout,
    private readonly task: Task<ContourletOptions>,
    private readonly job: Job,
  ) {
    this.parameters = writeLayout(layout);
    this.repeats = repeatsOf(planes, layout);
    this.room = keptBytes(task, layout);
  }

  async code(index: number, lambda: number, { from, to }: Part): Promise<Uint8Array> {
    const { job, layout, kept } = this;
    const tiles = [...tilesOf(this.planes[index], layout)];
    const parts: Uint8Array[] = [];
    for (const [number, tile] of tiles.entries()) {
      const [writer, key] = [new TileWriter(tile, layout), `${index} ${number}`];
      const address = kept.get(key) ?? job.arena.alloc(writer.bytes);
      if (!kept.has(key)) {
        await writer.analyze(job, this.planes[index], tile, address, this.repeats);
        if (footprint(writer.bytes) <= this.room) {
          kept.set(key, address);
          this.room -= footprint(writer.bytes);
        }
      }
      const checkpoint = (): Promise<void> => job.checkpoint("encode", from + ((to - from) * number) / tiles.length);
      parts.push(await writer.write(job, address, lambda, checkpoint));
      if (!kept.has(key)) job.arena.free(address);
    }
    return concat(parts);
  }

  codeTogether(lambdas: number[], { from, to }: Part): Promise<Uint8Array[] | undefined> {
    const { job, layout, planes } = this;
    return encodeTiles(job, layout, planes, lambdas, (fraction) =>
      job.checkpoint("encode", from + (to - from) * fraction),
    );
  }

  /** About the lambda at which the planes fill `targetBytes`, or the coarsest if none does. */
  async lambdaFor(targetBytes: number): Promise<number> {
    let last = this.task.lambda;
    try {
      await searchRate(METHOD.label, targetBytes, last, async (lambda) => {
        last = lambda;
        return concat(await this.codeAll(lambda));
      });
    } catch (error) {
      // The real search reports a target that is too small, with the size of a whole file.
      if (!(error instanceof BlockwaveError && error.code === "invalid-option")) throw error;
    }
    return last;
  }

  /** The size in bits, plus the decoded planes' squared error in the bits that it is worth. */
  async score(lambda: number): Promise<number> {
    const { job, layout, repeats } = this;
    const kernels = await job.kernels("contourlet");
    const progress = { advance: () => job.checkpoint("encode", TRIAL.to), repeats };
    let bits = 0;
    for (const [index, payload] of (await this.codeAll(lambda)).entries()) {
      const [plane, fields] = [this.planes[index], new Fields(payload, METHOD.label)];
      const errorOfBit = lambda * this.task.lambdaShares[index];
      bits += 8 * payload.length;
      for (const tile of tilesOf(plane, layout)) {
        await new TileReader(tile, layout, 1).read(job, fields, progress, (address, y, width) => {
          bits += kernels.rowError(rowOf(plane, tile.y + y) + tile.x, address, width) / errorOfBit;
        });
      }
    }
    return bits;
  }

  release(): void {
    for (const address of this.kept.values()) this.job.arena.free(address);
  }

  private async codeAll(lambda: number): Promise<Uint8Array[]> {
    const lambdas = this.task.lambdaShares.map((share) => lambda * share);
    const payloads = (await this.codeTogether(lambdas, TRIAL)) ?? [];
    for (const [index, own] of lambdas.entries()) payloads[index] ??= await this.code(index, own, TRIAL);
    return payloads;
  }
}

async function bestLayout(planes: BytePlane[], task: Task<ContourletOptions>, job: Job): Promise<Layout> {
  const layouts = layoutsOf(task);
  if (layouts.length === 1) return layouts[0];
  const { targetBytes } = task.options;
  const scores: number[] = [];
  let lambda: number | undefined;
  for (const layout of layouts) {
    const coder = new LayoutCoder(planes, layout, task, job);
    lambda ??= targetBytes === undefined ? task.lambda : await coder.lambdaFor(targetBytes);
    scores.push(await coder.score(lambda));
    coder.release();
  }
  return layouts[scores.indexOf(Math.min(...scores))];
}

export const writer = bwvWriter<ContourletOptions>({
  method: METHOD,

  workingSet(task) {
    // A trial's TileReader takes no more than the TileWriter.
    const bytesOf = (layout: Layout): number =>
      keptBytes(task, layout) +
      Math.max(...task.sizes.map((size) => new TileWriter(firstTile(size, layout), layout).workingSet));
    return Math.max(...layoutsOf(task).map(bytesOf));
  },

  gpuCost(task) {
    const [layout] = layoutsOf(task);
    const samples = task.sizes.reduce((sum, size) => sum + paddedArea(size, layout), 0);
    const tiles = task.sizes.reduce((sum, size) => sum + tileCount(size, layout), 0);
    // Helpers would transform their tiles all at once, where the GPU's cross the bus in turn.
    const threads = Math.max(1, Math.min(tiles, pool.cores(), task.options.threads ?? tiles));
    return {
      kernel: "contourlet.encode",
      simdMs: (samples * TRANSFORM.msPerSample) / threads,
      transferBytes: samples * TRANSFORM.bytesPerSample,
      roundTrips: tiles * TRANSFORM.roundTripsPerTile,
    };
  },

  time(task, job) {
    const layouts = layoutsOf(task);
    for (const layout of layouts) requireModestPadding(job, task.sizes[0], layout);
    const samples = task.sizes.reduce((sum, size) => sum + paddedArea(size, layouts[0]), 0);
    const attempts = task.options.targetBytes === undefined ? 1 : MAX_ATTEMPTS / 2;
    const passes = layouts.length === 1 ? attempts : 2 * (attempts + layouts.length);
    return {
      cpuMs: passes * samples * MS_PER_SAMPLE,
      timeAdvice: "Lower effort, give quality instead of a size, or shrink the picture.",
    };
  },

  prepare: async (planes, task, job) => new LayoutCoder(planes, await bestLayout(planes, task, job), task, job),
});
