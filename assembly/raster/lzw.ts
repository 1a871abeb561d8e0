// GIF's LZW. Every string in the dictionary has been output before, so an entry is only its place and length there.

const MAX_CODES = 4096;
const STARTS = memory.data(MAX_CODES * sizeof<i32>());
const LENGTHS = memory.data(MAX_CODES * sizeof<u16>());

/** `rootBits` is 1 to 11. Returns how many of `count` indices it wrote. It may read 3 bytes past the source. */
export function expandLzw(target: usize, count: i32, source: usize, bytes: i32, rootBits: i32): i32 {
  const clear = 1 << rootBits;
  let next = clear + 2;
  let written = 0;
  let lastLength = 0;
  for (let bit: u64 = 0; written < count;) {
    const width = min(12, 32 - clz(next));
    if (bit + <u64>width > <u64>bytes * 8) break;
    const code = (load<i32>(source + <usize>(bit >> 3)) >> <i32>(bit & 7)) & ((1 << width) - 1);
    bit += <u64>width;
    if (code == clear) {
      next = clear + 2;
      lastLength = 0;
      continue;
    }
    if (lastLength > 0 && next < MAX_CODES) {
      // The last string and the first index of this one.
      store<i32>(STARTS + next * 4, written - lastLength);
      store<u16>(LENGTHS + next * 2, lastLength + 1);
      next++;
    }
    if (code == clear + 1 || code >= next) break;
    lastLength = code < clear ? 1 : min(<i32>load<u16>(LENGTHS + code * 2), count - written);
    const to = target + <usize>written;
    const from = target + <usize>load<i32>(STARTS + code * 4);
    if (code < clear) store<u8>(to, code);
    else for (let at: usize = 0; at < <usize>lastLength; at++) store<u8>(to + at, load<u8>(from + at));
    written += lastLength;
  }
  return written;
}
