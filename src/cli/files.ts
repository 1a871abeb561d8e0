// Identifies and reads files.

import { createReadStream, fstatSync, readFile, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { promisify } from "node:util";
import { warmGpu } from "../backends/webgpu/device.ts";
import { fileError, rangesOfFile } from "../io/file.node.ts";
import type { Source } from "../types.ts";

/** A larger file is read by ranges. */
const READ_WHOLE_BYTES = 16 * 2 ** 20;
const STANDARD_INPUT = 0;

export function attempted<T>(stat: () => T): T | undefined {
  try {
    return stat();
  } catch {
    return undefined; // Reading or writing it will say why.
  }
}

export const statOf = (path: string): Stats | undefined => attempted(() => statSync(path));

export const getRealPath = (path: string): string | undefined => attempted(() => realpathSync.native(path));

/** The same for every name and link of one file. "-" is the file that standard input comes from, if any. */
export function identityOf(path: string): string | undefined {
  // On Windows a file's number has 64 bits, and those of neighbours round to one double.
  const exact = { bigint: true } as const;
  const stats = attempted(() => (path === "-" ? fstatSync(STANDARD_INPUT, exact) : statSync(path, exact)));
  return stats?.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
}

/** Whether an output's path can only mean a folder. */
export const isFolder = (path: string): boolean => /[\\/]$/.test(path) || statOf(path)?.isDirectory() === true;

export function streamOf(chunks: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
  const iterator = chunks[Symbol.asyncIterator]();
  return new ReadableStream(
    {
      async pull(stream) {
        const { done, value } = await iterator.next();
        if (done) stream.close();
        else stream.enqueue(value);
      },
      cancel: async () => void (await iterator.return?.()),
    },
    { highWaterMark: 0 },
  );
}

export function readWhole(path: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (cause) {
    throw fileError("read", path, cause);
  }
}

export function openSource(path: string): Source {
  if (path === "-") return streamOf(process.stdin);
  const stats = statOf(path);
  if (!stats || stats.isDirectory() || (stats.isFile() && stats.size <= READ_WHOLE_BYTES)) return readWhole(path);
  return stats.isFile() ? rangesOfFile(path) : streamOf(createReadStream(path));
}

/** Whether `path` leads to nothing but files, whose sizes are known before they are read. */
export function isLocal(path: string): boolean {
  const stats = statOf(path);
  return path !== "-" && (!stats || stats.isFile() || stats.isDirectory());
}

/** As `openSource`, but jobs on the GPU go on while a whole file is read. Without them, that would only be slower. */
export async function loadSource(path: string): Promise<Source> {
  const stats = path === "-" ? undefined : statOf(path);
  if (!warmGpu() || !stats?.isFile() || stats.size > READ_WHOLE_BYTES) return openSource(path);
  return promisify(readFile)(path).catch((cause) => Promise.reject(fileError("read", path, cause)));
}
