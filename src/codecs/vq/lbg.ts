// Codebook training after Linde, Buzo and Gray: start from one word, split the cells with the most error, and move
// each word to its cell's centroid until the error settles. Words are integers throughout and ties go to the lowest
// index, so every engine trains the same codebook.
// With a `lambda` it is entropy-constrained: a block pays for the bits of its index and for a share of the bits of the
// word itself, so words that are not worth storing lose their blocks and go.
import { Cell as Tally } from "#kernels/vq";
import { view } from "../../backends/wasm/heap.ts";
import { inWorkspace, type Workspace } from "../../bwv/workspace.ts";
import { clamp } from "../../core/bytes.ts";
import { type Blocks, type Codebook, type Search, searchTables, wordCount } from "./blocks.ts";
import { advanceTo, type Context, withSearch } from "./search.ts";

/** Each round splits this share of the cells. */
const SPLIT_SHARE = 0.6;
/** How far a split moves the two words apart, as a share of the way to the cell's worst block. */
const SPLIT_REACH = 1 / 8;
/** Rounds go on until they could have made this many times the words, to make up for splits that come to nothing. */
const SPARE_GROWTH = { withRate: 2, plain: 64 };
/** Iterations end when the cost falls by less than this share. */
const SETTLED = { growing: 0.01, last: 0.001 };

export interface Training {
  means: boolean;
  /** Without block means, what the words are added to. */
  base: number;
  codewords: number;
  /** The most iterations at the full size. Smaller sizes get a quarter. */
  iterations: number;
  rate?: Rate;
  /** The part of the context's progress that this covers. */
  progress: [from: number, to: number];
}

/** Word 0 then stays all zeros, beside `codewords` others. */
export interface Rate {
  lambda: number;
  /** Samples of words are multiples of this. */
  step: number;
  /** The cost of storing one word, scaled down as far as the training blocks are a sample. */
  wordBits: number;
}

export interface Trained {
  book: Codebook;
  /** With a rate, what choosing each word adds to the squared error. */
  prices?: number[];
  /** The squared error plus lambda times the bits, and the same with the first word alone. */
  cost: number;
  firstCost: number;
}

interface Cell {
  word: Int16Array;
  count: number;
  error: number;
  worstError: number;
  worstBlock: number;
}

/** About how many searches at the full size a training takes. */
export function searchesFor(iterations: number): number {
  return 0.7 * iterations + (growingIterations(iterations) / SPLIT_SHARE) * 1.2;
}

const growingIterations = (iterations: number): number => Math.ceil(iterations / 4);

class Trainer {
  cells: Cell[];
  private readonly size: number;
  private readonly indices: number;
  private readonly tallies: number;
  private readonly sums: number;
  private readonly bytes: number;

  constructor(
    private readonly context: Context,
    private readonly blocks: Blocks,
    private readonly training: Training,
    private readonly search: Search,
    space: Workspace,
    words: Int16Array[],
  ) {
    this.size = blocks.side ** 2;
    const capacity = training.codewords + 1;
    this.indices = space.alloc(2 * blocks.count);
    this.tallies = space.alloc(Tally.bytes * capacity);
    this.sums = space.alloc(4 * this.size * capacity);
    this.bytes = space.alloc(this.size * capacity);
    this.cells = words.map((word) => ({
      word,
      count: blocks.count / words.length,
      error: 0,
      worstError: 0,
      worstBlock: 0,
    }));
  }

  get book(): Codebook {
    const words = new Int16Array(this.cells.length * this.size);
    for (const [index, { word }] of this.cells.entries()) words.set(word, index * this.size);
    return { side: this.blocks.side, means: this.training.means, words };
  }

  get prices(): number[] | undefined {
    const { rate } = this.training;
    if (!rate) return undefined;
    return this.cells.map(({ count }, index) => {
      const users = Math.max(count, 0.5);
      return rate.lambda * (Math.log2(this.blocks.count / users) + (index > 0 ? rate.wordBits / users : 0));
    });
  }

  /** Gives each block to its nearest word, and returns the cost. */
  async assign(): Promise<number> {
    const { blocks, size, cells } = this;
    const tables = searchTables(this.book, this.training.base, this.prices);
    const shared = await this.search.tally?.(tables);
    if (!shared) await this.search(tables, this.indices);
    this.context.job.requireLive();
    const [tallies, sums] = [
      view.f64(this.tallies, (Tally.bytes * cells.length) / 8),
      view.i32(this.sums, size * cells.length),
    ];
    if (shared) {
      tallies.set(shared.cells);
      sums.set(shared.sums);
    } else {
      tallies.fill(0);
      sums.fill(0);
      view.u8(this.bytes, tables.bytes.length).set(tables.bytes);
      this.context.kernels.tally(this.tallies, this.sums, this.indices, blocks, this.bytes, Number(tables.means));
    }
    for (const [index, cell] of cells.entries()) {
      const tally = Tally.read(this.tallies + index * Tally.bytes);
      cell.count = tally.count;
      cell.error = tally.error / size;
      cell.worstError = tally.worstError / size;
      cell.worstBlock = tally.worstBlock;
    }
    const { prices } = this;
    return cells.reduce((sum, { error, count }, index) => sum + error + count * (prices?.[index] ?? 0), 0);
  }

  /** Moves each word to the centroid of its blocks, and drops those that have none. */
  recentre(): void {
    const { size } = this;
    const sums = view.i32(this.sums, size * this.cells.length);
    for (const [index, { word, count }] of this.cells.entries())
      if (count > 0 && !this.isPinned(index)) this.setWord(word, sums, index * size, count);
    this.cells = this.cells.filter(({ count }, index) => count > 0 || this.isPinned(index));
  }

  /** Splits the cells with the most error, up to a total of `limit`. Returns whether any was split. */
  split(limit: number): boolean {
    const { cells, size } = this;
    const { rate } = this.training;
    const worthwhile = rate ? 2 * rate.lambda * rate.wordBits : 0;
    // The word of zeros never moves, so even a lone block of its cell needs a split.
    const candidates = cells.filter(
      ({ error, count }, index) => error > worthwhile && count > (this.isPinned(index) ? 0 : 1),
    );
    const chosen = candidates.sort((a, b) => b.error - a.error).slice(0, Math.max(0, limit - cells.length));
    const samples = view.u8(this.blocks.address, this.blocks.count * size);
    for (const cell of chosen) {
      const word = new Int16Array(size);
      this.setWord(word, samples, cell.worstBlock * size, 1);
      // A cell whose error lies mostly in one block gives that block a word of its own.
      const isOutlier = 2 * cell.worstError > cell.error || cell.worstError < size / SPLIT_REACH;
      const isPinned = !!rate && cell === cells[0];
      for (let at = 0; at < size && !isOutlier; at++) {
        const move = Math.round((word[at] - cell.word[at]) * SPLIT_REACH * (isPinned ? 2 : 1));
        word[at] = cell.word[at] + move;
        if (!isPinned) cell.word[at] = clamp(cell.word[at] - move, -255, 255);
      }
      cell.count /= 2;
      cells.push({ ...cell, word });
    }
    return chosen.length > 0;
  }

  /** Iterates until the cost settles. Without a rate, empty cells are replaced by splitting others. */
  async settle(iterations: number, settled: number): Promise<number> {
    const wanted = this.cells.length;
    let cost = Number.POSITIVE_INFINITY;
    for (let iteration = 1; ; iteration++) {
      const before = cost;
      cost = await this.assign();
      this.recentre();
      if (iteration >= iterations) return cost;
      const isRepaired = !this.training.rate && this.cells.length < wanted && this.split(wanted);
      if (!isRepaired && cost >= before * (1 - settled)) return cost;
    }
  }

  private isPinned(index: number): boolean {
    return index === 0 && !!this.training.rate;
  }

  /** To the mean of `count` blocks whose sums start at `first`, less its own mean or the base. */
  private setWord(word: Int16Array, sums: Int32Array | Uint8Array, first: number, count: number): void {
    const { size } = this;
    const { means, base, rate } = this.training;
    const step = rate?.step ?? 1;
    const limit = Math.floor(255 / step);
    let total = 0;
    for (let at = 0; at < size; at++) total += sums[first + at];
    const origin = means ? total / size : base * count;
    for (let at = 0; at < size; at++)
      word[at] = step * clamp(Math.round((sums[first + at] - origin) / (count * step)), -limit, limit);
  }
}

function withTrainer<T>(
  context: Context,
  blocks: Blocks,
  training: Training,
  words: () => Int16Array[],
  work: (trainer: Trainer) => Promise<T>,
): Promise<T> {
  const searching = { words: training.codewords + 1, rounds: searchesFor(training.iterations) };
  return withSearch(context, blocks, searching, (search) =>
    inWorkspace(context.job, (space) => work(new Trainer(context, blocks, training, search, space, words()))),
  );
}

/** The codebook has fewer words than asked for if the blocks have no use for more. */
export function train(context: Context, blocks: Blocks, training: Training): Promise<Trained> {
  const { codewords, iterations, rate, progress } = training;
  const limit = codewords + (rate ? 1 : 0);
  const zeros = (): Int16Array[] => [new Int16Array(blocks.side ** 2)];
  return withTrainer(context, blocks, training, zeros, async (trainer) => {
    const firstCost = await trainer.settle(2, SETTLED.growing);
    const spare = rate ? SPARE_GROWTH.withRate : SPARE_GROWTH.plain;
    for (let planned = 1; planned < spare * limit; planned = Math.ceil(planned * (1 + SPLIT_SHARE))) {
      if (!trainer.split(Math.min(limit, Math.ceil(trainer.cells.length * (1 + SPLIT_SHARE))))) break;
      await trainer.settle(growingIterations(iterations), SETTLED.growing);
      await advanceTo(context, progress[0] + (progress[1] - progress[0]) * Math.min(0.6, (0.5 * planned) / limit));
    }
    const cost = await trainer.settle(iterations, SETTLED.last);
    await advanceTo(context, progress[1]);
    return { book: trainer.book, prices: trainer.prices, cost, firstCost };
  });
}

/** The prices of a fixed codebook's words, of which word 0 is zeros, from how often the blocks choose them. */
export function priceWords(
  context: Context,
  blocks: Blocks,
  book: Codebook,
  base: number,
  lambda: number,
): Promise<number[]> {
  const [size, codewords, iterations] = [book.side ** 2, wordCount(book), 3];
  const rate = { lambda, step: 1, wordBits: 0 };
  const training: Training = { means: book.means, base, codewords, iterations, rate, progress: [0, 0] };
  const words = (): Int16Array[] =>
    Array.from({ length: codewords }, (_, at) => book.words.subarray(at * size, (at + 1) * size));
  return withTrainer(context, blocks, training, words, async (trainer) => {
    for (let iteration = 0; iteration < iterations; iteration++) await trainer.assign();
    return trainer.prices as number[];
  });
}
