// A look at the start of a source that leaves it whole.
import { concat } from "../core/bytes.ts";
import type { ByteSource, Source, Stream } from "../types.ts";
import { type Chunks, openSource } from "./source.ts";

/** As much as recognising a format may take. */
const HEAD_BYTES = 8192;
const PIECE_BYTES = 256 * 1024;

/** A stream of `first`, and then of what `chunks` gives. */
function streamOf(first: Uint8Array[], chunks: Chunks): ReadableStream<Uint8Array> & Stream {
  const pull = async (stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const chunk = first.shift() ?? (await chunks.next());
    if (chunk) stream.enqueue(chunk);
    else stream.close();
  };
  return Object.assign(new ReadableStream({ pull, cancel: chunks.close }, { highWaterMark: 0 }), { size: chunks.size });
}

/** Use `source` in place of the one given. */
export async function peeked(given: Source): Promise<{ head: Uint8Array; source: Source; close?(): void }> {
  const opened = openSource(given);
  if (opened instanceof Uint8Array) return { head: opened.subarray(0, HEAD_BYTES), source: given };
  if ("read" in opened) return { head: await opened.read(0, Math.min(opened.size, HEAD_BYTES)), source: given };
  const first: Uint8Array[] = [];
  for (let length = 0; length < HEAD_BYTES;) {
    const chunk = await opened.next();
    if (!chunk) break;
    first.push(chunk);
    length += chunk.length;
  }
  const head = concat(first.map((chunk) => chunk.subarray(0, HEAD_BYTES))).subarray(0, HEAD_BYTES);
  return { head, source: streamOf(first, opened), close: opened.close };
}

function chunksOfRanges(ranges: ByteSource, first: number, end: number): Chunks {
  let at = first;
  const next = async (): Promise<Uint8Array | undefined> => {
    const start = at;
    at = Math.min(end, at + PIECE_BYTES);
    return at > start ? ranges.read(start, at - start) : undefined;
  };
  return { next, close: () => undefined };
}

export const streamOfRange = (ranges: ByteSource, start = 0, end = ranges.size): ReadableStream<Uint8Array> =>
  streamOf([], chunksOfRanges(ranges, start, end));
