// Quantises one plane. The paper's coder has one stage. With a rate to meet, each further stage quantises what the one
// before left over, for as long as that pays, and a block drops out when it chooses the word of zeros.
import { view } from "../../backends/wasm/heap.ts";
import { inWorkspace, type Workspace } from "../../bwv/workspace.ts";
import { clamp } from "../../core/bytes.ts";
import { type Blocks, type Codebook, meanOf, searchTables, sortWords, wordCount } from "./blocks.ts";
import { priceWords, train } from "./lbg.ts";
import { type CodedPlane, type CodedStage, MAX_MEAN_STEP, MAX_STAGES, SHARED } from "./plane.ts";
import { sampleOf } from "./sample.ts";
import { type Context, quantizeBlocks, withSearch } from "./search.ts";
import { type Settings, trainingBlocks } from "./settings.ts";

/** Block means count from here, and what is left over is stored about it. */
const MID_GREY = 128;
/** A value that `n` samples share is best quantised with a step of about sqrt(STEP_FACTOR * lambda / n). */
const STEP_FACTOR = 7;
const BITS_PER_WORD_SAMPLE = 3;
/** A stage must lower the cost by this share to be worth its time in the decoder. */
const MIN_STAGE_GAIN = 0.02;
const MAX_WORD_STEP = 32;
/** A block is unfinished while its error is worth more bits than this. */
const UNFINISHED_BITS = { block: 32, sample: 4 };

export interface PlaneJob {
  context: Context;
  settings: Settings;
  blocks: Blocks;
  columns: number;
  /** Holds the result's indices and means. */
  space: Workspace;
  /** Holds what the result does not need. */
  scratch: Workspace;
}

/** The next part of the job's progress, `share` of what is left up to `end`. */
function nextPart({ progress }: Context, end: number, share: number): [number, number] {
  return [progress.fraction, progress.fraction + (end - progress.fraction) * share];
}

function stepFor(lambda: number, samples: number, max: number): number {
  return clamp(Math.round(Math.sqrt((STEP_FACTOR * lambda) / samples)), 1, max);
}

function countNonzero(values: Uint16Array): number {
  let count = 0;
  for (let at = 0; at < values.length; at++) count += Math.sign(values[at]);
  return count;
}

/** Returns the address of a row of zeros followed by the levels. */
function quantizeMeans({ context, blocks, columns, space }: PlaneJob, step: number): number {
  if (step === 0) return 0;
  const levels = space.alloc(columns + blocks.count);
  context.kernels.meanLevels(levels + columns, blocks.address, blocks.count, blocks.side ** 2, step);
  return levels;
}

export async function quantizePlain(plane: PlaneJob, progressEnd: number): Promise<CodedPlane> {
  const { context, settings, blocks, space } = plane;
  const { means, codewords, iterations, shared } = settings;
  const book =
    shared ??
    (await inWorkspace(context.job, async (scratch) => {
      const sample = sampleOf(blocks, trainingBlocks(codewords, blocks.side), context.kernels, scratch);
      const base = meanOf(blocks, context.kernels);
      const trained = await train(context, sample, {
        means,
        base,
        codewords,
        iterations,
        progress: nextPart(context, progressEnd, 0.9),
      });
      return sortWords(trained.book, means).book;
    }));
  const indices = space.alloc(2 * blocks.count);
  const base = await quantizeBlocks(context, blocks, book, indices);
  // The file keeps index 0 for the word of zeros, which this coder does not use.
  const chosen = view.u16(indices, blocks.count);
  for (let block = 0; block < blocks.count; block++) chosen[block]++;
  const meanStep = Number(means);
  const stages = [{ book, step: shared ? SHARED : 1, indices, count: blocks.count }];
  return { side: blocks.side, meanStep, base: means ? MID_GREY : base, levels: quantizeMeans(plane, meanStep), stages };
}

/** A codebook that starts with the word of zeros. */
interface PricedBook {
  book: Codebook;
  prices: number[];
  step: number;
}

/** Undefined if no codebook pays for itself. */
async function trainStage(
  { context, settings }: PlaneJob,
  blocks: Blocks,
  sample: Blocks,
  stage: { depth: number; base: number; lambda: number; progressEnd: number },
): Promise<PricedBook | undefined> {
  const { depth, base, lambda } = stage;
  const { codewords, iterations, shared } = settings;
  const size = blocks.side ** 2;
  if (shared && depth === 0) {
    const book = { ...shared, words: new Int16Array(size + shared.words.length) };
    book.words.set(shared.words, size);
    return { book, prices: await priceWords(context, sample, book, base, lambda), step: SHARED };
  }
  const means = settings.means && depth === 0;
  const step = stepFor(lambda, Math.max(8, blocks.count / (2 * codewords)), MAX_WORD_STEP);
  const rate = { lambda, step, wordBits: (BITS_PER_WORD_SAMPLE * size * sample.count) / blocks.count };
  const progress = nextPart(context, stage.progressEnd, 0.6);
  const {
    book,
    prices = [],
    cost,
    firstCost,
  } = await train(context, sample, { means, base, codewords, iterations, rate, progress });
  if (wordCount(book) < 2 || cost > firstCost * (1 - MIN_STAGE_GAIN)) return undefined;
  const sorted = sortWords({ ...book, words: book.words.subarray(size) }, means || depth > 0);
  book.words.set(sorted.book.words, size);
  return { book, prices: [prices[0], ...sorted.order.map((word) => prices[word + 1])], step };
}

/** The word, other than that of zeros, that adds the least in error and in price to a block that has no use for it. */
function mildestWord({ book, prices }: PricedBook): number {
  const size = book.side ** 2;
  const costs = prices.map((price, word) =>
    book.words.subarray(word * size, (word + 1) * size).reduce((sum, sample) => sum + sample * sample, price),
  );
  return costs.indexOf(Math.min(...costs.slice(1)), 1);
}

/**
 * A detailed block that is like no word is nearest to that of zeros, which would end it with all its error.
 * It takes the mildest word instead, so that later stages can mend it.
 */
function keepUnfinished(
  { kernels }: Context,
  blocks: Blocks,
  priced: PricedBook,
  { base, lambda, indices }: { base: number; lambda: number; indices: number },
): void {
  const size = blocks.side ** 2;
  const limit = lambda * (UNFINISHED_BITS.sample * size + UNFINISHED_BITS.block);
  kernels.reviveBlocks(indices, mildestWord(priced), blocks, base, Number(priced.book.means), limit);
}

export async function quantizeInStages(plane: PlaneJob, lambda: number, progressEnd: number): Promise<CodedPlane> {
  const { context, settings, space, columns } = plane;
  const { side } = plane.blocks;
  const size = side ** 2;
  const meanStep = settings.means ? stepFor(lambda * settings.meanShare, size, MAX_MEAN_STEP) : 0;
  const mean = settings.means ? MID_GREY : meanOf(plane.blocks, context.kernels);
  const levels = quantizeMeans(plane, meanStep);
  const stages: CodedStage[] = [];
  let { blocks } = plane;
  for (let depth = 0; depth < MAX_STAGES && blocks.count > 0; depth++) {
    const base = depth === 0 ? mean : MID_GREY;
    const priced = await inWorkspace(context.job, (scratch) => {
      const sample = sampleOf(blocks, trainingBlocks(settings.codewords, side), context.kernels, scratch);
      return trainStage(plane, blocks, sample, { depth, base, lambda, progressEnd });
    });
    if (!priced) break;
    const { book, prices, step } = priced;
    const indices = space.alloc(2 * blocks.count);
    await withSearch(context, blocks, { words: wordCount(book), rounds: 1 }, (search) =>
      search(searchTables(book, base, prices), indices),
    );
    if (depth < MAX_STAGES - 1) keepUnfinished(context, blocks, priced, { base, lambda, indices });
    stages.push({ book: { ...book, words: book.words.subarray(size) }, step, indices, count: blocks.count });

    const survivors = countNonzero(view.u16(indices, blocks.count));
    const address = depth === 0 ? plane.scratch.alloc(survivors * size) : blocks.address;
    const words = plane.scratch.put(book.words);
    const ownStep = depth === 0 ? meanStep : 0;
    context.kernels.subtractWords(address, blocks, indices, words, { base, levels: levels + columns, step: ownStep });
    blocks = { address, count: survivors, side };
  }
  return { side, meanStep, base: mean, levels, stages };
}
