// Writes GIF's LZW. The dictionary is a hash table from a string's code and its next index to the longer string's code.

const MAX_CODE_BITS = 12;
const MAX_CODES = 1 << MAX_CODE_BITS;
const SLOT_BITS = 13;
/** A slot holds the 20 bits of a key above the 12 of its code, and is 0 while empty: no string has code 0. */
export const LZW_TABLE_BYTES = 4 << SLOT_BITS;
const GOLDEN_RATIO: u32 = 0x9e3779b1;

/** Adds `width` bits at bit `position` of `target`, and zeroes the bits that follow. It writes four bytes. @inline */
function putCode(target: usize, position: u64, code: i32, width: i32): u64 {
  const at = target + <usize>(position >> 3);
  const used = <i32>(position & 7);
  store<u32>(at, (<i32>load<u8>(at) & ((1 << used) - 1)) | (code << used));
  return position + <u64>width;
}

/** Codes at least one index of `rootBits`, 2 to 8, and returns the number of bytes: at most 1.51 for each and 8 more. */
export function compressLzw(target: usize, indices: usize, count: i32, rootBits: i32, table: usize): i32 {
  const clear = 1 << rootBits;
  let next = clear + 2;
  let position = putCode(target, 0, clear, rootBits + 1);
  let prefix = <i32>load<u8>(indices);
  memory.fill(table, 0, LZW_TABLE_BYTES);
  for (let at: usize = 1; at < <usize>count; at++) {
    const index = <i32>load<u8>(indices + at);
    const key = <u32>((prefix << 8) | index);
    let slot = (key * GOLDEN_RATIO) >> (32 - SLOT_BITS);
    let entry = load<u32>(table + slot * 4);
    while (entry != 0 && entry >> MAX_CODE_BITS != key) {
      slot = (slot + 1) & ((1 << SLOT_BITS) - 1);
      entry = load<u32>(table + slot * 4);
    }
    if (entry != 0) {
      prefix = entry & (MAX_CODES - 1);
      continue;
    }
    // The decoder is one entry behind, so a code is as wide as the last one made.
    position = putCode(target, position, prefix, 32 - clz(next - 1));
    prefix = index;
    if (next < MAX_CODES) {
      store<u32>(table + slot * 4, (key << MAX_CODE_BITS) | <u32>next);
      next++;
    } else {
      position = putCode(target, position, clear, MAX_CODE_BITS);
      next = clear + 2;
      memory.fill(table, 0, LZW_TABLE_BYTES);
    }
  }
  position = putCode(target, position, prefix, 32 - clz(next - 1));
  position = putCode(target, position, clear + 1, min(MAX_CODE_BITS, 32 - clz(next)));
  return <i32>((position + 7) >> 3);
}
