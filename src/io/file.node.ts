// A file on a disk, read by ranges.
import { type BigIntStats, closeSync, constants, fstatSync, openSync, readSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { BlockwaveError, invalidOption, messageOf } from "../errors.ts";
import type { ByteSource } from "../types.ts";
import { changed, changedInService, type LocalFile, localFiles } from "./source.ts";

export function fileError(action: string, path: string, cause: unknown): BlockwaveError {
  const isMissing = action === "read" && (cause as NodeJS.ErrnoException).code === "ENOENT";
  if (isMissing) return new BlockwaveError("not-found", `There is no file ${path}. Check the path.`, { cause });
  return new BlockwaveError("io", `${path} cannot be ${action}: ${messageOf(cause)}.`, { cause });
}

/** A program can set a file's time of modification back, but not its time of change. */
export const versionOf = ({ dev, ino, size, mtimeNs, ctimeNs }: BigIntStats): string =>
  `${dev}:${ino}:${size}:${mtimeNs}:${ctimeNs}`;

/** It leaves out the path, since a client sees it. */
export const servedFileError = ({ code }: NodeJS.ErrnoException): BlockwaveError =>
  new BlockwaveError("io", `The file cannot be read (${code}). Check its permissions.`);

/** Each read opens the file anew, so there is nothing to close. A pipe that has taken its place cannot block that. */
export function rangesOfLocal(file: LocalFile): ByteSource {
  const { path, size, version, name } = file;
  const read = async (offset: number, length: number): Promise<Uint8Array> => {
    const bytes = new Uint8Array(length);
    let descriptor: number | undefined;
    try {
      descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      const count = readSync(descriptor, bytes, 0, length, offset);
      if (versionOf(fstatSync(descriptor, { bigint: true })) === version) return bytes.subarray(0, count);
    } catch (cause) {
      throw name ? fileError("read", name, cause) : servedFileError(cause as NodeJS.ErrnoException);
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
    throw name ? changed(name) : changedInService();
  };
  localFiles.set(read, file);
  return { size, version, read };
}

export function rangesOfFile(name: string): ByteSource {
  const path = resolve(name);
  let stats: BigIntStats;
  try {
    stats = statSync(path, { bigint: true });
  } catch (cause) {
    throw fileError("read", name, cause);
  }
  if (!stats.isFile()) throw invalidOption(`${name} is not a plain file, so it cannot be read by ranges.`);
  return rangesOfLocal({ path, size: Number(stats.size), version: versionOf(stats), name });
}
