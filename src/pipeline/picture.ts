// Opens what the caller passed, a file or pixels, as a picture to plan on.

import { footprint } from "../backends/wasm/heap.ts";
import { DEFAULT_FORMATS, FORMATS } from "../codecs/index.ts";
import type { OpenInner, Opening, Reader } from "../core/codec.ts";
import { checkImage, type Drawable, withPixels } from "../core/image.ts";
import type { Job } from "../core/job.ts";
import { imageRows, shapeOf, stripBytes } from "../core/rows.ts";
import { invalidOption } from "../errors.ts";
import { Input } from "../io/input.ts";
import { isSource, isStream } from "../io/source.ts";
import type { CommonOptions } from "../options/schema.ts";
import type { Format, Frames, Image, Source } from "../types.ts";
import { isFrames, openFrames } from "./frames.ts";
import { recognize, requireAllowedFormat } from "./recognize.ts";

export type Picture = Source | Image | ImageData | Drawable | Frames;

const getAllowedFormats = (job: Job): Format[] | undefined => (job.options as CommonOptions).allowedFormats;

async function openReader(
  input: Input,
  job: Job,
  purpose: Opening["purpose"],
  allowedFormats?: Format[],
): Promise<Reader> {
  const openInner: OpenInner = (file, role) =>
    openReader(new Input(file, job), job, "decode", role === "image" ? allowedFormats : undefined);
  const { open, isVector } = await recognize(input, allowedFormats);
  // Only a vector's header can need a pool thread, and any other may be followed by a long stream that is skipped.
  if (purpose === "probe" && !isVector) job.pinToThread?.();
  const reader = await open(input, job, { purpose, openInner, allowedFormats });
  const { format, width, height } = reader.header;
  requireAllowedFormat([format], allowedFormats);
  if (purpose !== "probe" && !FORMATS[format].traits.isVector && !reader.isRanged)
    job.requirePixels(FORMATS[format].label, width, height);
  return reader;
}

/** The reader of a file to decode, held to `limits.pixels`. The job closes the source when it ends. */
export function openFile(source: Source, job: Job, purpose: "decode" | "optimize" = "decode"): Promise<Reader> {
  return openReader(new Input(source, job), job, purpose, getAllowedFormats(job));
}

/** As `openFile`, for a file that the job has written itself, to which `allowedFormats` does not apply. */
export function openOutput(file: Uint8Array, job: Job): Promise<Reader> {
  return openReader(new Input(file, job), job, "decode");
}

/** The reader of a file of any size, of which only the header is wanted. */
export function openHeader(source: Source, job: Job): Promise<Reader> {
  return openReader(new Input(source, job), job, "probe", getAllowedFormats(job));
}

/** The picture in a form that can be opened again and again. A stream is gathered. */
export async function reopenable<Kind extends Picture>(picture: Kind, job: Job): Promise<Kind | Uint8Array> {
  if (isFrames(picture) && !Array.isArray(picture.frames))
    throw invalidOption("This job reads the frames more than once. Give them as a list.");
  if (!isSource(picture) || !isStream(picture)) return picture;
  return new Input(picture, job).rest();
}

export async function openPicture(picture: Picture, job: Job): Promise<Reader> {
  if (isSource(picture)) return openFile(picture, job);
  if (isFrames(picture)) return openFrames(picture, job);
  const image = checkImage(withPixels(picture));
  job.requirePixels("picture", image.width, image.height);
  return {
    header: { ...shapeOf(image), format: DEFAULT_FORMATS.exact, frames: 1, metadata: image.metadata ?? {} },
    need: () => ({ heap: footprint(stripBytes(image)) }),
    rows: async () => imageRows(image, job.arena),
  };
}
