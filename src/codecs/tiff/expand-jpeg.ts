// JPEG strips and tiles (TIFF technical note 2). Each becomes a whole JPEG file, which the JPEG codec reads.
import { footprint, move } from "../../backends/wasm/heap.ts";
import { concat, latin1 } from "../../core/bytes.ts";
import type { OpenInner } from "../../core/codec.ts";
import { eachStrip, rowBytes } from "../../core/rows.ts";
import { corrupt } from "../../errors.ts";
import { memoryBytes } from "../../memory/need.ts";
import { LABEL, TAG } from "./directory.ts";
import type { Expander } from "./expand.ts";
import { type Layout, storedRowBytes } from "./layout.ts";

const MARKER_BYTES = 2;
const MAX_TABLE_BYTES = 65536;
/** The decoder's tables and its window on the file, and what it takes for a byte of a row, which is 16 rows of blocks. */
const DECODER_BYTES = { fixed: 512 * 1024, row: 96 };

/** The start of a file, with Adobe's segment to say whether its components are YCbCr. */
const startOf = ({ photometric }: Layout): Uint8Array =>
  latin1(`\xff\xd8\xff\xee\0\x0eAdobe\0\x64\0\0\0\0${photometric === "ycbcr" ? "\x01" : "\0"}`);

const decoderBytes = (layout: Layout): number => DECODER_BYTES.fixed + DECODER_BYTES.row * storedRowBytes(layout);
const segmentBytes = (layout: Layout): number => storedRowBytes(layout) * layout.segment.height;

export const jpeg = (openInner: OpenInner): Expander => ({
  pace: 6,
  need: (layout, longest) => ({
    heap: footprint(segmentBytes(layout)) + decoderBytes(layout),
    held: 2 * longest + MAX_TABLE_BYTES,
  }),

  async open(layout, job) {
    const { segment: size, samples, planes } = layout;
    const tables = (await layout.directory.bytes(TAG.jpegTables, MAX_TABLE_BYTES))?.subarray(
      MARKER_BYTES,
      -MARKER_BYTES,
    );
    const [address, stride] = [job.arena.alloc(segmentBytes(layout)), storedRowBytes(layout)];
    return async function* (segment) {
      const file = concat([
        startOf(layout),
        ...(tables ? [tables] : []),
        (await segment.whole()).subarray(MARKER_BYTES),
      ]);
      const height = await job.arena.briefly(async () => {
        const reader = await openInner(file, "segment");
        const { width, height, channels, depth } = reader.header;
        if (width > size.width || channels !== samples / planes || depth !== 8)
          throw corrupt(LABEL, `a JPEG inside it is ${width} x ${height} with ${channels} channels of ${depth} bits`);
        const request = { scale: 1, partial: segment.partial, raw: true };
        // A progressive one is held whole, which its directory does not tell.
        const excess = Math.max(0, memoryBytes(reader.need(request)) - decoderBytes(layout));
        await job.account.allowFor(excess);
        const rows = await reader.rows(request);
        const kept = Math.min(height, size.height);
        await eachStrip({ ...rows, height: kept }, (strip, top) => {
          for (let y = 0; y < Math.min(strip.rows, kept - top); y++)
            move(address + (top + y) * stride, strip.address + y * strip.stride, rowBytes(rows));
        });
        return kept;
      });
      yield { address, length: height * stride };
    };
  },
});
