// One file of encode, decode, thumbnail or optimize.

import { CODECS } from "../codecs/index.ts";
import { decodeToFile } from "../decode-to-file.ts";
import { typed } from "../errors.ts";
import { encode, optimize, thumbnail, thumbnails } from "../index.ts";
import { rangesOfFile } from "../io/file.node.ts";
import { surrender } from "../threads/belongings.ts";
import type { Encoded, Source } from "../types.ts";
import { collected, type Result } from "./content.ts";
import { loadSource, statOf } from "./files.ts";
import type { Failure } from "./terminal.ts";
import { isVideo, withLimits } from "./video.ts";

export interface Task {
  command: string;
  path: string;
  options: Record<string, unknown>;
}

const CALLS: Record<string, (source: Source, options: object) => Promise<Encoded | Encoded[]>> = {
  encode,
  decode: decodeToFile,
  optimize,
  thumbnail: (source, options) =>
    "widths" in options ? thumbnails(source, options as never) : thumbnail(source, options),
};

/** Of some formats a part is read by ranges, however small the file, since the limits then count only that part. */
async function sourceFor({ command, path, options }: Task): Promise<Source> {
  const source = await loadSource(path);
  if (!(source instanceof Uint8Array)) return source;
  const takesPart = command === "thumbnail" || "region" in options || "scale" in options;
  const readsRanges = takesPart && CODECS.some(({ traits, sniff }) => traits.readsRanges && sniff(source));
  return readsRanges && statOf(path)?.isFile() ? rangesOfFile(path) : surrender(source);
}

/** One result, or one for each of `widths`. */
export async function runTask(task: Task): Promise<Result[]> {
  const { command, options } = task;
  const { source, limits } = await withLimits(await sourceFor(task), options);
  const run = async (sink = options.sink): Promise<Encoded[]> =>
    [await CALLS[command](source, { ...options, limits, sink })].flat();
  const isSpooled = command === "encode" || (isVideo(options.format) && !("widths" in options));
  const spools =
    isSpooled && !options.sink && CODECS.some(({ name, traits }) => traits.spools && name === options.format);
  return spools ? [await collected(async (sink) => (await run(sink))[0])] : run();
}

export function failureOf(thrown: unknown): { error: Failure } {
  const { code, message } = typed(thrown);
  return { error: { code, message } };
}
