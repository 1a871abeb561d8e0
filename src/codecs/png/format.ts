// What the reader and the writer of PNG share.
import type { Channels } from "../../types.ts";

export const LABEL = "PNG";
export const SIGNATURE = "\x89PNG\r\n\x1a\n";
export const XMP_KEYWORD = "XML:com.adobe.xmp";
/** The zero bytes that the filter kernels need before each row. */
export const ROW_MARGIN = 16;
export const FILTER_COUNT = 5;
/** Each fcTL and fdAT chunk starts with its number. */
export const SEQUENCE_BYTES = 4;
/** An fcTL chunk's fields. */
export const CONTROL = {
  width: 4,
  height: 8,
  x: 12,
  y: 16,
  delay: 20,
  ticksPerSecond: 22,
  disposal: 24,
  blend: 25,
  bytes: 26,
};
export const PALETTE_TYPE = 3;

export const COLOR_TYPES: Record<number, { samples: Channels; depths: number[] }> = {
  0: { samples: 1, depths: [1, 2, 4, 8, 16] },
  2: { samples: 3, depths: [8, 16] },
  [PALETTE_TYPE]: { samples: 1, depths: [1, 2, 4, 8] },
  4: { samples: 2, depths: [8, 16] },
  6: { samples: 4, depths: [8, 16] },
};

/** The stored bytes of `width` pixels. */
export function packedBytes(width: number, samples: number, depth: number): number {
  return Math.ceil((width * samples * depth) / 8);
}
