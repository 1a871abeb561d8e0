// The library. The same calls work in Node, Deno, browsers and workerd.

import { pool } from "./backends/threads/pool.ts";
import { closeGpu } from "./backends/webgpu/device.ts";
import { withPixels } from "./core/image.ts";
import { invalidOption } from "./errors.ts";
import { foreignHeaps } from "./memory/foreign.ts";
import { dropIndexes } from "./memory/indexes.ts";
import { checkOptions } from "./options/check.ts";
import {
  COMPARE_OPTIONS,
  type CommonOptions,
  type CompareOptions,
  checkThumbnailOptions,
  DECODE_OPTIONS,
  type DecodeOptions,
  ENCODE_OPTIONS,
  type GivenEncodeOptions as EncodeOptions,
  OPTIMIZE_OPTIONS,
  type OptimizeOptions,
  PROBE_OPTIONS,
  type ProbeOptions,
  SRCSET_OPTIONS,
  THUMBNAIL_OPTIONS,
  type GivenThumbnailOptions as ThumbnailOptions,
} from "./options/schema.ts";
import { compareArrays, isPlainArray } from "./pipeline/arrays.ts";
import type { Picture } from "./pipeline/picture.ts";
import { canvasOf } from "./pipeline/thumbnail.ts";
import { call } from "./threads/dispatch.ts";
import { yielded } from "./threads/yielded.ts";
import type { Comparison, Encoded, Frame, Grid, Image, Info, Optimized, Plane, Report, Source } from "./types.ts";

export type { Diagnostic, DiagnosticCode, DiagnosticData } from "./diagnostics.ts";
export { BlockwaveError, type ErrorCode, type ErrorData } from "./errors.ts";
export { openUrl } from "./io/url.ts";
export { type BudgetOptions, MemoryBudget } from "./memory/budget.ts";
export type { Overlay } from "./options/groups/thumbnail.ts";
export { type SignOptions, signUrl } from "./signing.ts";
export type * from "./types.ts";
export type {
  CommonOptions,
  CompareOptions,
  DecodeOptions,
  EncodeOptions,
  OptimizeOptions,
  Picture,
  ProbeOptions,
  ThumbnailOptions,
};

/**
 * Gives what a viewer shows: upright, sRGB, 8 bits, the first frame.
 * @example const { width, height, data } = await decode(bytes, { scale: 1 / 2 });
 */
export async function decode(source: Source, options?: DecodeOptions): Promise<Image & Report> {
  return call("decode", checkOptions(DECODE_OPTIONS, options), source);
}

/**
 * Gives each frame of an animation, whole and composited, or each page. A still gives one. Only one is held at a time.
 * The job ends with the last, or when the loop is left.
 * @example for await (const { data, durationMs } of decodeFrames(gif)) show(data, durationMs);
 */
export async function* decodeFrames(source: Source, options?: DecodeOptions): AsyncGenerator<Frame & Report, void> {
  const checked = checkOptions(DECODE_OPTIONS, options);
  yield* yielded<Frame & Report>((take) => call("decodeFrames", checked, source, take));
}

/** Gives the exact samples of each component, at its own size and depth. */
export async function decodePlanes(source: Source, options?: DecodeOptions): Promise<{ planes: Plane[] } & Report> {
  return call("decodePlanes", checkOptions(DECODE_OPTIONS, options), source);
}

/**
 * Writes a file from another file, from pixels or from planes.
 * @example const { bytes } = await encode(png, { format: "jpeg", quality: 80 });
 */
export async function encode(picture: Picture | { planes: Plane[] }, options?: EncodeOptions): Promise<Encoded> {
  return call("encode", checkOptions(ENCODE_OPTIONS, options), withPixels(picture));
}

/** The short names of Cloudflare Images. */
type Aliases = { w?: number; h?: number; q?: number; f?: ThumbnailOptions["format"]; g?: ThumbnailOptions["gravity"] };

/**
 * Writes a resized copy. It never enlarges unless `fit` says so.
 * @example const { bytes, mime } = await thumbnail(request.body, { width: 320 });
 */
export async function thumbnail(picture: Picture, options?: ThumbnailOptions & Aliases): Promise<Encoded> {
  return call("thumbnail", checkThumbnailOptions(THUMBNAIL_OPTIONS, options), withPixels(picture));
}

/**
 * Writes a copy for each of `widths`, in their order. A still is decoded once.
 * @example const [small, large] = await thumbnails(file, { widths: [320, 1280], format: "webp" });
 */
export async function thumbnails(
  picture: Picture,
  options: Omit<ThumbnailOptions & Aliases, "width" | "w" | "sink"> & { widths: number[] },
): Promise<Encoded[]> {
  const { widths, ...others } = checkThumbnailOptions(SRCSET_OPTIONS, options);
  if (!widths) throw invalidOption("widths must list the widths to make.");
  return call("thumbnails", others, withPixels(picture), widths);
}

/**
 * Gives the same picture in the same format in fewer bytes, never more. Without `quality`, `targetScore` or `colors`, every
 * visible pixel stays exact.
 * @example const { bytes, sourceBytes } = await optimize(file);
 */
export async function optimize(source: Source, options?: OptimizeOptions): Promise<Optimized> {
  return call("optimize", checkOptions(OPTIMIZE_OPTIONS, options), source);
}

/**
 * The size that `thumbnail` gives a picture, from what `probe` said of it.
 * @example const { width, height } = thumbnailSize(await probe(file), { width: 320 });
 */
export function thumbnailSize(
  info: Pick<Info, "width" | "height" | "orientation">,
  options?: ThumbnailOptions & Aliases,
): Pick<Info, "width" | "height"> {
  return canvasOf(info, checkOptions(THUMBNAIL_OPTIONS, options));
}

/** Reads the header alone. It answers for a picture of any size, so that callers can decide what to do with it. */
export async function probe(source: Source, options?: ProbeOptions): Promise<Info> {
  return call("probe", checkOptions(PROBE_OPTIONS, options), source);
}

/** Measures how far apart two pictures of one size are. Equal ones have a `psnr` of Infinity. */
export async function compare(a: Picture | Grid, b: Picture | Grid, options?: CompareOptions): Promise<Comparison> {
  const checked = checkOptions(COMPARE_OPTIONS, options);
  const measure = (...pair: (Picture | Grid)[]): Promise<Comparison> =>
    call("compare", checked, ...(pair.map(withPixels) as [Picture, Picture]));
  return [a, b].some(isPlainArray) ? compareArrays([a, b], checked.peak, measure) : measure(a, b);
}

/** Frees the GPU device, the worker threads, the heaps of outside codecs and the indexes of files. Later calls start them again. */
export async function dispose(): Promise<void> {
  for (const heap of foreignHeaps()) heap.drop();
  dropIndexes();
  await Promise.all([closeGpu(), pool.close()]);
}
