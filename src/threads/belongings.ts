// What a caller passed to a job that may move to another thread: bytes to copy there, and things that stay here.
import { copied, mapObjects } from "../backends/threads/parcel.ts";
import { giveWay } from "../backends/threads/turns.ts";
import { bytesOf } from "../backends/wasm/heap.ts";
import { withPixels } from "../core/image.ts";
import { type Chunks, isSource, localFiles, openSource, PASSES_ON } from "../io/source.ts";
import type { ByteSource } from "../types.ts";
import type { Handle } from "./protocol.ts";

/** Copied between turns of the event loop. */
const COPY_BYTES = 2 ** 21;

type Items = Pick<AsyncIterator<unknown, undefined>, "next"> & { size?: number; isOfFrames?: true; close(): void };

/** All that the library reads of an image, a frame or a plane. */
const PIXEL_FIELDS = ["width", "height", "channels", "depth", "data", "metadata", "durationMs", "signed", "dx", "dy"];

const hasPixels = (value: unknown): value is object => typeof value === "object" && value !== null && "data" in value;

/** As a plain object. The caller's may be of any class, and have fields that no other thread could be sent. */
const pixelsOf = (picture: object): object =>
  Object.fromEntries(
    PIXEL_FIELDS.filter((name) => name in picture).map((name) => [name, (picture as Record<string, unknown>)[name]]),
  );

/** A stream, or a list of frames. What the job takes of it before it moves is given again afterwards. */
export class Replay {
  readonly [PASSES_ON] = true;
  readonly size: number | undefined;
  /** Frames come from the caller's own code, which is not a source: it may take its time, and its errors stay its own. */
  readonly isOfFrames: boolean;
  private taken: IteratorResult<unknown, undefined>[] | undefined = [];
  private again: IteratorResult<unknown, undefined>[] = [];
  private isKept = false;

  constructor(private readonly items: Items) {
    this.size = items.size;
    this.isOfFrames = items.isOfFrames ?? false;
  }

  [Symbol.asyncIterator](): AsyncIterator<unknown, undefined> {
    return {
      next: () => this.next(),
      return: async () => {
        if (!this.isKept) this.close();
        return { done: true, value: undefined };
      },
    };
  }

  async next(): Promise<IteratorResult<unknown, undefined>> {
    const item = this.again.shift() ?? (await this.items.next());
    // A producer may use its buffer again.
    this.taken?.push(copied(item));
    return item;
  }

  /** The job stays, or starts again from the first item. */
  settle(rewinds: boolean): void {
    if (rewinds) this.again = this.taken ?? [];
    this.isKept = rewinds;
    this.taken = undefined;
  }

  close(): void {
    this.items.close();
  }
}

function itemsOfChunks(chunks: Chunks): Items {
  const next = async (): Promise<IteratorResult<unknown, undefined>> => {
    const value = await chunks.next();
    return value ? { value } : { done: true, value };
  };
  return { size: chunks.size, next, close: () => chunks.close() };
}

function itemsOfFrames(frames: AsyncIterable<unknown> | Iterable<unknown>): Items {
  const iterator = (async function* () {
    for await (const given of frames) {
      const frame = withPixels(given);
      yield hasPixels(frame) ? pixelsOf(frame) : frame;
    }
    return undefined;
  })();
  const close = (): void => void iterator.return(undefined).catch(() => undefined);
  return { isOfFrames: true, next: () => iterator.next(), close };
}

const isBytes = (value: object): value is ArrayBuffer | ArrayBufferView =>
  ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
const isPlain = (value: object): boolean => Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;

const surrendered = new WeakSet<object>();

/** Marks bytes that their owner has no more use for, so that they move to a thread without a copy. */
export function surrender(bytes: Uint8Array): Uint8Array {
  if (bytes.length === bytes.buffer.byteLength) surrendered.add(bytes);
  return bytes;
}

export class Belongings {
  /** What the job is given in place of the caller's values. */
  readonly values: unknown;
  /** Of the arrays that would be copied. */
  bytes = 0;
  /** False if there is something among them that no other thread could use. */
  canTravel = true;
  readonly replays: Replay[] = [];
  /** By their handles' numbers. */
  readonly kept: (Replay | ByteSource | ((...args: unknown[]) => unknown))[] = [];

  constructor(given: unknown) {
    this.values = this.takeAll(given);
  }

  /** The values for another thread. Arrays are copied a piece at a time, so that the event loop goes on. */
  async forTravel(): Promise<unknown> {
    const copies: [target: Uint8Array, source: Uint8Array][] = [];
    const values = mapObjects(this.values, (object) => {
      if (!isBytes(object)) return this.handleOf(object);
      if (surrendered.has(object)) return object;
      const source = object instanceof ArrayBuffer ? new Uint8Array(object) : bytesOf(object);
      const target = new Uint8Array(source.length);
      copies.push([target, source]);
      const isWide = !(object instanceof ArrayBuffer || object instanceof Uint8Array);
      return isWide ? new (object.constructor as Uint16ArrayConstructor)(target.buffer) : target;
    });
    for (const [target, source] of copies) {
      for (let at = 0; at < source.length; at += COPY_BYTES) {
        target.set(source.subarray(at, at + COPY_BYTES), at);
        await giveWay();
      }
    }
    return values;
  }

  private takeAll(value: unknown): unknown {
    return mapObjects(value, (object, key) => this.take(object, key));
  }

  private take(object: object, key: string | undefined): unknown {
    if (isBytes(object)) {
      this.bytes += object.byteLength;
      return object;
    }
    if (typeof object === "function") return object;
    if (key === "frames" && (Symbol.asyncIterator in object || (Symbol.iterator in object && !Array.isArray(object))))
      return this.replay(itemsOfFrames(object as Iterable<unknown>));
    if (isSource(object)) {
      const opened = openSource(object) as ByteSource | Chunks;
      return "read" in opened ? opened : this.replay(itemsOfChunks(opened));
    }
    if (hasPixels(object)) {
      const fields = Object.entries(pixelsOf(object));
      return Object.fromEntries(fields.map(([name, field]) => [name, this.takeAll(field)]));
    }
    if (isPlain(object)) return undefined;
    this.canTravel = false;
    return object;
  }

  private replay(items: Items): Replay {
    this.replays.push(new Replay(items));
    return this.replays.at(-1) as Replay;
  }

  private handleOf(object: object): Handle | undefined {
    if (typeof object !== "function" && !isSource(object)) return undefined;
    const id = this.kept.push(object as Replay) - 1;
    if (typeof object === "function") return { handleOf: "function", id };
    if (object instanceof Replay) return { handleOf: "items", id, size: object.size };
    const { size, version, read } = object as ByteSource;
    return { handleOf: "ranges", id, size, version, file: localFiles.get(read) };
  }
}
