// Undoes each compression. An expander works on one strip or tile at a time, and gives its bytes in pieces.
import { LZW_BYTES, LZW_SPARE_BYTES, Lzw } from "#kernels/tiff";
import { footprints, view } from "../../backends/wasm/heap.ts";
import { concat } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import { unsupported } from "../../errors.ts";
import { Inflater, type Span } from "../../io/zlib.ts";
import type { Need } from "../../memory/need.ts";
import { LABEL, TAG } from "./directory.ts";
import { FaxDecoder, type FaxKind } from "./fax.ts";
import { type Layout, storedRowBytes } from "./layout.ts";
import { PIECE_BYTES, type Segment } from "./segment.ts";

/** Bytes in JavaScript memory, or on the heap, where a view would not outlast a wait. */
export type Piece = Uint8Array | Span;

/** Each piece lasts until the next is asked for. They end early where the data is cut short or damaged. */
export type Expand = (segment: Segment) => AsyncIterator<Piece>;

export interface Expander {
  /** `longest` is the most bytes that a segment has in the file. */
  need(layout: Layout, longest: number): Need;
  open(layout: Layout, job: Job): Promise<Expand>;
  /** Nanoseconds for a byte of its result. */
  pace: number;
}

const T4_MIXED = 1;
const MAX_PACKED_RUN = 128;

export const none: Expander = {
  pace: 0,
  need: () => ({}),
  open: async () => (segment) => segment.pieces(),
};

export const packBits: Expander = {
  pace: 10,
  need: () => ({ held: 2 * PIECE_BYTES + MAX_PACKED_RUN }),
  async open() {
    const output = new Uint8Array(PIECE_BYTES + MAX_PACKED_RUN);
    return async function* (segment) {
      let left: Uint8Array = new Uint8Array(0);
      for await (const piece of segment.pieces()) {
        const bytes = left.length > 0 ? concat([left, piece]) : piece;
        let [at, filled] = [0, 0];
        while (at < bytes.length) {
          // A count n below 128 is followed by n + 1 bytes, and one above by a byte to repeat 257 - n times.
          const count = bytes[at];
          const end = at + (count < 128 ? count + 2 : count > 128 ? 2 : 1);
          if (end > bytes.length) break;
          if (count < 128) output.set(bytes.subarray(at + 1, end), filled);
          else output.fill(bytes[at + 1], filled, filled + 257 - count);
          filled += count < 128 ? count + 1 : count > 128 ? 257 - count : 0;
          at = end;
          if (filled < PIECE_BYTES) continue;
          yield output.subarray(0, filled);
          filled = 0;
        }
        yield output.subarray(0, filled);
        left = bytes.slice(at);
      }
    };
  },
};

const LZW_BLOCKS = [LZW_BYTES, PIECE_BYTES, PIECE_BYTES + LZW_SPARE_BYTES];

export const lzw: Expander = {
  pace: 8,
  need: () => ({ heap: footprints(LZW_BLOCKS) }),
  async open(_, job) {
    const kernels = await job.kernels("tiff");
    const [state, source, address] = LZW_BLOCKS.map((bytes) => job.arena.alloc(bytes));
    return async function* (segment) {
      kernels.startLzw(state);
      let isFirst = true;
      for await (const piece of segment.pieces()) {
        // Data starts with the code 256, whose bits these would be the other way round.
        if (isFirst && piece[0] === 0 && piece[1] & 1) throw unsupported(LABEL, "the LZW of TIFF 5");
        isFirst = false;
        view.u8(source, piece.length).set(piece);
        Lzw.update(state, { source, sourceEnd: source + piece.length });
        for (let length = PIECE_BYTES; length >= PIECE_BYTES;) {
          length = kernels.expandLzw(state, address, PIECE_BYTES);
          yield { address, length };
          if (Lzw.read(state).hasEnded) return;
        }
      }
    };
  },
};

export const deflate: Expander = {
  pace: 8,
  need: () => ({ heap: Inflater.BYTES }),
  async open(_, job) {
    const inflater = await Inflater.open(job);
    return async function* (segment) {
      inflater.restart();
      for await (const piece of segment.pieces()) {
        inflater.push(piece);
        for (let output = inflater.pull(); output; output = inflater.pull()) yield output;
        if (inflater.state !== "open") return;
      }
    };
  },
};

function fax(kindOf: (layout: Layout) => Promise<FaxKind>): Expander {
  return {
    pace: 40,
    need: (layout, longest) => ({ held: longest + storedRowBytes(layout) + 32 * layout.segment.width }),
    async open(layout, job) {
      const [kind, row] = [await kindOf(layout), new Uint8Array(storedRowBytes(layout))];
      return async function* (segment) {
        const decoder = new FaxDecoder(await segment.whole(), layout.segment.width, kind);
        while (decoder.nextRow(row.fill(0))) {
          if (decoder.hasSkipped)
            job.warn("pixels-corrupt", "This TIFF has damaged rows, so some pixels may be wrong.", { label: "TIFF" });
          yield row;
        }
      };
    },
  };
}

export const faxRuns = fax(async () => "runs");
export const fax3 = fax(async ({ directory }) =>
  (await directory.number(TAG.t4Options)) & T4_MIXED ? "mixed" : "lines",
);
export const fax4 = fax(async () => "distances");
