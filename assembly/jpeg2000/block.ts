// What the two block coders share: the scratch memory of one code-block, whose sides are at most 1024 and whose area is
// at most 4096. Its samples lie in rows of `strideOf(width)` bytes, with zeros up to the next whole stripe of four rows.

/** Decoders leave the sign in bit 31, and below it twice the magnitude plus half of its lowest known bit-plane. */
export const SIGN_BIT: u32 = 0x80000000;

// Offsets into the scratch memory.
export const SAMPLES: usize = 0;
/** The coder's own state. */
export const STATE: usize = 36 * 1024;
/** Bit streams without their stuffing, or symbols on their way to the arithmetic coder. */
export const STREAMS: usize = 60 * 1024;
const SCRATCH_BYTES = 112 * 1024;

export function scratchBytes(): i32 {
  return SCRATCH_BYTES;
}

/** @inline */
export function strideOf(width: i32): usize {
  return (<usize>((width + 7) & ~7)) << 2;
}

/** @inline */
export function clearSamples(scratch: usize, width: i32, height: i32): void {
  memory.fill(scratch + SAMPLES, 0, strideOf(width) * <usize>((height + 3) & ~3));
}

/** An HT code-block as the GPU takes it. `origin` and `stride` place its samples, and `start` its bytes. @record */
@unmanaged
export class PlacedBlock {
  origin: u32;
  stride: u32;
  width: u32;
  height: u32;
  start: u32;
  cleanupBytes: u32;
  /** The bit-plane that the cleanup ends at. */
  plane: u32;
  refinementBytes: u32;
  refinementPasses: u32;
  isCausal: u32;
  /** 0 is reversible. */
  step: f32;
}

// The code-block style of COD and COC.
export const BYPASS = 0x01;
export const RESET = 0x02;
export const CAUSAL = 0x08;
export const SEGMENTATION_SYMBOLS = 0x20;
export const HIGH_THROUGHPUT = 0x40;
