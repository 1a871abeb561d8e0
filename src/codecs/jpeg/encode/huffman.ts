// Huffman tables for the encoder. A definition is what a DHT segment holds: 16 counts, then the symbols.
import { STANDARD_HUFFMAN } from "../tables.ts";

export const SYMBOLS = 256;
/** DC then AC, for luma then chroma: the order of the kernels' tables. */
export const TABLE_COUNT = 4;
const MAX_LENGTH = 16;

/** A table that a scan does not use is undefined. */
export type Definitions = (Uint8Array | undefined)[];

export function standardDefinitions(channels: number): Definitions {
  return (channels === 1 ? [0] : [0, 1]).flatMap((kind) => [STANDARD_HUFFMAN.dc[kind], STANDARD_HUFFMAN.ac[kind]]);
}

/** How many leaves a Huffman tree has at each depth. `weights` rise. Merged nodes rise too, so two queues suffice. */
function leavesByDepth(weights: number[]): number[] {
  const nodes = [...weights];
  const parents: number[] = [];
  let [leaf, merged] = [0, weights.length];
  const takeLightest = (): number => (leaf < weights.length && !(nodes[merged] < nodes[leaf]) ? leaf++ : merged++);
  while (nodes.length < 2 * weights.length - 1) {
    const [a, b] = [takeLightest(), takeLightest()];
    parents[a] = nodes.length;
    parents[b] = nodes.length;
    nodes.push(nodes[a] + nodes[b]);
  }
  const depths = new Array<number>(nodes.length).fill(0);
  const leaves = new Array<number>(Math.max(MAX_LENGTH, weights.length) + 1).fill(0);
  for (let node = nodes.length - 2; node >= 0; node--) depths[node] = depths[parents[node]] + 1;
  for (const depth of depths.slice(0, weights.length)) leaves[depth]++;
  return leaves;
}

/** The best table for these counts, with no code of all ones and none over 16 bits (T.81 K.2). */
function optimalDefinition(counts: Uint32Array): Uint8Array | undefined {
  const symbols: number[] = [];
  for (let symbol = 0; symbol < SYMBOLS; symbol++) if (counts[symbol] > 0) symbols.push(symbol);
  if (symbols.length === 0) return undefined;
  symbols.sort((a, b) => counts[b] - counts[a] || a - b);
  // A leaf of no weight takes the code of all ones.
  const leaves = leavesByDepth([0, ...symbols.map((symbol) => counts[symbol]).reverse()]);
  for (let depth = leaves.length - 1; depth > MAX_LENGTH; depth--) {
    while (leaves[depth] > 0) {
      // Of two deep siblings, one takes their parent's place and one goes beside a shallower leaf.
      const shallower = leaves.findLastIndex((count, at) => at < depth - 1 && count > 0);
      leaves[depth] -= 2;
      leaves[depth - 1]++;
      leaves[shallower]--;
      leaves[shallower + 1] += 2;
    }
  }
  leaves[leaves.findLastIndex((count) => count > 0)]--;
  return Uint8Array.from([...leaves.slice(1, MAX_LENGTH + 1), ...symbols]);
}

export function optimalDefinitions(counts: Uint32Array): Definitions {
  return Array.from({ length: TABLE_COUNT }, (_, table) => optimalDefinition(counts.subarray(table * SYMBOLS)));
}

/** The kernels' tables: for each symbol, its code with room for its magnitude bits << 5 | their total length. */
export function codesOf(definitions: Definitions): Uint32Array {
  const codes = new Uint32Array(TABLE_COUNT * SYMBOLS);
  definitions.forEach((definition, table) => {
    for (let length = 1, code = 0, at = MAX_LENGTH; definition && length <= MAX_LENGTH; length++, code <<= 1) {
      for (const end = at + definition[length - 1]; at < end; at++, code++) {
        const size = definition[at] & 15;
        codes[table * SYMBOLS + definition[at]] = (code << (size + 5)) | (length + size);
      }
    }
  });
  return codes;
}

export const lengthOf = (code: number): number => code & 31;

/** The bits that symbols with these counts take, magnitudes included. */
export function codedBits(counts: Uint32Array, codes: Uint32Array): number {
  let bits = 0;
  for (let index = 0; index < counts.length; index++) bits += counts[index] * lengthOf(codes[index]);
  return bits;
}
