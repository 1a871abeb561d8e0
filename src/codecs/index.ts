// What the list of codecs comes to. Importing it loads no reader or writer.
import type { Codec, WrittenCodec } from "../core/codec.ts";
import type { Field, Fields } from "../options/fields.ts";
import type { Encoded, Format, OutputFormat } from "../types.ts";
import * as list from "./list.ts";

export const FORMATS: Record<Format, Codec<Format, Fields>> & Record<OutputFormat, WrittenCodec<OutputFormat, Fields>> =
  list;

/** Those that browsers show come first. */
export const CODECS = Object.values<Codec<Format, Fields>>(FORMATS).sort(
  (a, b) => Number(!a.traits.isForBrowsers) - Number(!b.traits.isForBrowsers) || (a.name < b.name ? -1 : 1),
);

export const OUTPUT_FORMATS = CODECS.filter(({ writer }) => writer).map(({ name }) => name as OutputFormat);

/** What is written where no format is named. */
export const DEFAULT_FORMATS = { opaque: "jpeg", exact: "png", planes: "jpeg2000" } as const;

export function formatsWhere(test: (codec: Codec<Format, Fields>) => unknown): OutputFormat[] {
  return OUTPUT_FORMATS.filter((format) => test(FORMATS[format]));
}

/** By the digit of a PNM's signature. */
export const PNM_TYPES: Record<string, string> = { 5: "pgm", 6: "ppm", 7: "pam" };

export function extensionOf({ format, mime, bytes }: Pick<Encoded, "format" | "mime" | "bytes">): string {
  const { extensions, bareExtensions = [], bareMime } = FORMATS[format];
  const typed = format === "pnm" && PNM_TYPES[String.fromCharCode(bytes[1])];
  return typed || (mime === bareMime ? bareExtensions : extensions)[0];
}

type Merged<Tables> = (Tables extends unknown ? (table: Tables) => void : never) extends (all: infer All) => void
  ? All
  : never;

/** The options of all codecs, each marked with the formats that take it. */
export const CODEC_OPTIONS = Object.fromEntries(
  CODECS.flatMap(({ options }) => Object.entries(options)).map(([name, option]): [string, Field] => [
    name,
    { ...option, formats: formatsWhere(({ options }) => name in options) },
  ]),
) as Merged<(typeof list)[Format]["options"]>;
