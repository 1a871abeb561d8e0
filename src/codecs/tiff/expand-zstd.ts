// Zstandard, by fzstd. It makes a window of the size that a frame names and shifts it after every block, so that size is
// first cut to the strip's own, which no match can reach beyond.
import { Decompress } from "fzstd";
import { dataView } from "../../core/bytes.ts";
import type { Expander } from "./expand.ts";
import { type Layout, storedRowBytes } from "./layout.ts";

const MAGIC = 0xfd2fb528;
const DESCRIPTOR_AT = 4;
const SINGLE_SEGMENT = 0x20;
const MIN_WINDOW_BITS = 10;
const MAX_BLOCK_BYTES = 128 * 1024;
const BLOCK_HEADER_BYTES = 3;
const REPEATED_BYTE = 1;

const windowBits = (layout: Layout): number =>
  Math.max(MIN_WINDOW_BITS, Math.ceil(Math.log2(storedRowBytes(layout) * layout.segment.height)));

/** A frame's header with neither a size nor a checksum, and where its blocks start. Nothing if `bytes` are no frame. */
function plainHeader(bytes: Uint8Array, bits: number): { header: Uint8Array; start: number } | undefined {
  if (bytes.length < DESCRIPTOR_AT + 2 || dataView(bytes).getUint32(0, true) !== MAGIC) return undefined;
  const descriptor = bytes[DESCRIPTOR_AT];
  const isSingle = (descriptor & SINGLE_SEGMENT) !== 0;
  const sizeBytes = descriptor >> 6 ? 1 << (descriptor >> 6) : Number(isSingle);
  const most = (bits - MIN_WINDOW_BITS) << 3;
  return {
    header: Uint8Array.of(
      ...bytes.subarray(0, DESCRIPTOR_AT),
      0,
      isSingle ? most : Math.min(most, bytes[DESCRIPTOR_AT + 1]),
    ),
    start: DESCRIPTOR_AT + 1 + Number(!isSingle) + [0, 1, 2, 4][descriptor & 3] + sizeBytes,
  };
}

export const zstd: Expander = {
  pace: 40,
  need: (layout, longest) => ({ held: longest + 2 ** windowBits(layout) + 4 * MAX_BLOCK_BYTES }),
  open: async (layout) =>
    async function* (segment) {
      const bytes = await segment.whole();
      const frame = plainHeader(bytes, windowBits(layout));
      if (!frame) return;
      const blocks: Uint8Array[] = [];
      const stream = new Decompress((block) => blocks.push(block));
      stream.push(frame.header);
      // A block at a time, since a few bytes can stand for a whole block.
      for (let at = frame.start, isLast = false; !isLast && at + BLOCK_HEADER_BYTES <= bytes.length;) {
        const fields = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16);
        if (fields >> 3 > MAX_BLOCK_BYTES) return;
        const end = at + BLOCK_HEADER_BYTES + (((fields >> 1) & 3) === REPEATED_BYTE ? 1 : fields >> 3);
        isLast = (fields & 1) === 1;
        try {
          stream.push(bytes.subarray(at, end), isLast);
        } catch {
          return; // The rows that are missing are reported.
        }
        yield* blocks.splice(0);
        at = end;
      }
    },
};
