// The work of each library call that may run on another thread. Its options are checked already.

import { checkPlanes } from "../core/image.ts";
import type { Job } from "../core/job.ts";
import { namedFormat } from "../options/check.ts";
import type {
  CompareOptions,
  DecodeOptions,
  GivenEncodeOptions,
  GivenThumbnailOptions,
  OptimizeOptions,
} from "../options/schema.ts";
import { comparePictures } from "../pipeline/compare.ts";
import { decodeEach, decodeImage, decodeToPlanes } from "../pipeline/decode.ts";
import { encodePicture, encodePlanes } from "../pipeline/encode.ts";
import { settleFormat } from "../pipeline/formats.ts";
import { openFile, openPicture, type Picture } from "../pipeline/picture.ts";
import { probeSource } from "../pipeline/probe.ts";
import { pageOf, withFrames, withOnePicture } from "../pipeline/reel.ts";
import { makeThumbnail } from "../pipeline/thumbnail.ts";
import { type DecodeFileOptions, transcode } from "../pipeline/transcode.ts";
import type { Frame, Plane, Report, Source } from "../types.ts";

export type Work = (job: Job, options: never, ...operands: never[]) => Promise<unknown>;

const reported = <T>(job: Job, result: T): T & Report => ({ ...result, ...job.report() });

export const CALLS = {
  probe: probeSource,

  async decode(job: Job, options: DecodeOptions, source: Source) {
    const file = await openFile(source, job);
    return reported(job, await withOnePicture(file, options, job, (reader) => decodeImage(reader, options, job)));
  },

  async decodeFrames(job: Job, options: DecodeOptions, source: Source, take: (frame: Frame & Report) => Promise<void>) {
    for await (const frame of decodeEach(await openFile(source, job), options, job)) await take(reported(job, frame));
  },

  async decodePlanes(job: Job, options: DecodeOptions, source: Source) {
    const file = await openFile(source, job);
    const planes = await withOnePicture(file, options, job, (reader) => decodeToPlanes(reader, options, job));
    return reported(job, { planes });
  },

  async decodeToFile(job: Job, options: DecodeFileOptions, source: Source) {
    const file = await openFile(source, job);
    return reported(job, await withFrames(file, options, job, (reader) => transcode(reader, options, job)));
  },

  async encode(job: Job, given: GivenEncodeOptions, picture: Picture | { planes: Plane[] }) {
    if (typeof picture === "object" && picture !== null && "planes" in picture) {
      const options = { ...given, format: namedFormat(given) };
      return reported(job, await encodePlanes(checkPlanes(picture.planes), options, job));
    }
    const opened = await openPicture(picture, job);
    const options = settleFormat(given, opened.header);
    return reported(job, await withFrames(opened, options, job, (reader) => encodePicture(reader, options, job)));
  },

  async thumbnail(job: Job, options: GivenThumbnailOptions, picture: Picture) {
    return reported(job, await makeThumbnail(picture, options, job));
  },

  async thumbnails(job: Job, options: GivenThumbnailOptions, picture: Picture, widths: number[]) {
    const { makeThumbnails } = await import("../pipeline/srcset.ts");
    return (await makeThumbnails(picture, options, widths, job)).map((written) => reported(job, written));
  },

  async optimize(job: Job, options: OptimizeOptions, source: Source) {
    const { optimizeFile } = await import("../pipeline/optimize.ts");
    return reported(job, await optimizeFile(source, options, job));
  },

  async compare(job: Job, options: CompareOptions, a: Picture, b: Picture) {
    const readers = [];
    for (const picture of [a, b])
      readers.push(await pageOf(await openPicture(picture, job), options.page ?? 0, options, job));
    return comparePictures(readers, options, job);
  },
} satisfies Record<string, Work>;
