// Plans `optimize`. It takes the metadata out of a file, codes its pixels again, and keeps whichever file is smallest.

import { bytesOf } from "../backends/wasm/heap.ts";
import { FORMATS } from "../codecs/index.ts";
import type { Header } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { hasAlpha } from "../core/rows.ts";
import { turnedSize, uprightTurn } from "../core/turn.ts";
import type { Diagnostic } from "../diagnostics.ts";
import { ignoreDamage } from "../errors.ts";
import { Input } from "../io/input.ts";
import { orientationOf } from "../metadata/exif.ts";
import { noticeOf } from "../metadata/policy.ts";
import { DEFAULT_EFFORT, DEFAULT_QUALITY } from "../options/groups/encode.ts";
import type { EncodeOptions, OptimizeOptions } from "../options/schema.ts";
import type { Image, OutputFormat, Source } from "../types.ts";
import { decodeEach } from "./decode.ts";
import { encodePicture } from "./encode.ts";
import { omitRestoredLosses, restoreMetadata, stripMetadata } from "./file-metadata.ts";
import { openFile } from "./picture.ts";
import { createUnreadXmpWarning } from "./plan.ts";
import { withFrames } from "./reel.ts";
import type { Written } from "./write.ts";

/** A format that has a palette and no quality gets from 2^4 colours, at the lowest quality, to 2^8 at the usual one. */
const PALETTE_BITS = { least: 4, most: 8 };

/** A digest of what shows of a picture, whatever its channels. */
async function digestOf(image: Image): Promise<string> {
  const { data, channels, depth } = image;
  const [rgba, peak] = [new (depth > 8 ? Uint16Array : Uint8Array)(4 * image.width * image.height), 2 ** depth - 1];
  for (let from = 0, to = 0; from < data.length; from += channels, to += 4) {
    rgba[to + 3] = hasAlpha(image) ? data[from + channels - 1] : peak;
    for (let color = 0; color < 3 && rgba[to + 3] > 0; color++)
      rgba[to + color] = data[from + (channels > 2 ? color : 0)];
  }
  return new Uint32Array(await crypto.subtle.digest("SHA-256", bytesOf(rgba) as Uint8Array<ArrayBuffer>)).join();
}

/** Text that is the same for two files only if they show the same frames for the same times. */
async function lookOf(file: Uint8Array, job: Job): Promise<string> {
  const reader = await openFile(file, job);
  const looks: unknown[] = [];
  const { width, height, depth } = reader.header;
  const copyBytes = 4 * width * height * Math.ceil(depth / 8);
  await job.account.claim(copyBytes);
  await job.arena.briefly(async () => {
    for await (const frame of decodeEach(reader, { raw: true }, job))
      looks.push(await digestOf(frame), frame.durationMs);
  });
  job.account.unclaim(copyBytes);
  return (looks.length > 2 ? [...looks, reader.header.loop] : looks.slice(0, 1)).join();
}

/** The options that may lose detail, if the caller gave any that the format takes. */
function lossyOptions({ format, frames }: Header, options: OptimizeOptions): EncodeOptions | undefined {
  const { quality, targetScore, dither } = options;
  const { writer, traits, options: own } = FORMATS[format];
  // An animated PNG has no palette.
  const losesFrames = frames > 1 && (!traits.animates || traits.lossless === "always");
  if (!writer || losesFrames) return undefined;
  if (!("colors" in own)) {
    const isAsked = (quality ?? targetScore) !== undefined && traits.lossless !== "always";
    return isAsked ? { quality, targetScore } : undefined;
  }
  if (targetScore !== undefined) return { targetScore, dither };
  const { least, most } = PALETTE_BITS;
  const bits = quality && least + (most - least) * Math.min(1, quality / DEFAULT_QUALITY);
  const colors = options.colors ?? (bits && Math.round(2 ** bits));
  return colors ? { colors, dither } : undefined;
}

async function encodeAgain(file: Uint8Array, own: EncodeOptions, job: Job): Promise<Uint8Array> {
  const reader = await openFile(file, job);
  // The optimizer restores those parts.
  reader.header.unread = undefined;
  const { format, mime } = reader.header;
  const container = mime !== undefined && mime === FORMATS[format].bareMime ? false : undefined;
  const same = {
    format: format as OutputFormat,
    container,
    anim: true,
    autoOrient: false,
    metadata: "keep",
    colorSpace: "source",
  } as const;
  const { threads, codebook } = job.options as OptimizeOptions;
  const options = { ...same, threads, codebook, ...own };
  return (await withFrames(reader, options, job, (frames) => encodePicture(frames, options, job))).bytes;
}

export async function optimizeFile(
  source: Source,
  options: OptimizeOptions,
  job: Job,
): Promise<Written & { sourceBytes: number }> {
  const { effort = DEFAULT_EFFORT, metadata = "none" } = options;
  const file = await new Input(source, job).rest();
  const reader = await openFile(file, job, "optimize");
  const frames = (await reader.countFrames?.()) ?? reader.header.frames;
  const header = { ...reader.header, frames };
  const { format, mime = FORMATS[format].mime } = header;
  const { optimizer } = await FORMATS[format].optimizer();
  const bare = metadata === "keep" ? file : await stripMetadata(file, header, metadata, job);
  if (await Promise.resolve(optimizer.isCutOff?.(file, job)).catch(ignoreDamage))
    job.warn("input-truncated", `This ${FORMATS[format].label} is cut off, so part of its picture is missing.`, {
      label: FORMATS[format].label,
    });
  if (metadata === "copyright" && header.unread?.includes("xmp")) job.addDiagnostics(createUnreadXmpWarning(header));
  // A file whose parts are found by their places may have no room for it.
  if (metadata === "copyright" && noticeOf(header.metadata) && !noticeOf((await openFile(bare, job)).header.metadata))
    job.warn(
      "metadata-dropped",
      `This ${FORMATS[format].label}'s copyright notice was taken out with the rest. Set metadata to keep for it.`,
      { kind: "exif" },
    );

  let best = { bytes: bare, warnings: [] as Diagnostic[] };
  /** The warnings of a file that is not taken are dropped. */
  async function attempt(make: () => Promise<Uint8Array | undefined>, mustLookTheSame = false): Promise<void> {
    const { result: bytes, diagnostics: warnings } = await job.captureDiagnostics(() => job.arena.briefly(make));
    if (!bytes || bytes.length >= best.bytes.length) return;
    // The file as it came has any score.
    if (warnings.some(({ code }) => code === "score-not-reached")) return;
    job.arena.hold(bytes.length);
    job.account.keep(bytes.length);
    if (!mustLookTheSame || (await lookOf(bytes, job)) === (await lookOf(bare, job))) best = { bytes, warnings };
  }
  const restore = (bytes: Uint8Array): Promise<Uint8Array | undefined> =>
    restoreMetadata({ bytes, format }, { bytes: bare, header }, true, job);
  const reencode = async (encodeOptions: EncodeOptions): Promise<Uint8Array | undefined> =>
    restore(await encodeAgain(bare, encodeOptions, job));
  if (effort > 0) {
    await attempt(async () => optimizer.rewrite?.(bare, effort, job));
    const lossless = FORMATS[format].traits.lossless ? true : undefined;
    if (optimizer.isWrittenAgain?.(bare, header)) await attempt(() => reencode({ effort, lossless }), true);
  }
  const lossy = lossyOptions(header, options);
  // Restoring a file into itself shows, before any encoding, whether its parts can be carried over.
  if (lossy && (await restore(bare)))
    await attempt(() => reencode({ ...lossy, effort: options.effort ?? optimizer.lossyEffort }));
  else if (lossy) {
    const message = `This ${FORMATS[format].label} lost no detail, since a new encoding could not keep all its parts, such as a gain map.`;
    job.warn("option-ignored", message, { option: options.targetScore === undefined ? "quality" : "targetScore" });
  }

  job.addDiagnostics(...omitRestoredLosses(best.warnings));
  const size = turnedSize(header, uprightTurn(orientationOf(header.metadata.exif)));
  // The result is the caller's own to change, so it is never the source's array.
  const bytes = (best.bytes.buffer === file.buffer ? best.bytes.slice() : best.bytes) as Uint8Array<ArrayBuffer>;
  return { bytes, format, mime, ...size, sourceBytes: file.length };
}
