// Dequantises and inverts a row of blocks (T.81 A.3.3), as two matrix products in fixed point.
// With `size` below 8 a block holds only its size x size lowest frequencies, and gives that many samples: the picture
// shrunk by an ideal low-pass filter. Products wrap to i16, and for 8-bit files the first pass saturates to i16, as
// vector lanes do; only damaged files reach either.
import { storeSample } from "../../pixels/sample";
import { BASIS_BITS, basis, descale } from "../basis";

/** Fraction bits kept between the passes. 12-bit samples have room for one fewer. */
export const PASS_BITS = 2;
/** The two passes together have a gain of 8. */
export const GAIN_BITS = 3;

const MATRIX = memory.data(64 * sizeof<i32>());
const HALFWAY = memory.data(64 * sizeof<i32>());

/** What the blocks of one component share. @record */
@unmanaged
export class Inversion {
  /** Laid out like a block. */
  quantTable: usize;
  size: i32;
  depth: i32;
}

/** Block n gives the samples from column n * size on. */
export function inverseBlocks(target: usize, stride: usize, blocks: usize, count: i32, inversion: Inversion): void {
  const quantTable = inversion.quantTable;
  const size = inversion.size;
  const depth = inversion.depth;
  const passBits = depth > 8 ? PASS_BITS - 1 : PASS_BITS;
  const peak = (1 << depth) - 1;
  for (let index = 0; index < size * size; index++)
    store<i32>(MATRIX + index * 4, basis(index / size, index % size, size));

  for (let block = 0; block < count; block++, blocks += <usize>(size * size * 2)) {
    for (let x = 0; x < size; x++) {
      for (let v = 0; v < size; v++) {
        let sum = 0;
        for (let u = 0; u < size; u++) {
          const slot = <usize>(u * size + v) * 2;
          sum +=
            <i32>(<i16>(load<i16>(blocks + slot) * load<i16>(quantTable + slot))) *
            load<i32>(MATRIX + (x * size + u) * 4);
        }
        const value = descale(sum, BASIS_BITS - passBits);
        store<i32>(HALFWAY + (x * size + v) * 4, depth > 8 ? value : min(max(value, -32768), 32767));
      }
    }
    for (let y = 0; y < size; y++) {
      for (let x = 0; x < size; x++) {
        let sum = 0;
        for (let v = 0; v < size; v++)
          sum += load<i32>(HALFWAY + (x * size + v) * 4) * load<i32>(MATRIX + (y * size + v) * 4);
        const sample = descale(sum, BASIS_BITS + passBits + GAIN_BITS) + (1 << (depth - 1));
        storeSample(target + <usize>y * stride, block * size + x, depth, min(max(sample, 0), peak));
      }
    }
  }
}
