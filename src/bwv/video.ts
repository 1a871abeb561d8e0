// What the formats that store planes of video share: their readers and writers, and the way to and from rows of pixels.
import { footprint } from "../backends/wasm/heap.ts";
import { clamp } from "../core/bytes.ts";
import type {
  Animation,
  Clip,
  ClipWriter,
  FrameRows,
  Header,
  Reader,
  WriteOptions,
  Writer,
  WriterNeed,
} from "../core/codec.ts";
import { clipOfStill } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { type Rows, rowBytes, shapeOf } from "../core/rows.ts";
import {
  frameBytes,
  INTERLACINGS,
  type PlanarFrame,
  planesOfFrame,
  type VideoFormat,
  withChroma,
} from "../core/video.ts";
import { corrupt, invalidOption } from "../errors.ts";
import type { Sink } from "../io/sink.ts";
import type { Scope } from "../memory/arena.ts";
import { type Need, sumNeeds, timeFor } from "../memory/need.ts";
import type { ChromaOptions } from "../options/groups/chroma.ts";
import type { Shape } from "../types.ts";
import {
  type BytePlane,
  copyIn,
  copyOut,
  joinBytes,
  joinPlanes,
  newPlane,
  planesBytes,
  splitPlanes,
} from "./planes.ts";

/** Frames that come as pixels are timed in microseconds. */
const TICKS_PER_SECOND = 1e6;
export const MAX_TICKS = 2 ** 31 - 1;
/** The level of black in video's range, and how many levels luma and chroma have above it. */
const LIMITED = { black: 16, luma: 219, chroma: 224 };
const LEVELS = 256;
const CONVERTING_PACE = { sample: 2 };

/** What converting one frame takes, either way. */
function convertingNeed(format: VideoFormat): Need {
  const shape = { ...format, depth: 8 };
  const heap = planesBytes(format) + joinBytes(format) + footprint(rowBytes(shape)) + 3 * footprint(LEVELS);
  return { heap, cpuMs: timeFor(shape, CONVERTING_PACE) };
}

/** Takes planes from video's range to the full one, or back. */
async function changeRange(planes: BytePlane[], toFull: boolean, job: Job, scope: Scope): Promise<void> {
  const kernels = await job.kernels("bwv");
  for (const [index, { address, stride, height }] of planes.entries()) {
    const [full, limited, gain] =
      index === 0 ? [0, LIMITED.black, 255 / LIMITED.luma] : [128, 128, 255 / LIMITED.chroma];
    const levelOf = (level: number): number =>
      toFull ? full + (level - limited) * gain : limited + (level - full) / gain;
    const table = Uint8Array.from({ length: LEVELS }, (_, level) => clamp(Math.round(levelOf(level)), 0, 255));
    kernels.mapBytes(address, stride * height, scope.put(table));
  }
}

/** Pixels are square and whole, whatever a video's samples are. */
function warnOfSampling({ aspect: [across, down], interlacing }: VideoFormat, job: Job): void {
  if (across !== down && across * down > 0)
    job.warn(
      "pixel-aspect-ignored",
      `This video's pixels are not square (${across}:${down}), but were taken so. Scale it first to keep its shape.`,
      { horizontal: across, vertical: down },
    );
  if (!["p", "?"].includes(INTERLACINGS[interlacing]))
    job.warn(
      "interlacing-ignored",
      "This video is interlaced, but its frames were taken whole. Deinterlace it first, or motion shows as combs.",
      { label: "video" },
    );
}

/** Its pixels are made only if they are asked for. */
function rowsOfFrame(frame: PlanarFrame, format: VideoFormat, job: Job, scope: Scope): Rows {
  let pixels: Rows | undefined;
  async function convert(): Promise<Rows> {
    warnOfSampling(format, job);
    const colors = planesOfFrame(format).map((size) => {
      const plane = newPlane(scope, size);
      copyIn(plane, { ...size, x: 0, y: 0 }, frame.samples.subarray(size.offset));
      return plane;
    });
    if (!format.isFullRange) await changeRange(colors, true, job, scope);
    return joinPlanes({ colors }, format, job, scope);
  }
  const next: Rows["next"] = async () => {
    pixels ??= await convert();
    return pixels.next();
  };
  return { ...shapeOf({ ...format, depth: 8 }), video: frame, next };
}

export interface VideoSource extends Pick<Animation, "loop" | "count" | "prepare"> {
  label: string;
  format: VideoFormat;
  /** Memory for reading `count` frames or more, and time for one. */
  need(count: number | undefined): Need;
  /** From frame `first` on, and at most `count`. */
  frames(partial: boolean, first: number, count?: number): AsyncIterable<PlanarFrame>;
  /** Used instead of `frames`. */
  countFrames(): Promise<number>;
}

export function videoReader(
  source: VideoSource,
  header: Pick<Header, "format" | "metadata" | "frames">,
  job: Job,
): Reader {
  const { format, loop, count } = source;
  const shape = shapeOf({ ...format, depth: 8 });
  const need = (frames?: number): Need => sumNeeds([source.need(frames), convertingNeed(format)]);
  async function* frames(partial: boolean, first = 0, most?: number): AsyncGenerator<FrameRows> {
    const scope = job.arena.scope();
    for await (const frame of source.frames(partial, first, most)) {
      yield { rows: rowsOfFrame(frame, format, job, scope), durationMs: (1000 * frame.ticks) / format.ticksPerSecond };
      scope.release();
    }
  }
  return {
    header: { ...header, ...shape, loop },
    need: () => need(1),
    async rows({ partial }) {
      const { done, value } = await frames(partial, 0, 1).next();
      if (done) throw corrupt(source.label, "it has no whole frame");
      return value.rows;
    },
    countFrames: async () => count ?? source.countFrames(),
    animation: async () => ({
      shape,
      loop,
      count,
      video: format,
      need: () => need(count),
      frames,
      seek: { need: () => need(1), frames: (partial, first) => frames(partial, first, 1) },
    }),
  };
}

export interface Video extends Pick<Clip, "loop" | "count"> {
  format: VideoFormat;
  frames: AsyncIterable<PlanarFrame>;
}

export type VideoOptions = WriteOptions<ChromaOptions>;

export interface VideoCoder extends Pick<Writer, "holds"> {
  label: string;
  /** Of the colour planes that are made from pixels. */
  isFullRange: boolean;
  /** Memory for `count` frames, and time for one. */
  need(format: VideoFormat, count: number | undefined, options: VideoOptions, job: Job): WriterNeed;
  write(video: Video, options: VideoOptions, job: Job, sink: Sink): Promise<Uint8Array>;
}

export function videoWriter(coder: VideoCoder): Writer<ChromaOptions> {
  function formatOf({ width, height, channels }: Shape, { subsampling = "auto", clip }: VideoOptions): VideoFormat {
    if (`${subsampling}` === "422")
      throw invalidOption(`A ${coder.label} is written with subsampling 420 or 444. Choose one.`);
    const isGrey = channels === 1;
    const given = clip?.video ?? {
      ...{ width, height, channels: isGrey ? 1 : 3, chromaShift: 1, isFullRange: coder.isFullRange || isGrey },
      ...{ siting: 0, interlacing: 0, aspect: [1, 1], ticksPerSecond: TICKS_PER_SECOND },
    };
    const chromaShift = isGrey ? 0 : subsampling === "auto" ? given.chromaShift : Number(`${subsampling}` === "420");
    return { ...given, chromaShift, siting: chromaShift === given.chromaShift ? given.siting : 0 };
  }

  async function* planesOf(
    clip: Clip,
    format: VideoFormat,
    given: VideoFormat | undefined,
    job: Job,
  ): AsyncGenerator<PlanarFrame> {
    const scope = job.arena.scope();
    for await (const { rows, durationMs } of clip.frames) {
      if (given && rows.video) {
        const { samples, ticks } = rows.video;
        const cell = 2 ** given.chromaShift;
        yield given.chromaShift === format.chromaShift
          ? rows.video
          : { samples: withChroma(samples, [cell, cell], format), ticks };
        continue;
      }
      const { colors } = await splitPlanes(rows, format, job, { heap: scope, stage: "encode" });
      if (!format.isFullRange) await changeRange(colors, false, job, scope);
      const samples = new Uint8Array(frameBytes(format));
      for (const [index, size] of planesOfFrame(format).entries())
        copyOut(colors[index], { ...size, x: 0, y: 0 }, samples.subarray(size.offset));
      scope.release();
      const ticks = Math.round((durationMs * format.ticksPerSecond) / 1000);
      const mostSeconds = Math.floor(MAX_TICKS / format.ticksPerSecond);
      if (ticks > MAX_TICKS)
        job.warn(
          "frame-timing-changed",
          `A frame may last at most ${mostSeconds} s here, so longer ones were shortened.`,
          { label: ".bwv file" },
        );
      yield { samples, ticks: Math.min(MAX_TICKS, ticks) };
    }
  }

  const clips: ClipWriter<ChromaOptions> = {
    layout: ({ channels }) => ({ channels: channels > 2 ? 3 : 1, depth: 8 }),
    need(shape, options, job) {
      const format = formatOf(shape, options);
      const own = coder.need(format, options.clip ? options.clip.count : 1, options, job);
      const converting = options.clip?.video ? {} : convertingNeed(format);
      return { ...own, ...sumNeeds([own, converting, { held: frameBytes(format) }]) };
    },
    write(clip, options, job, sink) {
      const format = formatOf(clip, options);
      return coder.write(
        { ...clip, format, frames: planesOf(clip, format, options.clip?.video, job) },
        options,
        job,
        sink,
      );
    },
  };
  return { ...clips, holds: coder.holds, clips, write: (rows, ...rest) => clips.write(clipOfStill(rows), ...rest) };
}
