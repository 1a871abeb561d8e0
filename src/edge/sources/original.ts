// A source picture, from wherever it is kept.

import { BlockwaveError, messageOf } from "../../errors.ts";
import { changedInService as changed } from "../../io/source.ts";
import { bytesOfBody, type Get, PLAIN_BYTES, rangesOver, validatorOf } from "../../io/url.ts";
import { indexOf } from "../../memory/indexes.ts";
import type { ByteSource, Source, Stream } from "../../types.ts";
import type { R2Bucket } from "../bindings.ts";

export interface Original {
  /** Tells it from every other source. */
  id: string;
  /** Changes when it is replaced. Without one, its thumbnails are not cached. */
  version?: string;
  size?: number;
  /** Where a browser can get it, if anywhere. */
  publicUrl?: string;
  /** Whether its keeper has marked it `private` or `no-store`. */
  isPrivate?: boolean;
  /** Whether it says that it is HTML, as a single-page app does for every path. */
  isPage?: boolean;
  /** Gives the same version each time, or fails. */
  open(): Promise<Source>;
  /** The same, to be read by ranges. Absent where its keeper gives none. */
  ranges?: ByteSource;
  /** Its first bytes, where finding it has brought them. */
  head?: Uint8Array;
  /** Lets go of the bodies that nothing has begun to read. */
  close(): void;
}

const MAX_KEY_BYTES = 1024;

export function upstreamFailed(place: string, cause: unknown): BlockwaveError {
  if (cause instanceof BlockwaveError) return cause;
  return new BlockwaveError("upstream-failed", `${place} failed: ${messageOf(cause)}. Try again later.`, { cause });
}

/** A server has answered a request for a range with the whole file. */
export class IgnoresRanges extends BlockwaveError {
  constructor(place: string) {
    super("upstream-failed", `${place} has stopped giving ranges. Try again.`);
  }
}

const forbidsSharing = (cacheControl?: string | null): boolean =>
  /(^|,)\s*(private|no-store)\s*(,|$)/i.test(cacheControl ?? "");

/** The bodies that one source has opened. */
class Bodies {
  private readonly unread = new Set<ReadableStreamDefaultReader<Uint8Array>>();

  constructor(private readonly place: string) {}

  /** The same bytes, with a failure midway blamed on the place. */
  add(body: ReadableStream<Uint8Array>, size: number | undefined): Stream {
    const reader = body.getReader();
    const pull = async (stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      this.unread.delete(reader);
      const { value } = await reader.read().catch((cause) => Promise.reject(upstreamFailed(this.place, cause)));
      if (value) stream.enqueue(value);
      else stream.close();
    };
    this.unread.add(reader);
    return Object.assign(new ReadableStream({ pull, cancel: () => reader.cancel() }, { highWaterMark: 0 }), { size });
  }

  /** One that is being read is its reader's to end. */
  close(): void {
    for (const reader of this.unread) reader.cancel().catch(() => undefined);
    this.unread.clear();
  }
}

export const bucketId = (key: string): string => `bucket:${key}`;

/** Reads only the object's head, so that a cached thumbnail costs no download. */
export async function fromBucket(bucket: R2Bucket, key: string): Promise<Original | undefined> {
  const fail = (cause: unknown): Promise<never> => Promise.reject(upstreamFailed("The bucket", cause));
  const head = new TextEncoder().encode(key).length <= MAX_KEY_BYTES ? await bucket.head(key).catch(fail) : null;
  if (!head) return undefined;
  const { source, etag: version, size } = head;
  if (source)
    return { id: bucketId(key), version, size, open: async () => source, ranges: source, close: () => undefined };
  const bodies = new Bodies("The bucket");
  const open = async (): Promise<Stream> => {
    const object = await bucket.get(key).catch(fail);
    const body = object && bodies.add(object.body, head.size);
    if (!body || object.etag !== head.etag) throw changed();
    return body;
  };
  const isPrivate = forbidsSharing(head.httpMetadata?.cacheControl);
  const read: ByteSource["read"] = async (offset, length) => {
    const object = await bucket.get(key, { range: { offset, length } }).catch(fail);
    if (object?.etag === head.etag) return bytesOfBody(new Response(object.body), 0, length, "The bucket");
    await object?.body.cancel();
    throw changed();
  };
  const ranges = { size: head.size, version: `${bucketId(key)} ${head.etag}`, read };
  return {
    id: bucketId(key),
    version: head.etag,
    size: head.size,
    isPrivate,
    open,
    ranges,
    close: () => bodies.close(),
  };
}

function factsOf(headers: Headers): Pick<Original, "size" | "version"> {
  const isSized = headers.has("Content-Length") && !headers.has("Content-Encoding");
  const size = isSized ? Number(headers.get("Content-Length")) : undefined;
  const validator = headers.get("ETag") ?? headers.get("Last-Modified");
  return { size, version: validator ? `${validator} ${size}` : undefined };
}

/** One answer may state a length that another leaves out. */
function isSameFile(first: Headers, later: Headers): boolean {
  const [validator, other] = [first, later].map((headers) => validatorOf({ headers }));
  const [size, otherSize] = [first, later].map((headers) => factsOf(headers).size);
  return validator === other && (!validator || !size || !otherSize || size === otherSize);
}

interface Found {
  place: string;
  id: string;
  publicUrl: string;
  headers: Headers;
  /** Drops what is remembered of the picture, once that has proved stale. */
  forget?(): Promise<void>;
}

/** `first` is the response that is at hand, if any. `again` fetches the same picture for each later opening, or a range of it. */
export function fromResponse(
  { place, id, publicUrl, headers, forget }: Found,
  first: Response | undefined,
  again: (headers?: Record<string, string>) => Promise<Response | undefined>,
): Original {
  const facts = factsOf(headers);
  const bodies = new Bodies(place);
  let unread = first;
  const open = async (): Promise<Source> => {
    const ready = unread;
    unread = undefined;
    const response = ready ?? (await again(headers.has("Content-Encoding") ? undefined : PLAIN_BYTES));
    if (!response) throw changed();
    const body = response.body ? bodies.add(response.body, factsOf(response.headers).size) : new Uint8Array();
    if (isSameFile(headers, response.headers)) return body;
    await forget?.();
    throw changed();
  };
  const close = (): void => {
    if (unread?.body) bodies.add(unread.body, undefined);
    unread = undefined;
    bodies.close();
  };
  const isPage = headers.get("Content-Type")?.startsWith("text/html");
  const getRange: Get = async (range) => {
    const response = await again(range);
    if (response?.status === 206) return response;
    await response?.body?.cancel();
    indexOf(ranges as ByteSource).forget();
    throw response?.status === 200 ? new IgnoresRanges(place) : changed();
  };
  const { size, version } = facts;
  const ranges =
    size !== undefined && headers.get("Accept-Ranges") !== "none"
      ? { size, version: version && `${id} ${version}`, read: rangesOver(getRange, { headers }, size, place, changed) }
      : undefined;
  const isPrivate = forbidsSharing(headers.get("Cache-Control"));
  return { id, ...facts, publicUrl, isPrivate, isPage, open, ranges, close };
}
