// Huffman tables in the form that shaders/jpeg/decode/huffman.wgsl describes.

/** Those of huffman.wgsl. */
export const MAX_TABLES = 6;
const LOOKUP_BITS = 10;
const END_OF_BLOCK = 64;
const TAIL_WORDS = 8;

const MAX_LENGTH = 16;
const LOOKUP_ENTRIES = 2 ** LOOKUP_BITS;
const CODES_PER_SLOT = 2 ** (MAX_LENGTH - LOOKUP_BITS);
const ZERO_RUN = 0xf0;
/** For bits that match no code. It moves past any block's end, which only the check of the true symbols minds. */
const NO_CODE = ((END_OF_BLOCK + 1) << 9) | MAX_LENGTH;
/** Every table could be all long codes. */
export const MAX_TABLE_BYTES = 4 * TAIL_WORDS + 2 * MAX_TABLES * (LOOKUP_ENTRIES + 2 ** MAX_LENGTH);

export interface HuffmanTable {
  isAc: boolean;
  /** As in a DHT segment: 16 counts, then the symbols. */
  definition: Uint8Array;
}

function entryOf(symbol: number, length: number, isAc: boolean): number {
  const size = symbol & 15;
  const advance = !isAc ? 1 : size > 0 || symbol === ZERO_RUN ? (symbol >> 4) + 1 : END_OF_BLOCK;
  return (advance << 9) | (size << 5) | (length + size);
}

/** The 16-bit patterns that a table's codes of up to `longest` bits take. Canonical codes take them from 0 up. */
function patternsOf({ definition }: HuffmanTable, longest: number): number {
  let patterns = 0;
  for (let length = 1; length <= longest; length++) patterns += definition[length - 1] << (MAX_LENGTH - length);
  return patterns;
}

/** The struct `Tables`, and the words of its look-ups. */
export function packTables(tables: HuffmanTable[]): { words: Int32Array; lookUpWords: number } {
  // Long codes have an entry for each pattern of their slots, after all the look-ups.
  const tails = tables.map((table) => ({
    first: patternsOf(table, LOOKUP_BITS),
    end: Math.ceil(patternsOf(table, MAX_LENGTH) / CODES_PER_SLOT) * CODES_PER_SLOT,
  }));
  let used = tables.length * LOOKUP_ENTRIES;
  const words = new Int32Array(TAIL_WORDS + tails.reduce((sum, { first, end }) => sum + end - first, used) / 2);
  const entries = new Uint16Array(words.buffer, 4 * TAIL_WORDS).fill(NO_CODE);
  for (const [index, { definition, isAc }] of tables.entries()) {
    const { first, end } = tails[index];
    const [lookUp, tail] = [index * LOOKUP_ENTRIES, used - first];
    words[index] = tail;
    entries.fill(0, lookUp + first / CODES_PER_SLOT, lookUp + end / CODES_PER_SLOT);
    for (let length = 1, pattern = 0, at = MAX_LENGTH; length <= MAX_LENGTH; length++) {
      for (const last = at + definition[length - 1]; at < last; at++) {
        const [entry, next] = [entryOf(definition[at], length, isAc), pattern + 2 ** (MAX_LENGTH - length)];
        if (length > LOOKUP_BITS) entries.fill(entry, tail + pattern, tail + next);
        else entries.fill(entry, lookUp + pattern / CODES_PER_SLOT, lookUp + next / CODES_PER_SLOT);
        pattern = next;
      }
    }
    used += end - first;
  }
  return { words, lookUpWords: (tables.length * LOOKUP_ENTRIES) / 2 };
}
