// Brings TIFF's kinds of sample to one byte each up to 8 bits, and two above.
import { loadSample, storeSample } from "../pixels/sample";

/** Samples of 1 to 16 bits, packed highest bit first. It may read 3 bytes past the source. */
export function unpackSamples(target: usize, source: usize, count: i32, depth: i32): void {
  let bit: u64 = 0;
  for (let index = 0; index < count; index++, bit += <u64>depth) {
    const word = bswap<u32>(load<u32>(source + <usize>(bit >> 3)));
    storeSample(target, index, depth, <i32>((word << (<u32>(bit & 7))) >> (32 - depth)));
  }
}

/** IEEE half precision. Infinities and NaN come out above 1. @inline */
function fromHalf(bits: u32): f32 {
  const REBIAS: f32 = 5.192296858534828e33; // 2^112
  return reinterpret<f32>(((bits & 0x8000) << 16) | ((bits & 0x7fff) << 13)) * REBIAS;
}

/**
 * Little-endian floats from 0 to 1, of 2, 4 or 8 bytes, or the top of 4-byte integers, to 16 bits. `target` may be `source`.
 * Returns whether a float lay outside that range.
 */
export function narrowSamples(target: usize, source: usize, count: i32, sampleBytes: i32, isFloat: bool): bool {
  let wasClipped = false;
  for (let index = 0; index < count; index++, source += sampleBytes) {
    if (!isFloat) {
      storeSample(target, index, 16, load<u16>(source, 2));
      continue;
    }
    const level =
      sampleBytes == 2 ? fromHalf(load<u16>(source)) : sampleBytes == 4 ? load<f32>(source) : <f32>load<f64>(source);
    if (!(level >= 0 && level <= 1)) wasClipped = true;
    storeSample(target, index, 16, level > 0 ? <i32>(min<f32>(level, 1) * 65535 + 0.5) : 0);
  }
  return wasClipped;
}

/** Flips the bits of `mask` in every `step`th sample: all of them to invert it, the highest to move a signed one up. */
export function flipSamples(row: usize, count: i32, step: i32, depth: i32, mask: i32): void {
  for (let index = 0; index < count * step; index += step)
    storeSample(row, index, depth, loadSample(row, index, depth) ^ mask);
}

/** A row of units, each of `across` by `down` luma samples and then Cb and Cr, all of 8 bits (section 21). @record */
@unmanaged
export class YcbcrUnits {
  across: i32;
  down: i32;
  /** Red's and blue's shares of luma. */
  redShare: f32;
  blueShare: f32;
  /** The stored values of no light and of no colour, and what a step from there is worth. */
  lumaZero: f32;
  lumaGain: f32;
  chromaZero: f32;
  chromaGain: f32;
}

/** @inline */
function storeLevel(target: usize, level: f32): void {
  store<u8>(target, level > 0 ? <i32>(min<f32>(level, 255) + 0.5) : 0);
}

/** Writes `count` RGB pixels of row `y` of the units. */
export function ycbcrToRgb(target: usize, source: usize, count: i32, y: i32, units: YcbcrUnits): void {
  const lumas = units.across * units.down;
  const greenShare = <f32>1 - units.redShare - units.blueShare;
  for (let x = 0; x < count; x++, target += 3) {
    const unit = source + <usize>((x / units.across) * (lumas + 2));
    const luma =
      (<f32>load<u8>(unit + <usize>(y * units.across + (x % units.across))) - units.lumaZero) * units.lumaGain;
    const blue =
      luma + (<f32>load<u8>(unit + <usize>lumas) - units.chromaZero) * units.chromaGain * (2 - 2 * units.blueShare);
    const red =
      luma + (<f32>load<u8>(unit + <usize>lumas, 1) - units.chromaZero) * units.chromaGain * (2 - 2 * units.redShare);
    storeLevel(target, red);
    storeLevel(target + 1, (luma - units.redShare * red - units.blueShare * blue) / greenShare);
    storeLevel(target + 2, blue);
  }
}
