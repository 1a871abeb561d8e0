// The kinds of `Source`, brought down to three: bytes in memory, ranges, and chunks that come in order.
import { bytesOf } from "../backends/wasm/heap.ts";
import { requireAttached } from "../core/bytes.ts";
import { BlockwaveError, invalidOption, messageOf } from "../errors.ts";
import { indexOf } from "../memory/indexes.ts";
import type { ByteSource, Source, Stream } from "../types.ts";

const COPY_BYTES = 256 * 1024;
/** Marks an iterable of the library's own, which passes on the chunks of a source that has been opened already. */
export const PASSES_ON = Symbol();

export interface Chunks {
  size?: number;
  /** Nothing at the end. */
  next(): Promise<Uint8Array | undefined>;
  /** Tells the source that no more is wanted. */
  close(): void;
}

/** A file of this machine, which any thread can read for itself. */
export interface LocalFile {
  path: string;
  size: number;
  version: string;
  /** For messages. Without it, they are fit for a server's clients. */
  name?: string;
}

/** By a source's `read`, so that a source which wraps that is never passed over. */
export const localFiles = new WeakMap<ByteSource["read"], LocalFile>();

const isRanged = (value: object): value is ByteSource => "read" in value && "size" in value && !isStream(value);
export const isStream = (value: object): value is Stream => Symbol.asyncIterator in value || "getReader" in value;

export function isSource(value: unknown): value is Source {
  if (typeof value !== "object" || value === null) return false;
  // Blob comes last, as Node loads it only when it is first named.
  return (
    value instanceof Uint8Array ||
    value instanceof ArrayBuffer ||
    isStream(value) ||
    isRanged(value) ||
    value instanceof Blob
  );
}

function unreadable(cause: unknown): never {
  if (cause instanceof BlockwaveError) throw cause;
  throw new BlockwaveError("io", `The source could not be read: ${messageOf(cause)}.`, {
    cause,
    data: { reason: "source-unreadable" },
  });
}

export const changed = (name = "The source"): BlockwaveError =>
  new BlockwaveError("io", `${name} changed while it was being read. Open it again.`);

/** The same for a server's client, whose next request opens the new file. */
export const changedInService = (): BlockwaveError =>
  new BlockwaveError("busy", "The source changed while it was being read. Try again.");

function checkSize(size: number): number {
  if (Number.isSafeInteger(size) && size >= 0) return size;
  throw invalidOption(`The source's size must be a whole number of bytes, not ${size}.`);
}

function checkedRanges(source: ByteSource): ByteSource {
  const { size, version } = source;
  const checked: ByteSource = {
    size: checkSize(size),
    version,
    async read(offset, length) {
      // For a job on another thread, which has indexes of its own.
      const kept = indexOf({ size, version }).runs.from(offset);
      if (kept.length >= length) return kept.slice(0, length);
      const bytes = await (async () => source.read(offset, length))().catch(unreadable);
      if (!(bytes instanceof Uint8Array)) throw invalidOption("The source's read must give a Uint8Array.");
      if (source.version !== version) throw changed();
      if (bytes.length !== length) unreadable(`it gave ${bytes.length} bytes at ${offset}, not ${length}`);
      return bytesOf(bytes);
    },
  };
  const file = localFiles.get(source.read);
  if (file && file.size === size && file.version === version) localFiles.set(checked.read, file);
  return checked;
}

function iteratorOf(stream: Stream): AsyncIterator<unknown> {
  if (!("getReader" in stream)) return stream[Symbol.asyncIterator]();
  if (stream.locked) throw invalidOption("The source stream is being read already. Pass a new one.");
  // Not every browser can iterate a stream, and only a reader can cancel one while a read is pending.
  const reader = stream.getReader();
  return { next: () => reader.read(), return: () => reader.cancel().then(() => ({ done: true, value: undefined })) };
}

/** Gives copies of the chunks, a piece at a time, so that a large one is never held twice. */
function copying(next: Chunks["next"]): Chunks["next"] {
  let rest: Uint8Array | undefined;
  return async () => {
    const chunk = rest ?? (await next());
    rest = chunk && chunk.length > COPY_BYTES ? chunk.subarray(COPY_BYTES) : undefined;
    return chunk?.slice(0, COPY_BYTES);
  };
}

function chunksOf(stream: Stream): Chunks {
  const size = stream.size === undefined ? undefined : checkSize(stream.size);
  const iterator = iteratorOf(stream);
  const next = async (): Promise<Uint8Array | undefined> => {
    const { done, value } = await (async () => iterator.next())().catch(unreadable);
    if (done) return undefined;
    if (!(value instanceof Uint8Array)) throw invalidOption("The source stream must give Uint8Array chunks.");
    return bytesOf(value);
  };
  return {
    size,
    // A web stream gives its chunks away, but an iterator may fill the same buffer again.
    next: "getReader" in stream || PASSES_ON in stream ? next : copying(next),
    // A stream that has failed has nothing left to free.
    close: () => void (async () => iterator.return?.())().catch(() => undefined),
  };
}

export function openSource(source: Source): Uint8Array | ByteSource | Chunks {
  if (!isSource(source))
    throw invalidOption("The source must be a Uint8Array, ArrayBuffer, Blob, stream, async iterable or ByteSource.");
  if (source instanceof Uint8Array || source instanceof ArrayBuffer) requireAttached(source, "source");
  // A plain Uint8Array, because `slice` on Node's Buffer does not copy.
  if (source instanceof Uint8Array) return bytesOf(source);
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (isStream(source)) return chunksOf(source);
  if (isRanged(source)) return checkedRanges(source);
  return checkedRanges({
    size: source.size,
    read: async (offset, length) => new Uint8Array(await source.slice(offset, offset + length).arrayBuffer()),
  });
}
