// The checksum of zlib.

const ADLER_MODULUS: u32 = 65521;
/** The most bytes whose sums fit 32 bits. */
const ADLER_RUN: usize = 5552;

/** Continues the Adler-32 `before`, which starts as 1. */
export function adler32(before: u32, bytes: usize, count: i32): u32 {
  let sum = before & 0xffff;
  let sumOfSums = before >> 16;
  for (const end = bytes + <usize>count; bytes < end; sum %= ADLER_MODULUS, sumOfSums %= ADLER_MODULUS) {
    const runEnd = min(end, bytes + ADLER_RUN);
    for (; bytes + 8 <= runEnd; bytes += 8) {
      // A multiplication sums four 16-bit lanes into its top one, each with its own weight.
      const even = load<u64>(bytes) & 0x00ff00ff00ff00ff;
      const odd = (load<u64>(bytes) >> 8) & 0x00ff00ff00ff00ff;
      sumOfSums += 8 * sum + <u32>((even * 0x0008000600040002 + odd * 0x0007000500030001) >> 48);
      sum += <u32>(((even + odd) * 0x0001000100010001) >> 48);
    }
    for (; bytes < runEnd; bytes++) {
      sum += <u32>load<u8>(bytes);
      sumOfSums += sum;
    }
  }
  return (sumOfSums << 16) | sum;
}
