// A file on an HTTP server, read by ranges.
import { concat } from "../core/bytes.ts";
import { DEFAULT_LIMITS } from "../core/job.ts";
import { BlockwaveError, invalidOption, messageOf } from "../errors.ts";
import type { ByteSource } from "../types.ts";
import { changed as changedSource } from "./source.ts";

/** Enough for most headers, so that the first request is not spent on the size alone. */
export const HEAD_BYTES = 16 * 1024;

/** Makes a request with these headers added. */
export type Get = (headers: Record<string, string>) => Promise<Response>;

/** A compressed response has other ranges than the file, and may have another ETag. */
export const PLAIN_BYTES = { "Accept-Encoding": "identity" };

export const rangeHeader = (offset: number, length: number): Record<string, string> => ({
  Range: `bytes=${offset}-${offset + length - 1}`,
  ...PLAIN_BYTES,
});

/** Where a 206 starts and ends, and the file's size if it says. */
export function contentRangeOf({ headers }: Response): { start: number; end: number; size?: number } | undefined {
  const [, start, last, size] = /^bytes (\d+)-(\d+)\/(?:(\d+)|\*)$/i.exec(headers.get("content-range") ?? "") ?? [];
  return start ? { start: Number(start), end: Number(last) + 1, size: size ? Number(size) : undefined } : undefined;
}

/** The same for a file and its compressed form, whose ETag servers weaken. */
export const validatorOf = ({ headers }: Pick<Response, "headers">): string | undefined =>
  headers.get("etag")?.replace(/^W\//, "") ?? headers.get("last-modified") ?? undefined;

const discard = (response: Response): void => void response.body?.cancel().catch(() => undefined);

async function* chunksOf({ body }: Response, name: string): AsyncGenerator<Uint8Array> {
  const reader = body?.getReader();
  try {
    for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) yield part.value;
  } catch (cause) {
    throw new BlockwaveError("upstream-failed", `${name} broke off: ${messageOf(cause)}.`, { cause });
  } finally {
    void reader?.cancel().catch(() => undefined);
  }
}

/** Takes no more of the body than that. */
export async function bytesOfBody(
  response: Response,
  offset: number,
  length: number,
  name: string,
): Promise<Uint8Array> {
  const bytes = new Uint8Array(length);
  let at = -offset;
  for await (const chunk of chunksOf(response, name)) {
    if (at + chunk.length > 0) bytes.set(chunk.subarray(Math.max(0, -at), length - at), Math.max(0, at));
    at += chunk.length;
    if (at > length) break;
  }
  if (at < length) throw new BlockwaveError("upstream-failed", `${name} gave fewer bytes than it promised.`);
  return bytes;
}

/**
 * The file that gave `first`, as ranges. Each response must be of the same file, as far as its size and its ETag or date
 * can tell. No conditional header is sent, as a page would need the server's leave for that.
 */
export function rangesOver(
  get: Get,
  first: Pick<Response, "headers">,
  size: number,
  name: string,
  changed = changedSource,
): ByteSource["read"] {
  const validator = validatorOf(first);
  /** A server may give less than it is asked for. */
  async function readSome(offset: number, length: number): Promise<Uint8Array> {
    const response = await get(rangeHeader(offset, length));
    const range = response.status === 206 ? contentRangeOf(response) : { start: 0, end: size, size };
    const isSame = response.status !== 416 && validatorOf(response) === validator && (range?.size ?? size) === size;
    if (isSame && range && range.start <= offset && range.end > offset)
      return bytesOfBody(response, offset - range.start, Math.min(length, range.end - offset), name);
    discard(response);
    throw isSame ? new BlockwaveError("upstream-failed", `${name} answered with another range.`) : changed(name);
  }
  return async (offset, length) => {
    const parts: Uint8Array[] = [];
    for (let done = 0; done < length; done += parts[parts.length - 1].length)
      parts.push(await readSome(offset + done, length - done));
    return parts.length === 1 ? parts[0] : concat(parts);
  };
}

/** Of a whole response, which it uses up. */
async function sizeOf(response: Response, name: string): Promise<number> {
  const stated = response.headers.has("content-encoding") ? null : response.headers.get("content-length");
  if (stated !== null && /^\d+$/.test(stated)) {
    discard(response);
    return Number(stated);
  }
  let size = 0;
  for await (const { length } of chunksOf(response, name)) {
    size += length;
    if (size > DEFAULT_LIMITS.inputBytes)
      throw new BlockwaveError(
        "too-large",
        `${name} gives neither ranges nor its size, and has more than ${DEFAULT_LIMITS.inputBytes} bytes. ` +
          "Pass the body of its response as a stream.",
      );
  }
  return size;
}

function getterOf(url: URL, init: RequestInit, name: string): Get {
  return async (added) => {
    const headers = new Headers(init.headers);
    for (const [header, value] of Object.entries(added)) headers.set(header, value);
    const response = await fetch(url, { ...init, headers }).catch((cause) => {
      init.signal?.throwIfAborted();
      const reason = messageOf(cause?.cause ?? cause);
      throw new BlockwaveError("upstream-failed", `${name} could not be reached: ${reason}.`, { cause });
    });
    const { ok, status } = response;
    if (ok || status === 416) return response;
    discard(response);
    if (status === 404 || status === 410) throw new BlockwaveError("not-found", `There is no file at ${name}.`);
    throw new BlockwaveError("upstream-failed", `${name} answered with the status ${status}.`);
  };
}

/**
 * Opens a file on an HTTP server, so that a `region` or a `scale` reads only the bytes that it needs. `init` goes with
 * every request. A server that ignores `Range` is read as a stream.
 * @example const tile = await decode(await openUrl("https://example.com/map.jp2"), { region: [0, 0, 512, 512] });
 */
export async function openUrl(address: string | URL, init: RequestInit = {}): Promise<ByteSource> {
  let url: URL;
  try {
    url = new URL(address, (globalThis as { document?: { baseURI: string } }).document?.baseURI);
  } catch {
    throw invalidOption(`openUrl needs a whole URL, such as https://example.com/map.jp2, not ${address}.`);
  }
  // A query may hold a secret, which has no place in a message.
  const name = /^https?:$/.test(url.protocol) ? url.origin + url.pathname : "The URL";
  const get = getterOf(url, init, name);
  const first = await get(rangeHeader(0, HEAD_BYTES));
  const range = first.status === 206 ? contentRangeOf(first) : undefined;
  if (range?.start === 0 && range.size) {
    const { size } = range;
    const head = await bytesOfBody(first, 0, Math.min(size, range.end, HEAD_BYTES), name);
    const [validator, read] = [validatorOf(first), rangesOver(get, first, size, name)];
    return {
      size,
      version: validator && `${url} ${validator}`,
      read: async (offset, length) =>
        offset + length <= head.length ? head.slice(offset, offset + length) : read(offset, length),
    };
  }
  // An empty file has no first byte, and a page may not be shown another origin's Content-Range.
  if (first.status !== 200) discard(first);
  const whole = first.status === 200 ? first : await get({});
  const size = await sizeOf(whole, name);
  const read = rangesOver(first.status === 200 ? get : () => get({}), whole, size, name);
  async function* stream(): AsyncGenerator<Uint8Array> {
    const response = await get({});
    if (validatorOf(response) === validatorOf(whole)) return yield* chunksOf(response, name);
    discard(response);
    throw changedSource(name);
  }
  return Object.assign({ size, read }, { [Symbol.asyncIterator]: stream });
}
