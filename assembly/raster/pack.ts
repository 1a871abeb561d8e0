// The ways in which simple formats store a row: packed bits, big-endian words, palettes, colour keys and bit fields.
import { loadSample, peakOf, storeSample } from "../pixels/sample";

/** Samples of 1, 2 or 4 bits, the first on top, to a byte each. */
export function unpackBits(target: usize, source: usize, count: i32, depth: i32): void {
  for (let index = 0; index < count; index++) {
    const bit = <usize>index * <usize>depth;
    store<u8>(
      target + <usize>index,
      (<i32>load<u8>(source + (bit >> 3)) >> (8 - depth - <i32>(bit & 7))) & peakOf(depth),
    );
  }
}

export function packBits(target: usize, source: usize, count: i32, depth: i32): void {
  for (let index = 0; index < count; index++) {
    const bit = <usize>index * <usize>depth;
    const before = (bit & 7) == 0 ? 0 : <i32>load<u8>(target + (bit >> 3));
    store<u8>(target + (bit >> 3), before | ((<i32>load<u8>(source + <usize>index)) << (8 - depth - <i32>(bit & 7))));
  }
}

/** Big-endian 16-bit samples to little-endian ones, or back. `target` may be `source`. */
export function swapBytes(target: usize, source: usize, count: i32): void {
  for (let at: usize = 0; at < <usize>count * 2; at += 2) store<u16>(target + at, bswap<u16>(load<u16>(source + at)));
}

/** `palette` has 256 entries of 4 bytes, of which the first `channels` count. It may write 3 bytes past the row. */
export function applyPalette(target: usize, indices: usize, count: i32, palette: usize, channels: usize): void {
  for (const end = indices + <usize>count; indices < end; indices++, target += channels) {
    store<u32>(target, load<u32>(palette + <usize>load<u8>(indices) * 4));
  }
}

/** Adds an alpha channel that is clear where a pixel equals `key`, which is `colors` u16 samples. */
export function applyColorKey(target: usize, source: usize, count: i32, colors: i32, depth: i32, key: usize): void {
  for (let x = 0; x < count; x++) {
    let matches = true;
    for (let color = 0; color < colors; color++) {
      const sample = loadSample(source, x * colors + color, depth);
      storeSample(target, x * (colors + 1) + color, depth, sample);
      matches = matches && sample == loadSample(key, color, 16);
    }
    storeSample(target, x * (colors + 1) + colors, depth, matches ? 0 : peakOf(depth));
  }
}

/** Copies `count` pixels of `bytes` each to places `step` bytes apart. */
export function scatterPixels(target: usize, step: usize, source: usize, count: i32, bytes: usize): void {
  for (let x = 0; x < count; x++, target += step, source += bytes) {
    for (let at: usize = 0; at < bytes; at++) store<u8>(target + at, load<u8>(source + at));
  }
}

/** One 8-bit channel from the bits `mask` of little-endian pixels of `pixelBytes`. It may read 2 bytes past the row. */
export function extractField(
  target: usize,
  channels: usize,
  source: usize,
  pixelBytes: usize,
  count: i32,
  mask: u32,
): void {
  const shift = ctz(mask) & 31;
  const scale = mask == 0 ? 0 : 255.0 / <f64>(mask >> shift);
  for (let x = 0; x < count; x++, target += channels, source += pixelBytes) {
    const field = (load<u32>(source) & mask) >> shift;
    store<u8>(target, scale == 1 ? field : <u32>(<f64>field * scale + 0.5));
  }
}

/** Scales samples from 0 to `peak` to the full range of `depth`, in place. Larger ones count as `peak`. */
export function rescaleSamples(row: usize, count: i32, peak: u32, depth: i32): void {
  for (let index = 0; index < count; index++) {
    storeSample(
      row,
      index,
      depth,
      (min(<u32>loadSample(row, index, depth), peak) * <u32>peakOf(depth) + peak / 2) / peak,
    );
  }
}

/** Replaces each byte with its entry in a table of 256. */
export function translateBytes(bytes: usize, count: i32, table: usize): void {
  for (const end = bytes + <usize>count; bytes < end; bytes++)
    store<u8>(bytes, load<u8>(table + <usize>load<u8>(bytes)));
}
