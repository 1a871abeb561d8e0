// Decodes into a file: the rows stream straight into a writer.

import { DEFAULT_FORMATS, FORMATS } from "../codecs/index.ts";
import type { Reader } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import type { Values } from "../options/fields.ts";
import { DECODE_OPTIONS, ENCODE_OPTIONS, NAMED_FORMAT } from "../options/schema.ts";
import { planDecode } from "./decode.ts";
import { type Written, writePlan } from "./write.ts";

const { quality, anim, effort, metadata, density, lossless, pnmType, container, subsampling, sink } = ENCODE_OPTIONS;
export const DECODE_FILE_OPTIONS = {
  format: { ...NAMED_FORMAT, default: DEFAULT_FORMATS.exact },
  quality,
  anim,
  effort,
  metadata,
  density,
  lossless: { ...lossless, default: "on for jpeg2000, htj2k and webp, unless quality is given" },
  pnmType,
  container,
  subsampling,
  sink,
  ...DECODE_OPTIONS,
};

export type DecodeFileOptions = Values<typeof DECODE_FILE_OPTIONS>;

export function transcode(reader: Reader, options: DecodeFileOptions, job: Job): Promise<Written> {
  // The codebook is the source's, not the result's.
  const { codebook: _, ...forWriting } = options;
  const { format = DEFAULT_FORMATS.exact } = options;
  if (FORMATS[format].traits.isDecodeLossless && options.quality === undefined) forWriting.lossless ??= true;
  return writePlan(planDecode(reader, options, job), [format], forWriting, job);
}
