// Huffman code lengths with a limit. Leaves sorted by count and the nodes made from them form two queues, so the tree
// needs no heap. Leaves that lie too deep are then moved up, each time by splitting the deepest leaf that has room.
import { FIXED_LITERAL_SYMBOLS, MAX_CODE_BITS } from "./alphabet";

const SYMBOL_BITS = 9;
/** A count above its symbol, so that sorting the words sorts by count. */
const LEAVES = memory.data(FIXED_LITERAL_SYMBOLS * sizeof<u32>());
/** For the leaves and then the nodes: a weight, which becomes the parent's number, and then the depth. */
const TREE = memory.data(2 * FIXED_LITERAL_SYMBOLS * sizeof<u32>());
const LENGTH_COUNTS = memory.data((MAX_CODE_BITS + 1) * sizeof<u32>());

/** @inline */
export function wordAt(words: usize, index: i32): u32 {
  return load<u32>(words + <usize>index * sizeof<u32>());
}

/** @inline */
export function setWord(words: usize, index: i32, value: u32): void {
  store<u32>(words + <usize>index * sizeof<u32>(), value);
}

/** @inline */
export function addToWord(words: usize, index: i32, value: i32): void {
  setWord(words, index, wordAt(words, index) + value);
}

/** Shell's sort. */
function sortLeaves(count: i32): void {
  for (let gap = 121; gap > 0; gap /= 3) {
    for (let index = gap; index < count; index++) {
      const leaf = wordAt(LEAVES, index);
      let place = index;
      for (; place >= gap && wordAt(LEAVES, place - gap) > leaf; place -= gap)
        setWord(LEAVES, place, wordAt(LEAVES, place - gap));
      setWord(LEAVES, place, leaf);
    }
  }
}

/** Counts the leaves at each depth, with those below `limit` at it. */
function countDepths(leaves: i32, limit: i32): void {
  for (let index = 0; index < leaves; index++) setWord(TREE, index, wordAt(LEAVES, index) >> SYMBOL_BITS);
  const root = 2 * leaves - 2;
  for (let made = leaves, leaf = 0, node = leaves; made <= root; made++) {
    let weight: u32 = 0;
    for (let side = 0; side < 2; side++) {
      const child = leaf < leaves && (node == made || wordAt(TREE, leaf) <= wordAt(TREE, node)) ? leaf++ : node++;
      weight += wordAt(TREE, child);
      setWord(TREE, child, made);
    }
    setWord(TREE, made, weight);
  }
  memory.fill(LENGTH_COUNTS, 0, (MAX_CODE_BITS + 1) * sizeof<u32>());
  setWord(TREE, root, 0);
  for (let index = root - 1; index >= 0; index--) {
    setWord(TREE, index, wordAt(TREE, wordAt(TREE, index)) + 1);
    if (index < leaves) addToWord(LENGTH_COUNTS, min(<i32>wordAt(TREE, index), limit), 1);
  }
}

/** Writes a byte for each symbol, from its count, which is below 2^23. At least two symbols get a code. */
export function chooseLengths(lengths: usize, counts: usize, symbols: i32, limit: i32): void {
  let leaves = 0;
  for (let symbol = 0; symbol < symbols; symbol++)
    if (wordAt(counts, symbol) > 0 || symbols - symbol <= 2 - leaves)
      setWord(LEAVES, leaves++, (wordAt(counts, symbol) << SYMBOL_BITS) | symbol);
  sortLeaves(leaves);
  countDepths(leaves, limit);

  let excess = -(1 << limit);
  for (let bits = 1; bits <= limit; bits++) excess += wordAt(LENGTH_COUNTS, bits) << (limit - bits);
  for (; excess > 0; excess--) {
    let bits = limit - 1;
    while (wordAt(LENGTH_COUNTS, bits) == 0) bits--;
    addToWord(LENGTH_COUNTS, limit, -1);
    addToWord(LENGTH_COUNTS, bits, -1);
    addToWord(LENGTH_COUNTS, bits + 1, 2);
  }

  memory.fill(lengths, 0, symbols);
  for (let bits = limit, leaf = 0; bits > 0; bits--)
    for (let left = wordAt(LENGTH_COUNTS, bits); left > 0; left--)
      store<u8>(lengths + <usize>(wordAt(LEAVES, leaf++) & ((1 << SYMBOL_BITS) - 1)), bits);
}
