// What a worker does. It has one job at a time, and its caches only save time, so the page may end it at will.
import { transferErrorData } from "./error-transfer.ts";
import "@lib/formats/heic.js";
import { findGpu } from "@lib/backends/webgpu/device.js";
import { compare, decodeFrames } from "@lib/index.js";
import { METHODS, type Timing, testPicture, timeEngines } from "@lib/tuning/timing.js";
import type { Comparison, Image, Progress } from "@lib/types.js";
import { expose } from "comlink";
import { callOf, isAnimation, type Options, type Source } from "../recipe.ts";
import { type Banded, banded } from "./bands.ts";
import { convert, type Result } from "./convert.ts";
import type { Point, Survey } from "./curves.ts";
import type { Drawn, View } from "./inside.ts";
import { hasScore, inputOf, originalFrames, originalOf, pairOf, pixelsOf, rereading } from "./pictures.ts";
import { drawErrors } from "./pixels.ts";
import { throttled } from "./progress.ts";
import type { Entry } from "./zip.ts";

type Written = Pick<Result, "blob" | "frames">;

let controller = new AbortController();

/** A file that only the browser reads may come back as it was. */
async function resultOf(
  source: Source,
  options: Options,
  blob: Blob,
  signal: AbortSignal,
): Promise<Image & { isAnimation: boolean }> {
  const { isTheFile, info } = await inputOf(source);
  if (callOf(options, info).command === "optimize" && !isTheFile)
    return { ...(await originalOf(source, options, signal)), isAnimation: false };
  return { ...(await pixelsOf(blob, rereading(options), signal)), isAnimation: isAnimation(info) };
}

const jobs = {
  cancel(): void {
    controller.abort();
    controller = new AbortController();
  },

  original: (source: Source, options: Options): Promise<Banded> =>
    banded(originalFrames(source, options, controller.signal)),

  convert: (source: Source, options: Options, report: (progress: Progress) => void, threads?: number) =>
    convert(source, options, { threads, report, signal: controller.signal }),

  /** Tells of each step as it is done: the result's pixels, its figures, and its score, which takes longest. */
  async review(
    source: Source,
    options: Options,
    { blob, frames }: Written,
    tell: (step: { picture?: Banded; comparison?: Comparison; score?: number }) => void,
  ): Promise<void> {
    const { signal } = controller;
    const result = await resultOf(source, options, blob, signal);
    const plays = frames > 1 && result.isAnimation;
    await tell({ picture: await banded(plays ? decodeFrames(blob, { ...rereading(options), signal }) : [result]) });
    const pair = await pairOf(await originalOf(source, options, signal), result, options, signal);
    await tell({ comparison: await compare(...pair, { signal }) });
    if (hasScore(result)) await tell({ score: (await compare(...pair, { perceptual: true, signal })).ssimulacra2 });
  },

  async errorMap(source: Source, options: Options, blob: Blob): Promise<Banded> {
    const { signal } = controller;
    const [original, result] = [
      await originalOf(source, options, signal),
      await resultOf(source, options, blob, signal),
    ];
    return banded([drawErrors(...(await pairOf(original, result, options, signal)))]);
  },

  async curves(source: Source, options: Options, survey: Survey, report: (point: Point) => void): Promise<void> {
    const { signal } = controller;
    const { measureCodecs } = await import("./curves.ts");
    for await (const point of measureCodecs(await originalOf(source, options, signal), options, survey, signal))
      await report(point);
  },

  async inside(
    source: Source,
    options: Options,
    view: View,
    side: number,
  ): Promise<Omit<Drawn, "image"> & { picture: Banded }> {
    const { signal } = controller;
    const { drawInside } = await import("./inside.ts");
    const { image, ...about } = await drawInside(
      view,
      await originalOf(source, options, signal),
      side,
      options,
      signal,
    );
    return { ...about, picture: await banded([image]) };
  },

  adapter: async () => (await findGpu())?.info,

  async benchmark(width: number, height: number, report: (timing: Timing) => void): Promise<void> {
    const { signal } = controller;
    for await (const timing of timeEngines(testPicture(width, height), METHODS, { signal })) await report(timing);
  },

  zip: async (entries: Entry[], report: (fraction: number) => void): Promise<Blob> =>
    (await import("./zip.ts")).zipOf(entries, throttled(report)),
};

export type Jobs = typeof jobs;

export function serve(port: MessagePort): void {
  transferErrorData();
  expose(jobs, port);
  // A visitor tries many settings, so the device is opened now, and "auto" need not count its start-up against the GPU.
  findGpu();
}
