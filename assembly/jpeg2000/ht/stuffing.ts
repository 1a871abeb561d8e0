// HT segments stuff a zero bit wherever two bytes could look like a marker. The coders work on "flat" streams without
// those bits, low bit first, and these functions convert, seven bytes at a time where nothing is stuffed.
// Forwards, a byte after 0xFF has seven bits. Backwards, a byte has seven if they are all ones and the last was above 0x8F.

const LOW_BITS: u64 = 0x01010101010101;
const HIGH_BITS: u64 = 0x80808080808080;
const SEVEN_BYTES: u64 = 0xffffffffffffff;

/** At least 57 bits of a flat stream, from bit `position` on. @inline */
export function bitsAt(flat: usize, position: u32): u64 {
  return load<u64>(flat + (position >> 3)) >> (position & 7);
}

/** The top bit of each of seven bytes whose low seven bits are ones. @inline */
function sevenOnes(bytes: u64): u64 {
  return ((bytes & (HIGH_BITS - LOW_BITS)) + LOW_BITS) & HIGH_BITS;
}

/** Puts up to 56 bits at the end of a flat stream, and zeros after them. @inline */
function append(flat: usize, position: u32, bits: u64): void {
  const at = flat + (position >> 3);
  store<u64>(at, <u64>load<u8>(at) | (bits << (position & 7)));
}

/** Returns the number of bits. `padding` bytes of `fill`, 0 or 0xFF, follow them. */
export function unstuffForwards(data: usize, length: i32, flat: usize, fill: u8, padding: usize): u32 {
  const end = data + length;
  let position: u32 = 0;
  let stuffed: u32 = 0;
  store<u8>(flat, 0);
  // The bits of the last byte of `flat`, so that the usual turn waits for no load.
  let rest: u64 = 0;
  // Each turn takes seven bytes, or fewer if one is 0xFF: those up to it. After that the first has seven bits.
  while (data + 8 <= end) {
    const bytes = load<u64>(data) & SEVEN_BYTES;
    const allOnes = sevenOnes(bytes) & bytes;
    if (!(allOnes | stuffed)) {
      const joined = rest | (bytes << (position & 7));
      store<u64>(flat + (position >> 3), joined);
      rest = joined >> 56;
      position += 56;
      data += 7;
      continue;
    }
    const count = allOnes ? <u32>ctz(allOnes) + 1 : 56;
    const taken = bytes & (((<u64>1) << count) - 1);
    append(flat, position, (taken & (0xff >> stuffed)) | ((taken & ~(<u64>0xff)) >> stuffed));
    position += count - stuffed;
    data += count >> 3;
    stuffed = <u32>(allOnes != 0);
    rest = load<u8>(flat + (position >> 3));
  }
  while (data < end) {
    const byte = <u32>load<u8>(data++);
    append(flat, position, byte & (0xff >> stuffed));
    position += 8 - stuffed;
    stuffed = <u32>(byte == 0xff);
  }
  append(flat, position, fill);
  memory.fill(flat + (position >> 3) + 1, fill, padding);
  return position;
}

/** Reads `length` bytes down from `last`, whose value is ORed with `lastBits`. Zeros follow up to `flatBytes`. */
export function unstuffBackwards(last: usize, length: i32, lastBits: u32, flat: usize, flatBytes: usize): void {
  let position: u32 = 0;
  let previous: u32 = 0xff;
  store<u8>(flat, 0);
  for (let left = length; left > 0 && position < <u32>flatBytes * 8;) {
    const bytes = left >= 8 && !lastBits ? bswap<u64>(load<u64>(last - 7)) & SEVEN_BYTES : SEVEN_BYTES;
    if (!(sevenOnes(bytes) & (((bytes << 8) | previous) & HIGH_BITS))) {
      append(flat, position, bytes);
      position += 56;
      previous = <u32>(bytes >> 48);
      last -= 7;
      left -= 7;
    } else {
      const byte = <u32>load<u8>(last--) | lastBits;
      const stuffed = <u32>(previous > 0x8f) & <u32>((byte & 0x7f) == 0x7f);
      append(flat, position, byte & (0xff >> stuffed));
      position += 8 - stuffed;
      previous = byte;
      lastBits = 0;
      left--;
    }
  }
  const used = <usize>(position >> 3) + 1;
  if (used < flatBytes) memory.fill(flat + used, 0, flatBytes - used);
}

/** Writes `count` bits, which ones follow, and returns the end. A last 0xFF is left for the decoder to supply. */
export function stuffForwards(flat: usize, count: u32, data: usize): usize {
  let stuffed: u32 = 0;
  for (let position: u32 = 0; position < count;) {
    const bytes = bitsAt(flat, position);
    if (!stuffed && position + 56 <= count && !(sevenOnes(bytes) & bytes)) {
      store<u64>(data, bytes);
      position += 56;
      data += 7;
    } else {
      const byte = <u32>bytes & (0xff >> stuffed);
      store<u8>(data++, byte);
      position += 8 - stuffed;
      stuffed = <u32>(byte == 0xff);
    }
  }
  return data - stuffed;
}

/** The unused high bits of the last byte that `stuffBackwards` wrote. */
export let spareBits: i32 = 0;

/** Writes `count` bits, which zeros follow, downwards from below `end`. Returns the address of the last byte written. */
export function stuffBackwards(flat: usize, count: u32, end: usize): usize {
  let previous: u32 = 0xff;
  let position: u32 = 0;
  while (position < count) {
    const bytes = bitsAt(flat, position);
    if (position + 56 <= count && !sevenOnes(bytes)) {
      store<u64>(end - 8, bswap<u64>(bytes));
      position += 56;
      previous = <u32>(bytes >> 48) & 0xff;
      end -= 7;
    } else {
      const stuffed = <u32>(previous > 0x8f) & <u32>((bytes & 0x7f) == 0x7f);
      previous = <u32>bytes & (0xff >> stuffed);
      store<u8>(--end, previous);
      position += 8 - stuffed;
    }
  }
  spareBits = position - count;
  return end;
}
