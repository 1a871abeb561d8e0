// The loop of samples.simd.ts for small magnitudes, as most are in pictures of 8 bits: two quads in eight 16-bit lanes.

/** A lane has 16 bits, of which up to 7 come before the sample's. */
const MAX_BOUND: u32 = 9;
/** With this much for a bound and its plane, twice the magnitude plus its half still fits a lane. */
const MAX_SHIFTED_BITS: u32 = 15;
/** Of a list's entry, all but the quad's own 16 bits. */
const PLACE: u32 = 0xffff0000;

// biome-ignore format: a vector to a line
const VECTORS = memory.data<u16>([
  0x10, 0x20, 0x40, 0x80, 0x10, 0x20, 0x40, 0x80, // Each sample's bit of rho.
  0x0100, 0x0100, 0x0100, 0x0100, 0x0504, 0x0504, 0x0504, 0x0504, // Copies each entry's quad to its lanes.
  0xff02, 0xff02, 0xff02, 0xff02, 0xff06, 0xff06, 0xff06, 0xff06, // Likewise the byte with its bound.
  0xffff, 0xffff, 0xffff, 0xffff, 0x0706, 0x0706, 0x0706, 0x0706, // Copies lane 3 to the second quad's.
  0x0201, 0x0804, 0x2010, 0x8040, 0, 0, 0, 0, // 2^n, as bytes.
  0x8000, 0x2040, 0x0810, 0x0204, 1, 0, 0, 0, // 2^(8 - n), and 0 for 0.
  1, 0x07, 0x7f, 0x0101, 0x0100, 0x0800, 0, 0,
], 16);

/** The largest bound that `readPairs` takes. @inline */
export function mostForPairs(plane: i32): i32 {
  return min<i32>(MAX_BOUND, MAX_SHIFTED_BITS - plane);
}

/** All ones in the lanes whose bit is set. @inline */
function isSet(lanes: v128, bits: v128): v128 {
  return i16x8.eq(v128.and(lanes, bits), bits);
}

/** The offset in a row of the quad that a list's `entry` names. @inline */
export function columnOf(entry: usize): usize {
  return (<usize>(load<u32>(entry) >> 23)) << 3;
}

/** Stores a quad whose samples run down first. @inline */
export function storeQuad(upper: usize, stride: usize, samples: v128): void {
  const rows = v128.shuffle<i32>(samples, samples, 0, 2, 1, 3);
  v128.store64_lane(upper, rows, 0);
  v128.store64_lane(upper + stride, rows, 1);
}

/** Reads the samples of the quads from `list` to `end`, which has room for one more. Returns the stream's new position. */
export function readPairs(
  list: usize,
  end: usize,
  above: usize,
  flat: usize,
  position: u32,
  target: usize,
  stride: usize,
  plane: i32,
): u32 {
  // A last quad with no partner gets an empty one in its own place, which is stored first.
  store<u32>(end, load<u32>(end - 4) & PLACE);
  const sampleBits = v128.load(VECTORS);
  const spreadQuads = v128.load(VECTORS, 16);
  const spreadBounds = v128.load(VECTORS, 32);
  const spreadCarry = v128.load(VECTORS, 48);
  const powers = v128.load(VECTORS, 64);
  const reversedPowers = v128.load(VECTORS, 80);
  const one = v128.load16_splat(VECTORS, 96);
  const seven = v128.load16_splat(VECTORS, 98);
  const boundBits = v128.load16_splat(VECTORS, 100);
  const bothBytes = v128.load16_splat(VECTORS, 102);
  const byteNumbers = v128.load16_splat(VECTORS, 104);
  const byteBits = v128.load16_splat(VECTORS, 106);
  do {
    const entries = v128.load64_zero(list);
    const flags = i8x16.swizzle(entries, spreadQuads);
    const bounds = v128.and(i8x16.swizzle(entries, spreadBounds), boundBits);
    const present = isSet(flags, sampleBits);
    const counts = v128.and(i16x8.add(bounds, isSet(i16x8.shr_u(flags, 8), sampleBits)), present);
    const twos = i16x8.add(counts, i64x2.shl(counts, 16));
    const fours = i16x8.add(twos, i64x2.shl(twos, 32));
    const ends = i16x8.add(fours, i8x16.swizzle(fours, spreadCarry));
    const starts = i16x8.add(i16x8.sub(ends, counts), i16x8.splat(<i16>(position & 7)));
    const picks = i16x8.add(i16x8.mul(i16x8.shr_u(starts, 3), bothBytes), byteNumbers);
    const bytes = i8x16.swizzle(v128.load(flat + (position >> 3)), picks);
    position += i16x8.extract_lane_u(ends, 7);
    const factors = i8x16.swizzle(reversedPowers, i16x8.add(v128.and(starts, seven), one));
    const bits = i16x8.shr_u(i16x8.mul(bytes, factors), 7);
    const top = i8x16.swizzle(powers, i8x16.sub(i16x8.mul(counts, bothBytes), byteBits));
    const value = v128.or(v128.and(bits, i16x8.sub(top, one)), v128.and(top, isSet(i16x8.shr_u(flags, 4), sampleBits)));

    const odd = v128.and(v128.or(value, one), present);
    const magnitudes = i16x8.shl(i16x8.sub(i16x8.sub(odd, present), present), plane);
    const signs = i16x8.shl(value, 15);
    const bottoms = i32x4.shr_u(odd, 16);
    const second = columnOf(list + 4);
    storeQuad(target + second, stride, v128.shuffle<i16>(magnitudes, signs, 4, 12, 5, 13, 6, 14, 7, 15));
    v128.store64_lane(above + second, bottoms, 1);
    const first = columnOf(list);
    storeQuad(target + first, stride, v128.shuffle<i16>(magnitudes, signs, 0, 8, 1, 9, 2, 10, 3, 11));
    v128.store64_lane(above + first, bottoms, 0);
    list += 8;
  } while (list < end);
  return position;
}
