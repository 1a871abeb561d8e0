// The options of each call. Types, checks, command-line flags, URL options, OpenAPI and form controls come from here.

import * as v from "valibot";
import { CODEC_OPTIONS, FORMATS, formatsWhere, OUTPUT_FORMATS } from "../codecs/index.ts";
import { withPixels } from "../core/image.ts";
import type { TakePiece } from "../io/sink.ts";
import type { Format, OutputFormat } from "../types.ts";
import { checkOptions, FORMAT_RULES } from "./check.ts";
import { choice, codeOnly, custom, decimal, type Fields, field, flag, integer, list, type Values } from "./fields.ts";
import { COMMON as JOB_OPTIONS } from "./groups/common.ts";
import { DECODE, READ } from "./groups/decode.ts";
import { ENCODE, LOSSLESS } from "./groups/encode.ts";
import { PALETTE } from "./groups/palette.ts";
import { checkOverlay, type Overlay, THUMBNAIL } from "./groups/thumbnail.ts";

const FORMAT_ALIASES = Object.fromEntries(
  OUTPUT_FORMATS.flatMap((format) => FORMATS[format].aliases?.map((alias) => [alias, format]) ?? []),
);

const READABLE_FORMAT = choice(Object.keys(FORMATS) as Format[], FORMAT_ALIASES);
const COMMON = {
  allowedFormats: field(
    custom(
      v.array(READABLE_FORMAT.schema),
      `a list of formats (jpeg-png in text), each ${READABLE_FORMAT.expected}`,
      (text) =>
        text
          .split(/[-,;\s()]+/)
          .filter(Boolean)
          .map(READABLE_FORMAT.fromText),
    ),
    { help: "The formats that may be read. Any other is refused before its decoder loads.", default: "all" },
  ),
  ...JOB_OPTIONS,
};

/** The entries of `options` that every call takes. */
export const pickCommonOptions = (options: object): CommonOptions =>
  Object.fromEntries(Object.entries(options).filter(([name]) => name in COMMON));

export const NAMED_FORMAT = field(choice(OUTPUT_FORMATS, FORMAT_ALIASES), { help: "The format to write.", alias: "f" });

/** The options of every call that writes a file, whatever its format. */
export const WRITE_OPTIONS = {
  format: field(choice([...OUTPUT_FORMATS, ...FORMAT_RULES], FORMAT_ALIASES), {
    help: "The format to write. source keeps the source's, with every frame; auto goes by the pixels.",
    default: "jpeg, or png with alpha",
    alias: "f",
  }),
  ...ENCODE,
  lossless: { ...LOSSLESS, formats: formatsWhere(({ traits }) => traits.lossless) },
  sink: field(
    codeOnly(
      v.custom<TakePiece>((value) => typeof value === "function"),
      "a function",
    ),
    {
      help: "Takes the file in pieces, as they are made, so that the job need not hold it. The result's bytes are then empty.",
    },
  ),
};

export const COMMON_OPTIONS = COMMON;
export const PROBE_OPTIONS = {
  structure: field(flag, { help: "Add how a JPEG 2000 is laid out.", default: false }),
  ...COMMON,
};
export const COMPARE_OPTIONS = {
  peak: field(codeOnly(decimal(Number.MIN_VALUE, Number.MAX_VALUE).schema, "a positive number"), {
    help: "The value of white in plain arrays.",
    default: "255, or 65535 for a Uint16Array",
  }),
  perceptual: field(flag, {
    help: "Add the SSIMULACRA 2 score, with the first picture as the original.",
    default: false,
  }),
  ...READ,
  ...COMMON,
};
export const DECODE_OPTIONS = { ...DECODE, ...READ, ...COMMON };
const accept = field(codeOnly(v.array(v.picklist(OUTPUT_FORMATS)), "a list of formats"), {
  help: "Formats to try in order where none is named. The first that stays within the limits is written, or else the default.",
});
export const ENCODE_OPTIONS = { ...WRITE_OPTIONS, accept, ...CODEC_OPTIONS, ...READ, ...COMMON };
export const THUMBNAIL_OPTIONS = { ...THUMBNAIL, ...ENCODE_OPTIONS };
const { width: _, sink: __, ...FOR_EACH_WIDTH } = THUMBNAIL_OPTIONS;
export const SRCSET_OPTIONS = {
  widths: field(list(integer(1, 2 ** 31 - 1), 1, 64), {
    help: "Make one result for each of these widths, from one decode.",
  }),
  ...FOR_EACH_WIDTH,
};

export const OPTIMIZE_OPTIONS = {
  quality: { ...ENCODE.quality, help: "Lets it lose detail, down to this quality.", default: undefined },
  targetScore: ENCODE.targetScore,
  colors: { ...PALETTE.colors, help: "Lets a PNG or a GIF lose colours, down to this many.", default: undefined },
  dither: PALETTE.dither,
  effort: { ...ENCODE.effort, help: "0 only takes out the metadata, and 9 searches longest." },
  metadata: ENCODE.metadata,
  codebook: READ.codebook,
  ...COMMON,
};

/** As `checkOptions`, and for each overlay too. */
export function checkThumbnailOptions<Table extends Fields>(table: Table, options: unknown): Values<Table> {
  const checked = checkOptions(table, options) as Values<Table> & { draw?: Overlay[] };
  checked.draw &&= checked.draw.map(({ image, ...placing }) => ({
    ...checkOverlay(placing),
    image: withPixels(image),
  }));
  return checked;
}

export type CommonOptions = Values<typeof COMMON_OPTIONS>;
export type ProbeOptions = Values<typeof PROBE_OPTIONS>;
export type OptimizeOptions = Values<typeof OPTIMIZE_OPTIONS>;
export type CompareOptions = Values<typeof COMPARE_OPTIONS>;
export type ReadOptions = Values<typeof READ>;
export type DecodeOptions = Values<typeof DECODE_OPTIONS>;
export type GivenEncodeOptions = Values<typeof ENCODE_OPTIONS>;
export type GivenThumbnailOptions = Values<typeof THUMBNAIL_OPTIONS>;
/** Once the source is open, `format` is a format's name or absent. */
export type Settled<Given> = Omit<Given, "format"> & { format?: OutputFormat; isAuto?: boolean; isThumbnail?: boolean };
export type EncodeOptions = Settled<GivenEncodeOptions>;
export type ThumbnailOptions = Settled<GivenThumbnailOptions>;
