// Writes .bwv files of method 2. The search runs once; each attempt of the rate search prunes the quadtrees anew.

import { numbers } from "../../bwv/fields.ts";
import { type BytePlane, rowOf } from "../../bwv/planes.ts";
import { inWorkspace, writeStreams } from "../../bwv/workspace.ts";
import { bwvWriter, type Part, type Task } from "../../bwv/write.ts";
import { clamp, concat } from "../../core/bytes.ts";
import { LEVELS, METHOD, newCoding, tileRecord, writeLayout } from "./layout.ts";
import type { FractalOptions } from "./options.ts";
import { type SearchedTile, type Searcher, searchBytes, searchPlane } from "./search.ts";
import { costOf, type Settings, searchTime, settingsOf } from "./settings.ts";
import { searchTiles } from "./tile-parts.ts";

/** Below this lambda, ranges of 2 earn their time and memory. */
const FINE_LAMBDA = 100;
/** No map costs fewer bits, so a range whose error is worth less than this stays flat. */
const MIN_MAP_BITS = 12;
/** How far below its guess a rate search may end. */
const LAMBDA_MARGIN = 16;
/** With a `rangeSize` and no rate, nearly every range gets its map, as in the paper. */
const PAPER_LAMBDA = 8;
/** A mean of `n` samples is best quantised with a step of about sqrt(STEP_FACTOR * lambda / n). */
const STEP_FACTOR = 7;
const MAX_MEAN_STEP = 255;
/** Photos gain nothing from more. */
const ITERATIONS = 6;
const MAX_SOFTENING = 16;

function isPaperCoder({ options }: Task<FractalOptions>): boolean {
  return options.rangeSize !== undefined && !options.rateGiven;
}

function settingsFor({ sizes, options, lambda }: Task<FractalOptions>): Settings {
  return settingsOf(sizes[0], options, options.effort, lambda < FINE_LAMBDA);
}

async function writePlane(
  searcher: Searcher,
  plane: BytePlane,
  tiles: SearchedTile[],
  lambda: number,
  part: Part,
): Promise<Uint8Array> {
  const { job, kernels, settings } = searcher;
  const meanSteps = LEVELS.map((level) =>
    clamp(Math.round(Math.sqrt(STEP_FACTOR * lambda) / 2 ** level), 1, MAX_MEAN_STEP),
  );
  const softening = Math.min(MAX_SOFTENING, Math.round(Math.sqrt(lambda) / 4));
  const capacity = 64 + ((plane.width * plane.height) >> 1);
  const [stream] = await writeStreams(job, [capacity], async ([coder], space) => {
    const coding = newCoding(coder, meanSteps, kernels, space);
    for (const tile of tiles) {
      await inWorkspace(job, async (scratch) => {
        const record = tileRecord(tile, settings, coding, kernels, scratch, tile.matches);
        for (let y = 0; y < tile.height; y += 2 ** settings.rootLevel)
          kernels.writeRootRow(record, rowOf(plane, tile.y) + tile.x, plane.stride, y, lambda);
      });
      await job.checkpoint("encode", part.from);
    }
  });
  return concat([numbers(ITERATIONS, softening, ...meanSteps), stream]);
}

export const writer = bwvWriter<FractalOptions>({
  method: METHOD,
  workingSet: (task) => searchBytes(task.sizes, settingsFor(task)),
  gpuCost: (task) => costOf(task.sizes, settingsFor(task)),
  time: (task) => searchTime(task.sizes, settingsFor(task), task.options.onGpu),

  async prepare(planes, task, job) {
    const settings = settingsFor(task);
    const searcher = { job, kernels: await job.kernels("fractal"), settings, cost: costOf(task.sizes, settings) };
    const lambdaOf = (index: number, lambda: number): number =>
      isPaperCoder(task) ? PAPER_LAMBDA * task.lambdaShares[index] : lambda;
    const margin = task.options.targetBytes === undefined ? 1 : LAMBDA_MARGIN;
    const costs = planes.map((plane) => costOf([plane], settings).simdMs / searcher.cost.simdMs);
    const minEnergies = task.lambdaShares.map(
      (share, index) => (MIN_MAP_BITS * lambdaOf(index, task.lambda * share)) / margin,
    );
    const searched = (await searchTiles(searcher, planes, minEnergies)) ?? [];
    let from = 0;
    for (const [index, plane] of planes.entries()) {
      const to = index === planes.length - 1 ? 1 : from + costs[index];
      searched[index] ??= await searchPlane(searcher, plane, minEnergies[index], { from, to });
      from = to;
    }
    return {
      parameters: writeLayout(settings),
      code: (index, lambda, part) =>
        writePlane(searcher, planes[index], searched[index], lambdaOf(index, lambda), part),
    };
  },
});
