// Blocks and codebooks, and the form in which the searches take them.
import type { Kernels } from "../../backends/wasm/kernels.ts";
import { type BytePlane, rowOf, type Size } from "../../bwv/planes.ts";
import type { Workspace } from "../../bwv/workspace.ts";
import { clamp } from "../../core/bytes.ts";

export const BLOCK_SIZES = [2, 4, 8] as const;
export const MAX_CODEWORDS = 4096;
export const DEFAULT_BLOCK_SIZE = 4;
export const DEFAULT_CODEWORDS = 256;

/** Blocks of `side` squared bytes, one after another on the heap. */
export interface Blocks {
  address: number;
  count: number;
  side: number;
}

export interface Codebook {
  side: number;
  /** Whether a word is added to its block's mean. If not, all blocks share one base, such as the picture's mean. */
  means: boolean;
  /** `side` squared samples a word, from -255 to 255. */
  words: Int16Array;
}

export function wordCount({ side, words }: Codebook): number {
  return words.length / side ** 2;
}

export function gridOf({ width, height }: Size, side: number): { columns: number; rows: number; count: number } {
  const [columns, rows] = [Math.ceil(width / side), Math.ceil(height / side)];
  return { columns, rows, count: columns * rows };
}

/** The blocks of a padded plane, in row order. */
export function gatherBlocks(
  plane: BytePlane,
  side: number,
  kernels: Kernels<"vq">,
  heap: Pick<Workspace, "alloc">,
): Blocks {
  const { columns, rows, count } = gridOf(plane, side);
  const address = heap.alloc(count * side ** 2);
  for (let row = 0; row < rows; row++)
    kernels.gatherRow(address + row * columns * side ** 2, rowOf(plane, row * side), plane.stride, columns, side);
  return { address, count, side };
}

/** Of all samples, rounded. */
export function meanOf({ address, count, side }: Blocks, kernels: Kernels<"vq">): number {
  const [length, piece] = [count * side ** 2, 2 ** 20];
  let sum = 0;
  for (let at = 0; at < length; at += piece) sum += kernels.sumBytes(address + at, Math.min(piece, length - at));
  return Math.round(sum / length);
}

/** A codebook as assembly/vq/nearest.reference.ts describes it. */
export interface SearchTables {
  means: boolean;
  bytes: Uint8Array;
  terms: Int32Array;
}

const MAX_PRICE = 2 ** 30 - 1;

/**
 * Adding `base` to the words takes the place of subtracting it from the picture. With block means any shift of a word
 * is as good as another, so each is shifted to fit bytes. `prices` are the squared error that choosing a word adds.
 */
export function searchTables(book: Codebook, base: number, prices?: ArrayLike<number>): SearchTables {
  const { means, words } = book;
  const size = book.side ** 2;
  const bytes = new Uint8Array(words.length);
  const terms = new Int32Array(2 * wordCount(book));
  for (let word = 0, start = 0; start < words.length; word++, start += size) {
    let lowest = 255;
    for (let at = start; at < start + size; at++) lowest = Math.min(lowest, words[at]);
    let sum = 0;
    let squares = 0;
    for (let at = start; at < start + size; at++) {
      const byte = clamp(words[at] + (means ? -lowest : base), 0, 255);
      bytes[at] = byte;
      sum += byte;
      squares += byte * byte;
    }
    const price = Math.min(MAX_PRICE, Math.round(size * (prices?.[word] ?? 0)));
    terms[2 * word] = size * squares - (means ? sum * sum : 0) + price;
    terms[2 * word + 1] = means ? 2 * sum : 0;
  }
  return { means, bytes, terms };
}

/** Puts the words in the order that suits the index coder: by brightness, or by energy if they have no mean to speak of. */
export function sortWords(book: Codebook, byEnergy: boolean): { book: Codebook; order: number[] } {
  const size = book.side ** 2;
  const wordAt = (word: number): Int16Array => book.words.subarray(word * size, (word + 1) * size);
  const keys = Array.from({ length: wordCount(book) }, (_, word) =>
    wordAt(word).reduce((sum, sample) => sum + (byEnergy ? sample * sample : sample), 0),
  );
  const order = keys.map((_, word) => word).sort((a, b) => keys[a] - keys[b]);
  const words = new Int16Array(book.words.length);
  for (const [place, word] of order.entries()) words.set(wordAt(word), place * size);
  return { book: { ...book, words }, order };
}

/** What `tally` of assembly/vq/blocks.ts makes. */
export interface Tallies {
  cells: Float64Array;
  sums: Int32Array;
}

export interface Search {
  /** Writes each block's nearest word to `indices`, as u16. */
  (tables: SearchTables, indices: number): Promise<void>;
  /** Searches and tallies, where the blocks lie elsewhere and training need not see their indices. It may decline. */
  tally?(tables: SearchTables): Promise<Tallies | undefined>;
}
