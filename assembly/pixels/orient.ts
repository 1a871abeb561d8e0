// Turns and mirrors, as one strided copy.

/** Columns copied together, so that a transposing copy uses each cache line of the source many times. */
const TILE_WIDTH = 32;

/** Target pixel (x, y) comes from `source + x * stepX + y * stepY`; the steps may be negative. @record */
@unmanaged
export class Walk {
  pixelBytes: i32;
  stepX: i32;
  stepY: i32;
}

/** Target rows have no padding. Pixels have at most 8 bytes, and 7 bytes past a source pixel may be read. */
export function copyTurned(target: usize, source: usize, width: i32, rows: i32, walk: Walk): void {
  const pixelBytes = walk.pixelBytes;
  const stepX = walk.stepX;
  const stepY = walk.stepY;
  for (let left = 0; left < width; left += TILE_WIDTH) {
    const right = min(width, left + TILE_WIDTH);
    for (let y = 0; y < rows; y++) {
      let from = source + <usize>(left * stepX + y * stepY);
      let to = target + <usize>((y * width + left) * pixelBytes);
      const rowEnd = target + <usize>((y + 1) * width * pixelBytes);
      for (let x = left; x < right; x++, from += <usize>stepX, to += <usize>pixelBytes) {
        // A whole word is faster, wherever its spare bytes are overwritten later.
        if (to + sizeof<u64>() <= rowEnd) store<u64>(to, load<u64>(from));
        else memory.copy(to, from, pixelBytes);
      }
    }
  }
}
