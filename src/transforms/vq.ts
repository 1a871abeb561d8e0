// Vector quantisation as a bare method (docs/vq.md).
import { view } from "../backends/wasm/heap.ts";
import { inWorkspace } from "../bwv/workspace.ts";
import { BLOCK_SIZES, type Codebook, gatherBlocks, gridOf, MAX_CODEWORDS, wordCount } from "../codecs/vq/blocks.ts";
import { readCodebook, writeCodebook } from "../codecs/vq/codebook-file.ts";
import { VQ } from "../codecs/vq/options.ts";
import { fitsOnePass, quantizeOnGpu } from "../codecs/vq/search.gpu.ts";
import {
  type Context,
  newContext,
  quantizeBlocks,
  requireSearchTime,
  searchCost,
  searchMs,
} from "../codecs/vq/search.ts";
import { TRAIN_OPTIONS, TrainingSet, type TrainOptions } from "../codecs/vq/train.ts";
import { runJob } from "../core/job.ts";
import { invalidOption } from "../errors.ts";
import type { Values } from "../options/fields.ts";
import { COMMON } from "../options/groups/common.ts";
import type { Report } from "../types.ts";
import { byteGrid, planeOf } from "./byte-grid.ts";
import { checkGrid, type Grid } from "./grid.ts";
import { type AnyGrid, checkResidence, type OnGpu, onHost, type Placed, placed, RESIDENCE } from "./resident.ts";

const QUANTIZE_OPTIONS = { blockMeans: VQ.blockMeans, ...RESIDENCE, ...COMMON };
const TRAIN_ARRAY_OPTIONS = { ...TRAIN_OPTIONS, ...RESIDENCE };
export type QuantizeOptions = Values<typeof QUANTIZE_OPTIONS>;
export type { TrainOptions };

type TrainArrayOptions = Values<typeof TRAIN_ARRAY_OPTIONS>;

/** A codeword a row, as differences from the picture's mean or, with `blockMeans`, from the block's. */
export interface WordGrid<Data extends ArrayLike<number> = ArrayLike<number>> extends Grid<Data> {
  blockMeans?: boolean;
}

export type GpuWordGrid = Placed<WordGrid<Int16Array>>;

/** Each block's row of the codebook. Blocks that overhang the array repeat its last column and row. */
export interface Quantized extends Grid<Uint16Array> {
  /** Of all blocks, rounded. */
  mean: number;
  /** With `blockMeans`, each block's rounded mean. */
  means?: Uint8Array;
}

const wordGridOf = (book: Codebook): WordGrid<Int16Array> => ({
  width: book.side ** 2,
  height: wordCount(book),
  data: book.words,
  blockMeans: book.means,
});

/**
 * Trains a codebook by LBG on one array of samples from 0 to 255, or on a list of them.
 * @example const codebook = await trainCodebook(grey, { blockSize: 4, codewords: 256 });
 */
export function trainCodebook(
  grids: AnyGrid | AnyGrid[],
  options: TrainArrayOptions & OnGpu,
): Promise<GpuWordGrid & Report>;
export function trainCodebook(
  grids: AnyGrid | AnyGrid[],
  options?: TrainArrayOptions,
): Promise<WordGrid<Int16Array> & Report>;
export async function trainCodebook(grids: AnyGrid | AnyGrid[], options?: TrainArrayOptions): Promise<Report> {
  const checked = checkResidence(TRAIN_ARRAY_OPTIONS, options);
  return runJob(checked, (job) =>
    inWorkspace(job, async (space) => {
      const set = new TrainingSet(checked, space);
      for (const grid of [grids].flat())
        await inWorkspace(job, async (scratch) => set.add(planeOf(byteGrid(await onHost(grid, job), job), scratch)));
      return { ...(await placed(wordGridOf(await set.train()), job)), ...job.report() };
    }),
  );
}

function codebookOf(grid: WordGrid, blockMeans: boolean | undefined): Codebook {
  checkGrid(grid, "The codebook");
  const side = BLOCK_SIZES.find((size) => size ** 2 === grid.width);
  if (!side || grid.height > MAX_CODEWORDS) {
    const found = `${grid.height} rows of ${grid.width}`;
    throw invalidOption(`The codebook must have at most ${MAX_CODEWORDS} rows of 4, 16 or 64 samples, not ${found}.`);
  }
  const words = new Int16Array(grid.data.length);
  for (let at = 0; at < words.length; at++) {
    const sample = Math.round(Number(grid.data[at]));
    if (Math.abs(sample) > 255) throw invalidOption(`Value ${at} of the codebook is ${sample}, outside -255 to 255.`);
    words[at] = sample;
  }
  return { side, means: blockMeans ?? grid.blockMeans ?? false, words };
}

/** The array that a codebook file holds. */
export function codebookFromFile(bytes: Uint8Array): WordGrid<Int16Array> {
  if (!(bytes instanceof Uint8Array)) throw invalidOption("The codebook file must be its bytes, as a Uint8Array.");
  return wordGridOf(readCodebook(bytes));
}

/** The file of a codebook, for the `codebook` option of `encode` and `decode`. Values are rounded. */
export function codebookToFile(codebook: WordGrid): Uint8Array {
  return writeCodebook(codebookOf(codebook, undefined));
}

interface Found {
  mean: number;
  indices: Uint16Array;
  means?: Uint8Array;
}

/** Any size and any codebook, by way of the heap. */
function quantizeGathered(context: Context, grid: Grid<Uint8Array>, book: Codebook): Promise<Found> {
  const { job, kernels } = context;
  return inWorkspace(job, async (space) => {
    const blocks = gatherBlocks(planeOf(grid, space), book.side, kernels, space);
    const found = space.alloc(2 * blocks.count);
    const mean = await quantizeBlocks(context, blocks, book, found);
    const indices = view.u16(found, blocks.count).slice();
    if (!book.means) return { mean, indices };
    kernels.meanLevels(found, blocks.address, blocks.count, book.side ** 2, 1);
    return { mean, indices, means: view.u8(found, blocks.count).map((level) => level + 128) };
  });
}

/**
 * Finds the nearest codeword of each block. A block is drawn as its mean plus its codeword, held to 0..255.
 * @example const { data: indices, mean } = await quantize(grey, codebook);
 */
export function quantize(
  grid: AnyGrid,
  codebook: WordGrid | GpuWordGrid,
  options: QuantizeOptions & OnGpu,
): Promise<Placed<Quantized> & Report>;
export function quantize(
  grid: AnyGrid,
  codebook: WordGrid | GpuWordGrid,
  options?: QuantizeOptions,
): Promise<Quantized & Report>;
export async function quantize(
  grid: AnyGrid,
  codebook: WordGrid | GpuWordGrid,
  options?: QuantizeOptions,
): Promise<Report> {
  const checked = checkResidence(QUANTIZE_OPTIONS, options);
  return runJob(checked, async (job) => {
    const book = codebookOf(await onHost<WordGrid>(codebook, job), checked.blockMeans ?? codebook?.blockMeans);
    const bytes = byteGrid(await onHost(grid, job), job);
    const { side } = book;
    const { columns, rows, count } = gridOf(bytes, side);
    const cost = searchCost(searchMs(count, wordCount(book), side), count * (side ** 2 + 2), 1);
    await requireSearchTime(job, cost, "Use fewer codewords or a smaller array.");
    const context = await newContext(job, cost, "quantize");
    job.arena.hold(3 * count);
    const viaHeap = (): Promise<Found> => quantizeGathered(context, bytes, book);
    // The GPU can take whole blocks straight from the caller's array.
    const source = { samples: bytes.data, side, count, columns };
    const isDirect = count * side ** 2 === bytes.data.length && fitsOnePass(source, book);
    const { indices, ...means } = await (isDirect
      ? job.accelerate(cost, (task) => quantizeOnGpu(task, source, book), viaHeap)
      : viaHeap());
    await job.checkpoint("quantize", 1);
    return { ...(await placed({ width: columns, height: rows, data: indices, ...means }, job)), ...job.report() };
  });
}
