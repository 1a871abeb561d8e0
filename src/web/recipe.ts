// What the page and its workers both know about a job.
import { FORMATS } from "@lib/codecs/index.js";
import type { Fields } from "@lib/options/fields.js";
import { READ } from "@lib/options/groups/decode.js";
import { isBorderTrim } from "@lib/options/groups/geometry.js";
import { THUMBNAIL } from "@lib/options/groups/thumbnail.js";
import { type GivenThumbnailOptions, OPTIMIZE_OPTIONS, THUMBNAIL_OPTIONS } from "@lib/options/schema.js";
import type { Info, OutputFormat } from "@lib/types.js";

export type Choice = OutputFormat | "auto" | "source";
export type Settings = GivenThumbnailOptions;
export type Options = Settings & { format: Choice };

// These guard unattended jobs. In the app, a person sees each warning and can cancel.
const { timeoutMs: _, allowedFormats: __, failOnWarning: ___, ...INTERACTIVE_OPTIONS } = THUMBNAIL_OPTIONS;
export const FIELDS: Fields = INTERACTIVE_OPTIONS;

/** A file loses its identity on its way to a worker, so it travels with a number. */
export interface Source {
  id: number;
  /** As it came in. */
  file: File;
  /** For an SVG, what the page has drawn of it. */
  drawn?: Blob;
}

/** One call of the library, which is also a command of that name. */
export interface Call {
  command: "encode" | "thumbnail" | "optimize";
  options: Settings;
}

export const isNamed = (format: string | undefined): format is OutputFormat =>
  format !== undefined && format in FORMATS;

export const keep = (options: Settings, isKept: (name: string) => boolean): Settings =>
  Object.fromEntries(Object.entries(options).filter(([name, value]) => value !== undefined && isKept(name)));
export const pick = (options: Settings, table: object): Settings => keep(options, (name) => name in table);

/** Whether an option can go with a format. Where the pixels choose that, only `lossless` can of those that need one. */
export function suits(name: string, format: Choice): boolean {
  const { formats } = FIELDS[name];
  return !formats || (format === "auto" ? name === "lossless" : formats.includes(format));
}

/** Whether the options call for `thumbnail` rather than `encode`. */
export const reshapes = (options: Settings): boolean => Object.keys(options).some((name) => name in THUMBNAIL);

export const isAnimation = ({ frames, format }: Info): boolean =>
  frames > 1 && Boolean(FORMATS[format].traits.animates);

/** What the settings come to for one file, or with no `info` for any. */
export function callOf(options: Options, info?: Info): Call {
  if (options.format === "source" && !reshapes(options))
    return { command: "optimize", options: pick(options, OPTIMIZE_OPTIONS) };
  const keepsFrames = (!info || isAnimation(info)) && options.anim !== false && options.page === undefined;
  let { format } = options;
  if (info && format === "source") format = FORMATS[info.format].writer ? (info.format as OutputFormat) : "auto";
  if (info && format === "auto" && keepsFrames) format = "webp";
  const animates = !isNamed(format) || FORMATS[format].traits.animates;
  const anim = animates && keepsFrames ? true : options.anim;
  return {
    command: reshapes(options) ? "thumbnail" : "encode",
    options: keep({ ...options, format, anim }, (name) => suits(name, format)),
  };
}

/** The options that decide which pixels the codec is given. Effort also steers a resize. */
export const framing = (options: Settings): Settings =>
  pick(options, reshapes(options) ? { ...THUMBNAIL, ...READ, effort: true } : READ);

/** A plain border is looked for in all the frames that are kept, so the crop depends on whether the format animates. */
export function borderFramesOf(options: Options): "all" | "first" | undefined {
  if (!isBorderTrim(options.trim)) return undefined;
  return callOf(options).options.anim ? "all" : "first";
}

/** Equal for two jobs that give the codec the same pixels. */
export const framingKey = ({ id }: Source, options: Options): string =>
  JSON.stringify([id, { ...framing(options), codebook: options.codebook?.length }, borderFramesOf(options)]);
