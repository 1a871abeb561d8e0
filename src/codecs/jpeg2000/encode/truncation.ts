// Chooses where to cut each T.800 code-block for each layer (Taubman's post-compression rate-distortion optimisation).
// The useful cuts of a block are the corners of the convex hull of gain against length. Taking the steps between corners
// from all blocks, steepest first, gives the least error for the bytes spent.
import { view } from "../../../backends/wasm/heap.ts";
import type { Tile } from "../stream/layout.ts";
import type { EncodedBlock } from "./band-encoder.ts";
import { bandEnergy, colorEnergy, type Setup } from "./setup.ts";

/** Each layer has half the bytes of the next, unless that would make the first smaller than this part of the last. */
const SMALLEST_LAYER = 1 / 256;
/** The JavaScript memory for one coding pass. */
export const PASS_BYTES = 48;

export class Truncation {
  /** The bytes of all the steps. */
  readonly total: number;
  private readonly blocks: EncodedBlock[] = [];
  /** Each block's length with all its passes. */
  private readonly wholeLengths: number[] = [];
  /** By step: its block, the passes and the length at its end, its own bytes, and its gain a byte. */
  private readonly owners: number[] = [];
  private readonly passes: number[] = [];
  private readonly ends: number[] = [];
  private readonly sizes: number[] = [];
  private readonly slopes: number[] = [];
  /** The steps, steepest first. */
  private readonly order: Uint32Array;

  /** Gains are squared errors in units of the samples' range. */
  constructor(
    private readonly setup: Setup,
    tiles: Tile<EncodedBlock>[],
  ) {
    for (const tile of tiles) {
      tile.components.forEach(({ resolutions, depth, coding }, component) => {
        for (const { level, orientation, step, blocks } of resolutions.flatMap(({ bands }) => bands)) {
          const energy = bandEnergy(level, orientation, coding.reversible) * colorEnergy(setup, component);
          for (const block of blocks) if (block) this.addHull(block, energy * ((step || 1) / 2 ** depth) ** 2);
        }
      });
    }
    this.total = this.sizes.reduce((sum, size) => sum + size, 0);
    // Positive floats order as their bits do, so a slope above an index sorts as one integer.
    const keys = new BigUint64Array(this.slopes.length);
    const [halves, floats] = [new Uint32Array(keys.buffer), new Float32Array(keys.buffer)];
    this.slopes.forEach((slope, index) => {
      halves[2 * index] = ~index;
      floats[2 * index + 1] = slope;
    });
    keys.sort();
    this.order = new Uint32Array(keys.length).map((_, rank) => ~halves[2 * (keys.length - 1 - rank)]);
  }

  /** The bytes of the steps that gain at least `slope` a byte. */
  bytesAbove(slope: number): number {
    return this.sizes.reduce((sum, size, index) => (this.slopes[index] >= slope ? sum + size : sum), 0);
  }

  /** Sets every block's layers so that all have at most `budget` bytes. With `lossless` the last layer has every pass. */
  apply(budget: number): void {
    const { blocks, owners, sizes, order } = this;
    const { layers, coding } = this.setup;
    const ratio = Math.max(0.5, SMALLEST_LAYER ** (1 / layers));
    const taken = new Int32Array(blocks.length).fill(-1);
    const isClosed = new Uint8Array(blocks.length);
    let [rank, spent] = [0, 0];
    for (let layer = 0; layer < layers; layer++) {
      const isLast = layer === layers - 1;
      const room = Math.min(budget, this.total) * ratio ** (layers - 1 - layer);
      for (; rank < order.length; rank++) {
        const step = order[rank];
        // The last layer goes on past a step that is too long, to fill up with shorter ones of other blocks.
        if (spent + sizes[step] > room && !isLast) break;
        if (spent + sizes[step] > room) isClosed[owners[step]] = 1;
        if (isClosed[owners[step]]) continue;
        spent += sizes[step];
        taken[owners[step]] = step;
      }
      blocks.forEach((block, index) => {
        const isWhole = isLast && coding.reversible;
        block.passes[layer] = isWhole ? 3 * block.planes - 2 : taken[index] < 0 ? 0 : this.passes[taken[index]];
        block.ends[layer] = isWhole ? this.wholeLengths[index] : taken[index] < 0 ? 0 : this.ends[taken[index]];
      });
    }
  }

  private addHull(block: EncodedBlock, weight: number): void {
    const { owners, passes, ends, sizes, slopes } = this;
    const count = 3 * block.planes - 2;
    const [lengths, gains] = [view.i32(block.table ?? 0, 2 * count), view.f32(block.table ?? 0, 2 * count)];
    const first = owners.length;
    let [gain, start] = [0, 0];
    for (let pass = 0; pass < count && lengths[2 * pass] >= 0; pass++) {
      const end = lengths[2 * pass];
      gain += weight * gains[2 * pass + 1];
      if (gain <= 0) continue;
      // A corner that is no steeper than the way on from it is not on the hull.
      while (owners.length > first && gain >= (end - start) * slopes[slopes.length - 1]) {
        const size = sizes.pop() as number;
        gain += size * (slopes.pop() as number);
        start -= size;
        owners.pop();
        passes.pop();
        ends.pop();
      }
      if (end === start) continue;
      owners.push(this.blocks.length);
      passes.push(pass + 1);
      ends.push(end);
      sizes.push(end - start);
      slopes.push(gain / (end - start));
      [gain, start] = [0, end];
    }
    this.blocks.push(block);
    this.wholeLengths.push(block.ends[0]);
  }
}
