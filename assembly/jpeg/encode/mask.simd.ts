// The same mask. Coefficients saturate to bytes, two columns a vector, and swizzles gather each quarter of the zigzag
// sequence from the columns that it crosses. An index of -1 gives zero.

/** @inline */
function twoColumns(at: usize): v128 {
  return i8x16.narrow_i16x8_s(v128.load(at), v128.load(at, 16));
}

/** @inline */
function flagsOf(bytes: v128, least: i32): u64 {
  return <u64>(<u32>i8x16.bitmask(i8x16.add_sat_u(i8x16.abs(bytes), i8x16.splat(<i8>(128 - least)))));
}

/** @inline */
export function significantMask(block: usize, least: i32): u64 {
  const u01 = twoColumns(block);
  const u23 = twoColumns(block + 32);
  const u45 = twoColumns(block + 64);
  const u67 = twoColumns(block + 96);
  let bytes = i8x16.swizzle(u01, i8x16(0, 8, 1, 2, 9, -1, -1, -1, 10, 3, 4, 11, -1, -1, -1, -1));
  bytes = v128.or(bytes, i8x16.swizzle(u23, i8x16(-1, -1, -1, -1, -1, 0, 8, 1, -1, -1, -1, -1, 2, 9, -1, -1)));
  bytes = v128.or(bytes, i8x16.swizzle(u45, i8x16(-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 0, 8)));
  let mask = flagsOf(bytes, least);
  bytes = i8x16.swizzle(u01, i8x16(-1, -1, -1, 12, 5, 6, 13, -1, -1, -1, -1, -1, -1, -1, -1, -1));
  bytes = v128.or(bytes, i8x16.swizzle(u23, i8x16(-1, 10, 3, -1, -1, -1, -1, 4, 11, -1, -1, -1, -1, -1, -1, -1)));
  bytes = v128.or(bytes, i8x16.swizzle(u45, i8x16(1, -1, -1, -1, -1, -1, -1, -1, -1, 2, 9, -1, -1, -1, 10, 3)));
  bytes = v128.or(bytes, i8x16.swizzle(u67, i8x16(-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 0, 8, 1, -1, -1)));
  mask |= flagsOf(bytes, least) << 16;
  bytes = i8x16.swizzle(u01, i8x16(-1, -1, 14, 7, 15, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1));
  bytes = v128.or(bytes, i8x16.swizzle(u23, i8x16(12, 5, -1, -1, -1, 6, 13, -1, -1, -1, -1, -1, -1, -1, -1, 14)));
  bytes = v128.or(bytes, i8x16.swizzle(u45, i8x16(-1, -1, -1, -1, -1, -1, -1, 4, 11, -1, -1, -1, -1, 12, 5, -1)));
  bytes = v128.or(bytes, i8x16.swizzle(u67, i8x16(-1, -1, -1, -1, -1, -1, -1, -1, -1, 2, 9, 10, 3, -1, -1, -1)));
  mask |= flagsOf(bytes, least) << 32;
  bytes = i8x16.swizzle(u23, i8x16(7, 15, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1));
  bytes = v128.or(bytes, i8x16.swizzle(u45, i8x16(-1, -1, 6, 13, -1, -1, -1, -1, 14, 7, 15, -1, -1, -1, -1, -1)));
  bytes = v128.or(bytes, i8x16.swizzle(u67, i8x16(-1, -1, -1, -1, 4, 11, 12, 5, -1, -1, -1, 6, 13, 14, 7, 15)));
  mask |= flagsOf(bytes, least) << 48;
  return mask;
}

/** Two magnitudes fit a lane without its sign. @inline */
function twoColumnSums(at: usize): v128 {
  return i32x4.extadd_pairwise_i16x8_u(i16x8.add(i16x8.abs(v128.load(at)), i16x8.abs(v128.load(at, 16))));
}

/** @inline */
export function activityOf(block: usize): i32 {
  const left = i32x4.add(twoColumnSums(block), twoColumnSums(block + 32));
  const sums = i32x4.add(left, i32x4.add(twoColumnSums(block + 64), twoColumnSums(block + 96)));
  const pairs = i32x4.add(sums, v128.shuffle<u32>(sums, sums, 2, 3, 0, 1));
  return i32x4.extract_lane(pairs, 0) + i32x4.extract_lane(pairs, 1) - abs(<i32>load<i16>(block));
}
