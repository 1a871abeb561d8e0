// Trains a shared codebook on any number of pictures, in bounded memory.
import { view } from "../../backends/wasm/heap.ts";
import { type BytePlane, splitPlanes } from "../../bwv/planes.ts";
import { inWorkspace, type Workspace } from "../../bwv/workspace.ts";
import { checkImage } from "../../core/image.ts";
import { type Job, runJob } from "../../core/job.ts";
import { rasterRows } from "../../core/rows.ts";
import { invalidOption } from "../../errors.ts";
import { checkOptions } from "../../options/check.ts";
import type { Values } from "../../options/fields.ts";
import { COMMON } from "../../options/groups/common.ts";
import type { Image } from "../../types.ts";
import { type Codebook, DEFAULT_BLOCK_SIZE, DEFAULT_CODEWORDS, gatherBlocks, meanOf, sortWords } from "./blocks.ts";
import { writeCodebook } from "./codebook-file.ts";
import { searchesFor, train } from "./lbg.ts";
import { VQ } from "./options.ts";
import { Reservoir } from "./sample.ts";
import { newContext, requireSearchTime, searchCost, searchMs } from "./search.ts";

export const TRAIN_OPTIONS = { blockSize: VQ.blockSize, codewords: VQ.codewords, blockMeans: VQ.blockMeans, ...COMMON };
export type TrainOptions = Values<typeof TRAIN_OPTIONS>;

const ITERATIONS = 32;
const BLOCKS_PER_WORD = 1024;
const MAX_SAMPLES = 2 ** 23;
const MIDDLE = 128;

/** Collects blocks, then trains on them. */
export class TrainingSet {
  private readonly reservoir: Reservoir;
  private readonly codewords: number;
  private readonly means: boolean;

  constructor(
    { blockSize = DEFAULT_BLOCK_SIZE, codewords = DEFAULT_CODEWORDS, blockMeans = false }: TrainOptions,
    private readonly space: Workspace,
  ) {
    this.reservoir = new Reservoir(
      blockSize,
      Math.min(codewords * BLOCKS_PER_WORD, MAX_SAMPLES / blockSize ** 2),
      space,
    );
    this.codewords = codewords;
    this.means = blockMeans;
  }

  /** Without block means, samples count from their plane's mean. They are halved, so that -255 to 255 fits a byte. */
  async add(plane: BytePlane): Promise<void> {
    const { job } = this.space;
    const kernels = await job.kernels("vq");
    await inWorkspace(job, (scratch) => {
      const blocks = gatherBlocks(plane, this.reservoir.side, kernels, scratch);
      if (!this.means) {
        const lift = 2 * MIDDLE - meanOf(blocks, kernels);
        const samples = view.u8(blocks.address, blocks.count * blocks.side ** 2);
        // Halves round to even, so that they add no bias.
        for (let at = 0; at < samples.length; at++) {
          const lifted = samples[at] + lift;
          samples[at] = Math.min(255, (lifted + ((lifted >> 1) & 1)) >> 1);
        }
      }
      this.reservoir.offer(blocks, kernels);
    });
  }

  async train(): Promise<Codebook> {
    const { reservoir, codewords, means } = this;
    const { job } = this.space;
    if (reservoir.count === 0) throw invalidOption("There is nothing to train on. Give at least one picture.");
    const searches = searchesFor(ITERATIONS);
    const bytes = reservoir.count * (reservoir.side ** 2 + 8 * searches);
    const cost = searchCost(searches * searchMs(reservoir.count, codewords, reservoir.side), bytes, 4 * searches);
    await requireSearchTime(job, cost, "Lower codewords.");
    const context = await newContext(job, cost, "train");
    const { book } = await train(context, reservoir, {
      means,
      base: MIDDLE,
      codewords,
      iterations: ITERATIONS,
      progress: [0, 1],
    });
    const words = means ? book.words : book.words.map((sample) => Math.max(-255, 2 * sample));
    return sortWords({ ...book, words }, means).book;
  }
}

/** Adds the planes that the encoder would code. */
function addImage(set: TrainingSet, picture: Image, job: Job): Promise<void> {
  const { width, height, channels, depth, data } = checkImage(picture);
  job.requirePixels("picture", width, height);
  const peak = 2 ** depth - 1;
  const bytes = depth === 8 ? data : Uint8Array.from(data, (sample) => Math.round((sample * 255) / peak));
  return inWorkspace(job, async (space) => {
    const rows = rasterRows({ width, height, channels, depth: 8, address: space.put(bytes), stride: width * channels });
    const geometry = { width, height, channels, chromaShift: channels > 2 ? 1 : 0 };
    const { colors } = await splitPlanes(rows, geometry, job, { heap: space, stage: "read" });
    for (const plane of colors) await set.add(plane);
  });
}

/**
 * The bytes of a codebook file, for the `codebook` option. It holds one picture at a time, and trains on an even sample
 * of at most 8 MB of their blocks. Progress has the stage "read", whose fraction stays 0, and then "train".
 */
export async function trainCodebookFile(
  images: Iterable<Image> | AsyncIterable<Image>,
  options?: TrainOptions,
): Promise<Uint8Array> {
  const checked = checkOptions(TRAIN_OPTIONS, options);
  if (!(Symbol.iterator in Object(images) || Symbol.asyncIterator in Object(images)))
    throw invalidOption("The pictures to train on must be a list or another iterable of images.");
  return runJob(checked, (job) =>
    inWorkspace(job, async (space) => {
      const set = new TrainingSet(checked, space);
      for await (const image of images) await addImage(set, image, job);
      return writeCodebook(await set.train());
    }),
  );
}
