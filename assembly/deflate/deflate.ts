// Finds deflate's matches, in hash chains of four bytes. A match is taken only if it costs fewer bits than its literals
// did in the last block, which keeps short ones out of photos. A lazy search first looks whether a better one starts a byte on.
import { MAX_MATCH, MIN_MATCH, WINDOW_BYTES } from "./alphabet";
import { BitWriter, MATCH_BYTES, Match, putBits, putBlock } from "./block";

/** The most bytes that one call takes. */
export const MAX_PIECE_BYTES = 196608;
const HASH_BITS = 15;
const SHORT_HASH_BITS = 12;
/** A block ends after this many matches or bytes, so that its codes follow the picture. */
const BLOCK_MATCHES = 8192;
const BLOCK_LITERALS = 49152;
const GOLDEN_RATIO: u32 = 0x9e3779b1;
/** In sixteenths of a bit: a match's two codes, without the distance's extra bits, and a literal before any is known. */
const MATCH_COST = 16 * 8;
const FIRST_LITERAL_COST = 16 * 6;

/** How hard to look. @record */
@unmanaged
export class MatchSearch {
  /** The most earlier places to try for a match. With 1, the search also speeds up while it finds none. */
  depth: i32;
  /** A match this long ends the search. A shorter one is put off for a better one, if `isLazy`. */
  niceLength: i32;
  isLazy: i32;
}

/** The tables, the bytes and the output follow it, so it is passed by its address. @record */
@unmanaged
export class Deflation {
  /** Where the caller puts the next piece. */
  piece: usize;
  /** Where each call's output starts. */
  output: usize;
  /** The bytes of this stream that are kept before `piece`. */
  history: i32;
  /** The number of the piece's first byte, counted over all streams and wrapping round. */
  offset: u32;
}

const WRITER_AT: usize = 32;
/** By hash, the number of the last byte that started with it: for four bytes, and for three. */
const HEADS_AT: usize = 64;
const SHORT_HEADS_AT = HEADS_AT + (sizeof<u32>() << HASH_BITS);
/** By a byte's number within the window, how far back the one before it in its chain is, or 0. */
const LINKS_AT = SHORT_HEADS_AT + (sizeof<u32>() << SHORT_HASH_BITS);
const MATCHES_AT = LINKS_AT + <usize>WINDOW_BYTES * sizeof<u16>();
const PIECE_AT = MATCHES_AT + <usize>(BLOCK_MATCHES + 1) * MATCH_BYTES + <usize>WINDOW_BYTES;
const OUTPUT_AT = PIECE_AT + <usize>MAX_PIECE_BYTES + 64;
export const DEFLATION_BYTES = <i32>OUTPUT_AT + MAX_PIECE_BYTES + 2048;

/** Starts a stream, in memory that is zero or that has held one. */
export function startDeflation(state: Deflation): void {
  const base = changetype<usize>(state);
  state.piece = base + PIECE_AT;
  state.output = base + OUTPUT_AT;
  state.history = 0;
  memory.fill(base + WRITER_AT, 0, offsetof<BitWriter>());
  changetype<BitWriter>(base + WRITER_AT).literalCost = FIRST_LITERAL_COST;
}

/** Enters the bytes at `at` into their chain, and returns how far back the last of their hash is. @inline */
function insert(base: usize, at: usize, number: u32): u32 {
  const head = base + HEADS_AT + <usize>((load<u32>(at) * GOLDEN_RATIO) >> (32 - HASH_BITS)) * sizeof<u32>();
  const distance = number - load<u32>(head);
  store<u32>(head, number);
  store<u16>(
    base + LINKS_AT + <usize>(number & (WINDOW_BYTES - 1)) * sizeof<u16>(),
    distance < <u32>WINDOW_BYTES ? distance : 0,
  );
  return distance;
}

/** The same for three bytes, which have no chain. @inline */
function insertShort(base: usize, at: usize, number: u32): u32 {
  const head =
    base + SHORT_HEADS_AT + <usize>(((load<u32>(at) << 8) * GOLDEN_RATIO) >> (32 - SHORT_HASH_BITS)) * sizeof<u32>();
  const distance = number - load<u32>(head);
  store<u32>(head, number);
  return distance;
}

/** It reads up to 7 bytes past `most`. @inline */
function commonLength(at: usize, distance: u32, most: i32): i32 {
  let length = 0;
  let difference: u64 = 0;
  for (; length < most && difference == 0; length += <i32>(ctz(difference) >> 3))
    difference = load<u64>(at + <usize>length) ^ load<u64>(at + <usize>length - distance);
  return min(length, most);
}

/** @inline */
function distanceBits(distance: u32): i32 {
  return 31 - <i32>clz(distance);
}

/** The longest match at `at` that is longer than `least`, with its distance in the high half, or 0. It enters `at` too. @inline */
function longestMatch(state: Deflation, search: MatchSearch, at: usize, end: usize, least: i32): u32 {
  const base = changetype<usize>(state);
  const number = state.offset + <u32>(at - state.piece);
  const reach = min<u32>(WINDOW_BYTES - 1, <u32>(at - state.piece) + state.history);
  const most = min(MAX_MATCH, <i32>(end - at));
  const enough = min(most, search.niceLength);
  let best: u32 = 0;
  if (search.isLazy) {
    const near = insertShort(base, at, number);
    if (least < MIN_MATCH && near - 1 < reach && most >= MIN_MATCH && (load<u32>(at) ^ load<u32>(at - near)) << 8 == 0)
      best = (near << 16) | MIN_MATCH;
  }
  let length = max(least, MIN_MATCH);
  let distance = insert(base, at, number);
  for (let left = search.depth; distance - 1 < reach && length < enough;) {
    // A longer match agrees in the four bytes that end just past the best so far.
    if (load<u32>(at + <usize>length - 3) == load<u32>(at + <usize>length - 3 - distance)) {
      const common = commonLength(at, distance, most);
      if (common > length) {
        length = common;
        best = (distance << 16) | common;
      }
    }
    const link = <u32>load<u16>(base + LINKS_AT + <usize>((number - distance) & (WINDOW_BYTES - 1)) * sizeof<u16>());
    if (link == 0 || --left == 0) break;
    distance += link;
  }
  return best;
}

/** Lists matches from `at` on, up to a block's worth, and returns where they end. */
function findMatches(state: Deflation, search: MatchSearch, at: usize, end: usize): usize {
  const base = changetype<usize>(state);
  const literalCost = changetype<BitWriter>(base + WRITER_AT).literalCost;
  const lastMatch = base + MATCHES_AT + <usize>BLOCK_MATCHES * MATCH_BYTES;
  const speedUp = search.depth == 1 ? 4 : 31;
  let match = changetype<Match>(base + MATCHES_AT);
  let literalsFrom = at;
  let blockEnd = min(end, at + BLOCK_LITERALS);
  /** What the step before found for this byte, if it looked ahead. */
  let ahead: u32 = 0;
  while ((at < blockEnd && changetype<usize>(match) < lastMatch) || ahead != 0) {
    const found = ahead != 0 ? ahead : longestMatch(state, search, at, end, 0);
    const length = <i32>(found & 0xffff);
    const distance = found >> 16;
    ahead = 0;
    if (found == 0 || length * literalCost <= MATCH_COST + 16 * distanceBits(distance)) {
      at += 1 + ((at - literalsFrom) >> speedUp);
      continue;
    }
    let entered = at + 1;
    if (search.isLazy && length < search.niceLength && entered < end) {
      const next = longestMatch(state, search, entered++, end, length - 1);
      // The literal that it costs must be paid for by length, or by nearness.
      if (next != 0 && 4 * (<i32>(next & 0xffff) - length) + distanceBits(distance) - distanceBits(next >> 16) > 2) {
        ahead = next;
        at++;
        continue;
      }
    }
    match.literals = <u32>(at - literalsFrom);
    match.length = <u16>length;
    match.distance = <u16>distance;
    match = changetype<Match>(changetype<usize>(match) + MATCH_BYTES);
    at += length;
    literalsFrom = at;
    blockEnd = min(end, blockEnd + length);
    // A quick search enters only the end of a match.
    if (!search.isLazy) entered = max(entered, at - 4);
    for (; entered < at; entered++) {
      insert(base, entered, state.offset + <u32>(entered - state.piece));
      if (search.isLazy) insertShort(base, entered, state.offset + <u32>(entered - state.piece));
    }
  }
  at = min(at, end);
  match.literals = <u32>(at - literalsFrom);
  match.length = 0;
  return at;
}

/** Codes the `count` bytes at `state.piece`. Returns the number of bytes at `state.output`. */
export function deflate(state: Deflation, search: MatchSearch, count: i32, isLast: bool): i32 {
  const base = changetype<usize>(state);
  const writer = changetype<BitWriter>(base + WRITER_AT);
  const end = state.piece + <usize>count;
  // The last bytes are hashed with what follows them, which must not depend on earlier pieces.
  store<u64>(end, 0);
  writer.output = state.output;
  let at = state.piece;
  do {
    const blockEnd = findMatches(state, search, at, end);
    putBlock(writer, at, <i32>(blockEnd - at), base + MATCHES_AT, isLast && blockEnd == end);
    at = blockEnd;
  } while (at < end);
  if (isLast) putBits(writer, 0, -writer.bitCount & 7);

  state.history = min(WINDOW_BYTES, state.history + count);
  state.offset += count;
  memory.copy(state.piece - <usize>state.history, end - <usize>state.history, state.history);
  return <i32>(writer.output - state.output);
}
