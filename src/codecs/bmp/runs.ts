import type { Bmp } from "./header.ts";

const ESCAPE = { endOfRow: 0, endOfPicture: 1, jump: 2 };

/** Expands RLE4 or RLE8 to an index a byte, rows in stored order. Skipped pixels stay 0. Returns false if the data ends early. */
export function expandRuns(indices: Uint8Array, data: Uint8Array, { width, height, bits }: Bmp): boolean {
  const indexIn = (byte: number, position: number): number =>
    bits === 8 ? byte : position % 2 ? byte & 15 : byte >> 4;
  let [x, y] = [0, 0];
  for (let at = 0; y < height;) {
    if (at + 2 > data.length) return y === height - 1 && x >= width;
    const [count, value] = [data[at++], data[at++]];
    if (count > 0) {
      for (let step = 0; step < count && x < width; step++) indices[y * width + x++] = indexIn(value, step);
    } else if (value === ESCAPE.endOfRow) {
      [x, y] = [0, y + 1];
    } else if (value === ESCAPE.endOfPicture) {
      break;
    } else {
      // Literal indices are padded to an even number of bytes.
      const length = value === ESCAPE.jump ? 2 : 2 * Math.ceil((value * bits) / 16);
      if (at + length > data.length) return false;
      if (value === ESCAPE.jump) [x, y] = [x + data[at], y + data[at + 1]];
      else
        for (let step = 0; step < value && x < width; step++)
          indices[y * width + x++] = indexIn(data[at + ((step * bits) >> 3)], step);
      at += length;
    }
  }
  return true;
}
