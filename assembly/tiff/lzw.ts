// TIFF's LZW (TIFF 6.0 section 13), resumable, so that a strip of any size streams. Codes have 9 to 12 bits, highest
// first, and widen one code early. An entry holds its string's last 1 to 8 bytes and the entry of the whole words before
// them, so a string is written backwards, eight bytes a turn.

const CLEAR = 256;
const END = 257;
const FIRST_FREE = 258;
const MAX_CODES = 4096;
const NONE = -1;

@unmanaged
class Entry {
  tail: u64;
  length: u16;
  /** The entry of the string without its tail. */
  head: u16;
  first: u32;
}

const ENTRY_BYTES = offsetof<Entry>();

/** The table follows it, so it is passed by its address. @record */
@unmanaged
export class Lzw {
  /** The coded bytes that are left. Four more may be read. */
  source: usize;
  sourceEnd: usize;
  /** Set by the code that ends the data, or by one that cannot be. */
  hasEnded: i32;
  bits: u32;
  bitCount: i32;
  next: i32;
  previous: i32;
}

const TABLE_AT: usize = 64;
export const LZW_BYTES = <i32>(TABLE_AT + <usize>MAX_CODES * ENTRY_BYTES);
/** How far past its room the last string may reach. */
export const LZW_SPARE_BYTES = MAX_CODES + 8;

/** @inline */
function entryAt(table: usize, code: i32): Entry {
  return changetype<Entry>(table + <usize>code * ENTRY_BYTES);
}

export function startLzw(lzw: Lzw): void {
  const state = changetype<usize>(lzw);
  memory.fill(state, 0, TABLE_AT);
  lzw.next = FIRST_FREE;
  lzw.previous = NONE;
  // The roots never change, so a state that has been used has them already.
  for (let code = 0; code < CLEAR && entryAt(state + TABLE_AT, CLEAR - 1).length == 0; code++) {
    const root = entryAt(state + TABLE_AT, code);
    root.tail = code;
    root.length = 1;
    root.first = code;
  }
}

/** Decodes until `room` is filled, the source is used up or the data ends. Returns the bytes written. */
export function expandLzw(lzw: Lzw, target: usize, room: i32): i32 {
  const table = changetype<usize>(lzw) + TABLE_AT;
  const sourceEnd = lzw.sourceEnd;
  const start = target;
  let source = lzw.source;
  let bits = lzw.bits;
  let bitCount = lzw.bitCount;
  let next = lzw.next;
  let previous = lzw.previous;
  for (const end = target + <usize>room; target < end;) {
    const width = min(12, 32 - clz(next + 1));
    if (source + 2 <= sourceEnd) {
      // Without a branch: two more bytes if there is room for them.
      const taken = bitCount <= 16 ? 2 : 0;
      const word = ((<u32>load<u8>(source)) << 8) | <u32>load<u8>(source, 1);
      bits = select((bits << 16) | word, bits, taken);
      bitCount += taken << 3;
      source += taken;
    } else if (source < sourceEnd && bitCount < width) {
      bits = (bits << 8) | <u32>load<u8>(source++);
      bitCount += 8;
    }
    if (bitCount < width) break;
    bitCount -= width;
    const code = <i32>(bits >> bitCount) & ((1 << width) - 1);
    if (code == CLEAR) {
      next = FIRST_FREE;
      previous = NONE;
      continue;
    }
    if (code == END || code > next || (code == next && previous == NONE)) {
      lzw.hasEnded = 1;
      break;
    }
    if (previous != NONE && next < MAX_CODES) {
      // The last string and the first byte of this one, which may be the very entry that is made here.
      const last = entryAt(table, previous);
      const added = entryAt(table, next);
      const used = <i32>last.length & 7;
      added.first = last.first;
      added.tail = select<u64>(last.tail, 0, used) | ((<u64>entryAt(table, code).first) << (<u64>(used << 3)));
      added.head = select<u16>(last.head, <u16>previous, used);
      added.length = last.length + 1;
      next++;
    }
    previous = code;
    let entry = entryAt(table, code);
    const length = <usize>entry.length;
    let at = target + ((length - 1) & ~7);
    store<u64>(at, entry.tail);
    while (at > target) {
      entry = entryAt(table, entry.head);
      at -= 8;
      store<u64>(at, entry.tail);
    }
    target += length;
  }
  lzw.source = source;
  lzw.bits = bits;
  lzw.bitCount = bitCount;
  lzw.next = next;
  lzw.previous = previous;
  return <i32>(target - start);
}
