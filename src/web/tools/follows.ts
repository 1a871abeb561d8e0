// Which of the present settings each tool follows. All follow those that frame the picture.
import { FORMATS } from "@lib/codecs/index.js";
import { READ } from "@lib/options/groups/decode.js";
import { THUMBNAIL } from "@lib/options/groups/thumbnail.js";
import type { OutputFormat } from "@lib/types.js";
import { FIELDS, keep, type Options, type Settings, suits } from "../recipe.ts";

const RATES = ["quality", "targetBytes", "bpp", "targetScore", "lossless"];

const isOwn = (name: string, format: OutputFormat): boolean =>
  name === "effort" || name in FORMATS[format].options || (name === "codebook" && format === "vq");

/** "Compare codecs" sets the format and the quality itself. */
export const forCurves = (options: Options, format: OutputFormat): Settings =>
  keep(options, (name) => isOwn(name, format));

export const forInside = (options: Options, format: OutputFormat): Settings =>
  keep(options, (name) => isOwn(name, format) || (RATES.includes(name) && suits(name, format)));

/** The names of the settings that are in force but not among `followed`. */
export const ignoredOf = (options: Options, followed: Settings[]): string[] =>
  Object.keys(options).filter(
    (name) =>
      name in FIELDS &&
      name !== "format" &&
      !(name in THUMBNAIL || name in READ) &&
      !followed.some((one) => name in one),
  );
