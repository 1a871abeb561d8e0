// Removes a file's metadata by policy, or carries all of it over to a file that was made from it.

import { FORMATS } from "../codecs/index.ts";
import type { Header } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import type { Diagnostic } from "../diagnostics.ts";
import { BlockwaveError } from "../errors.ts";
import { exifToLeave } from "../metadata/policy.ts";
import type { Format } from "../types.ts";
import { openFile } from "./picture.ts";

const MAX_EMBEDDING_DEPTH = 8;

export async function stripMetadata(
  file: Uint8Array,
  header: Header,
  policy: "none" | "copyright",
  job: Job,
  depth = 0,
): Promise<Uint8Array> {
  if (depth > MAX_EMBEDDING_DEPTH)
    throw new BlockwaveError("too-large", `This file nests more than ${MAX_EMBEDDING_DEPTH} embedded images.`);
  // The result, and the parts that it is joined from.
  await job.account.claim(2 * file.length);
  const { optimizer } = await FORMATS[header.format].optimizer();
  const stripEmbedded = async (embedded: Uint8Array): Promise<Uint8Array> =>
    stripMetadata(embedded, (await openFile(embedded, job, "optimize")).header, policy, job, depth + 1);
  const options = {
    exif: exifToLeave(header, policy),
    sourceExif: header.metadata.exif,
    keepsCopyright: policy === "copyright",
    stripEmbedded,
  };
  const stripped = await optimizer.strip(file, options, job);
  job.account.unclaim(file.length);
  return stripped;
}

/** `output` with every part of `source` that its writer left out, or `undefined` if one cannot be carried over. */
export async function restoreMetadata(
  output: { bytes: Uint8Array; format: Format },
  source: { bytes: Uint8Array; header: Header },
  isSameImage: boolean,
  job: Job,
): Promise<Uint8Array | undefined> {
  const { optimizer } = await FORMATS[source.header.format].optimizer();
  const isSameContainer = optimizer === (await FORMATS[output.format].optimizer()).optimizer;
  if (isSameContainer && optimizer.restore) return optimizer.restore(output.bytes, source.bytes, isSameImage, job);
  const { result: stripped } = await job.captureDiagnostics(() =>
    stripMetadata(source.bytes, source.header, "none", job),
  );
  return stripped.length >= source.bytes.length ? output.bytes : undefined;
}

/** `diagnostics` without the writer's reports of metadata that `restoreMetadata` has put back. */
export const omitRestoredLosses = (diagnostics: Diagnostic[]): Diagnostic[] =>
  diagnostics.filter(({ code, data }) => code !== "metadata-dropped" || data.kind === "icc");
