// `targetScore`: a writer that holds the picture, writes it at one setting after another, and reads each file back to score it.
// An animation's score is that of its worst frame.
import { bytesOf } from "../backends/wasm/heap.ts";
import { FORMATS } from "../codecs/index.ts";
import type { Clip, ClipWriter, FrameRows, WriteOptions, Writer } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { imageRows, RowCursor, type Rows, rasterBytes, rowBytes, STRIP_BYTES, shapeOf } from "../core/rows.ts";
import { COLORS_DIAL, type Dial, expectedLevel, fitToScore, QUALITY_DIAL, type Scored } from "../core/score-search.ts";
import { collectImage } from "../core/transfer.ts";
import { usedShare } from "../core/used-range.ts";
import { frameBytes } from "../core/video.ts";
import { FileSink, type Sink } from "../io/sink.ts";
import { type Need, sumNeeds, timeFor } from "../memory/need.ts";
import type { Frame, Image, OutputFormat, Shape } from "../types.ts";
import { planDecode } from "./decode.ts";
import { Scorer } from "./metrics/perceptual.ts";
import { backdropsFor, hasScore, LEAST_SIDE } from "./metrics/score.ts";
import { openOutput, openPicture } from "./picture.ts";
import { createDepthWarning } from "./plan.ts";
import { reelOf } from "./reel.ts";
import { convert } from "./stages/convert.ts";

type Settings = WriteOptions<{ codebook?: Uint8Array; dither?: number }>;
type Coder = Pick<Writer, "layout" | "need">;

/** A picture or the frames of an animation, and what writes them. */
interface Held {
  images: Image[];
  write(settings: Settings, sink: Sink): Promise<Uint8Array>;
}

const USUAL_ATTEMPTS = 5;
/** Memory is stated for a setting this many levels finer than the one expected. */
const LEVEL_MARGIN = 1;
/** For a reader's tables and rows, the stages that convert both pictures, and an animation's canvases. */
const READING = { bytes: 8 * STRIP_BYTES, rows: 96, canvases: 3, pace: { sample: 10 } };
/** One colour more may add many points, and these lie between. */
const DITHERS = [0.75, 0.5, 0.25, 0].map((dither) => ({ dither }));
const ROWS_PER_CHECKPOINT = 16;
/** The metric sees samples as a screen shows them. Deep ones that use less of their range than this, as a CT scan's do, look flat. */
const LEAST_SEEN_SHARE = 1 / 4;

async function scoreFile(
  images: Image[],
  file: Uint8Array,
  { codebook, metadata }: Settings,
  job: Job,
): Promise<number> {
  const reading = { autoOrient: false, depth: "source", codebook } as const;
  async function scoreOf(image: Image, rows: Rows): Promise<number> {
    const given = await openPicture({ ...image, metadata: { icc: metadata.icc } }, job);
    const scope = job.arena.scope();
    const pictures = [await planDecode(given, reading, job).chain.node.open(job, scope), rows];
    const scorer = await Scorer.open(pictures, backdropsFor(image), job, scope);
    const [original, decoded] = pictures.map((one) => new RowCursor(one));
    for (let y = 0; y < image.height; y++) {
      scorer.addRows((await original.take(1)).address, (await decoded.take(1)).address);
      if (y % ROWS_PER_CHECKPOINT === 0) await job.checkpoint("compare", y / image.height);
    }
    return scorer.score;
  }

  const reader = await openOutput(file, job);
  const reel = images.length > 1 ? await reelOf(reader, {}, job) : undefined;
  const { node } = planDecode(reel ?? reader, reading, job).chain;
  if (!reel) return scoreOf(images[0], await node.open(job, job.arena.scope()));
  let [least, index] = [Number.POSITIVE_INFINITY, 0];
  for await (const { result } of reel.play(node)) {
    // The frame's own blocks must outlast those that scoring it takes.
    const decoded = await collectImage(result, job, job.arena.scope());
    least = Math.min(least, await job.arena.briefly(() => scoreOf(images[index++], imageRows(decoded, job.arena))));
    job.arena.hold(-rasterBytes(decoded));
  }
  return least;
}

async function holdPicture(writer: Writer, rows: Rows, job: Job): Promise<Held> {
  const isAtHand = rows.resident && rows.depth <= 8;
  const image = isAtHand
    ? { ...shapeOf(rows), data: rows.resident as Uint8Array }
    : await collectImage(rows, job, job.arena.scope());
  async function write(settings: Settings, sink: Sink): Promise<Uint8Array> {
    const { chain } = planDecode(await openPicture(image, job), { raw: true }, job);
    chain.add((shape) => convert(shape, writer.layout(shape, settings)));
    return writer.write(await chain.node.open(job, job.arena.scope()), settings, job, sink);
  }
  return { images: [image], write };
}

const heldFrameBytes = (shape: Shape, { clip }: Settings): number =>
  rasterBytes(shape) + (clip?.video ? frameBytes(clip.video) : 0);

async function holdClip(writer: ClipWriter, clip: Clip, options: Settings, job: Job): Promise<Held> {
  const images: (Frame & Pick<Rows, "video">)[] = [];
  for await (const { rows, durationMs } of clip.frames) {
    // Frames that could not be counted were not planned for.
    if (clip.count === undefined) await job.account.claim(heldFrameBytes(clip, options));
    images.push({ ...(await collectImage(rows, job, job.arena.scope())), durationMs, video: rows.video });
    if (clip.count === undefined) job.arena.hold(-rasterBytes(clip));
  }
  async function* frames(): AsyncGenerator<FrameRows> {
    const scope = job.arena.scope();
    for (const image of images) {
      yield { rows: { ...imageRows(image, scope), video: image.video }, durationMs: image.durationMs };
      scope.release();
    }
  }
  return { images, write: (settings, sink) => writer.write({ ...clip, frames: frames() }, settings, job, sink) };
}

/** `writer`, held to `targetScore`. A format that has neither a quality nor a palette is left as it is. */
export function scored(writer: Writer, format: OutputFormat): Writer {
  const { label, traits, options: own } = FORMATS[format];
  const isLossless = traits.lossless === "always";
  if ((isLossless || traits.ignoresQuality) && !("colors" in own)) return writer;
  const dial: Dial<object> = "colors" in own ? COLORS_DIAL : QUALITY_DIAL;
  const settingsAt = (options: Settings, level: number): Settings => ({ ...options, ...dial.optionsAt(level) });

  function need(coder: Coder, shape: Shape, options: Settings, job: Job): Need {
    const level = Math.max(dial.finest, expectedLevel(dial, options.targetScore as number) - LEVEL_MARGIN);
    const needs = [settingsAt(options, level), ...(isLossless ? [options] : [])].map((settings) =>
      coder.need({ ...shape, ...coder.layout(shape, settings) }, settings, job),
    );
    const most = (part: "heap" | "held" | "sinkBytes" | "cpuMs"): number =>
      Math.max(...needs.map((one) => one[part] ?? 0));
    const attempt = sumNeeds([
      {
        ...needs[0],
        heap: most("heap"),
        held: most("held") + FileSink.heldFor(most("sinkBytes")),
        cpuMs: most("cpuMs"),
      },
      { heap: READING.bytes + READING.rows * rowBytes(shape), cpuMs: timeFor(shape, READING.pace) },
      { heap: options.clip ? READING.canvases * rasterBytes({ ...shape, channels: 4 }) : 0 },
      writer.rereadNeed?.(shape) ?? {},
      Scorer.need(shape, backdropsFor(shape)),
    ]);
    const bestFile = Math.min(rasterBytes(shape), most("sinkBytes") || most("held") / 2);
    return {
      ...attempt,
      held: attempt.held + (options.clip?.count ?? 1) * heldFrameBytes(shape, options) + bestFile,
      cpuMs: USUAL_ATTEMPTS * attempt.cpuMs,
      timeAdvice: "Give quality instead of a score, lower effort, or ask for a smaller result.",
    };
  }

  async function search(coder: Coder, { images, write }: Held, options: Settings, job: Job): Promise<Uint8Array> {
    const { arena } = job;
    const [image] = images;
    const target = options.targetScore as number;
    const fileAt = async (settings: Settings): Promise<Uint8Array> => {
      const { sinkBytes = 0 } = coder.need({ ...image, ...coder.layout(image, settings) }, settings, job);
      const sink = new FileSink(job, sinkBytes);
      const file = await arena.briefly(async () => sink.finish(await write(settings, sink)));
      arena.hold(file.length);
      return file;
    };
    // A palette has no place for a grey profile.
    if (isLossless && image.channels < 3 && options.metadata.icc) return fileAt(options);
    if (!hasScore(image)) {
      job.warn(
        "score-unavailable",
        `A picture under ${LEAST_SIDE} x ${LEAST_SIDE} has no score, so this is its best ${label}.`,
        { cause: "image-too-small" },
      );
      return fileAt(isLossless ? options : settingsAt(options, dial.finest));
    }
    const attempt = async (setting: object): Promise<Scored> => {
      const file = await fileAt({ ...options, ...setting });
      return { file, score: await arena.briefly(() => scoreFile(images, file, options, job)) };
    };
    const { file, score } = await fitToScore(dial, {
      target,
      attempt,
      discard: ({ length }) => arena.hold(-length),
      variants: dial === COLORS_DIAL && options.dither === undefined ? DITHERS : writer.variants,
    });
    if (isLossless) {
      const exact = await fileAt(options);
      if (score < target || exact.length <= file.length) return exact;
      if (image.depth > 8) job.addDiagnostics(createDepthWarning(image.depth));
      return file;
    }
    if ((await usedShare([{ shape: image, whole: bytesOf(image.data) }], job)) < LEAST_SEEN_SHARE)
      job.warn(
        "score-unavailable",
        "These deep samples use little of their range, so a score cannot see their detail. Give quality or window.",
        { cause: "narrow-range" },
      );
    if (score < target)
      job.warn(
        "score-not-reached",
        `The best ${label} of this picture scores ${Math.floor(10 * score) / 10}, short of ${target}. Lower targetScore, or use a lossless format.`,
        { score, targetScore: target },
      );
    return file;
  }

  const scoredClips = (clips: ClipWriter): ClipWriter => ({
    layout: clips.layout,
    need: (...args) => need(clips, ...args),
    write: async (clip, options, job) => search(clips, await holdClip(clips, clip, options, job), options, job),
  });
  return {
    ...writer,
    need: (...args) => need(writer, ...args),
    write: async (rows, options, job) => search(writer, await holdPicture(writer, rows, job), options, job),
    // An animated PNG has no palette.
    clips: writer.clips && !isLossless ? scoredClips(writer.clips) : writer.clips,
  };
}
