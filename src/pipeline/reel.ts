// Frames and pages. A plan is made for one picture, so an animation stands before it as a reader of its current frame,
// and the plan's tree is opened once for each.

import { FORMATS, formatsWhere } from "../codecs/index.ts";
import type { Animation, Clip, DecodedRows, FrameRows, Header, Reader } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import type { Node } from "../core/node.ts";
import { hasAlpha } from "../core/rows.ts";
import { type BlockwaveError, invalidOption } from "../errors.ts";
import type { Need } from "../memory/need.ts";
import type { OutputFormat, Shape } from "../types.ts";
import { stackOf } from "./stack.ts";

type Options = { partial?: boolean };
export type FrameOptions = Options & { page?: number; anim?: boolean; format?: OutputFormat };

function noSuchPage(index: number, count: number): BlockwaveError {
  const advice = count === 1 ? "Leave page out." : `Choose one from 0 to ${count - 1}.`;
  return invalidOption(`page is ${index}, but this file has ${count === 1 ? "one picture" : count}. ${advice}`);
}

export class Reel implements Reader {
  readonly header: Header;
  readonly count: number | undefined;
  readonly loop: number;
  private current: FrameRows | undefined;

  constructor(
    header: Header,
    private readonly source: Animation,
    private readonly partial: boolean,
    private readonly job: Job,
  ) {
    this.header = { ...header, ...source.shape, startsOpaque: !hasAlpha(header) };
    this.count = source.count;
    this.loop = source.loop;
  }

  get video(): Animation["video"] {
    return this.source.video;
  }

  need(): Need {
    return this.source.need();
  }

  async prepare(): Promise<void> {
    await this.source.prepare?.();
  }

  async rows(): Promise<DecodedRows> {
    return (this.current as FrameRows).rows;
  }

  requireFrames(count: number): void {
    const { format, width, height } = this.header;
    this.job.requireFrames(FORMATS[format].label, count, width, height);
  }

  /** Opens `root` for each frame. What it allocated goes when the next is asked for. */
  async *play<Result>(root: Node<Result>): AsyncGenerator<{ result: Result; durationMs: number }> {
    const scope = this.job.arena.scope();
    const { cpuMs = 0, timeAdvice } = this.job.account.stated;
    let count = 0;
    for await (const frame of this.source.frames(this.partial)) {
      this.requireFrames(++count);
      // Where the frames could not be counted, the plan stated the time of one.
      if (this.count === undefined) this.job.requireTime({ cpuMs: count * cpuMs, timeAdvice });
      this.current = frame;
      yield { result: await root.open(this.job, scope), durationMs: frame.durationMs };
      this.job.account.renew();
      scope.release();
    }
  }

  /** The frames as `root` gives them, which have `shape`. */
  clip(root: Node, shape: Shape): Clip {
    const played = this.play(root);
    async function* frames(): Clip["frames"] {
      for await (const { result, durationMs } of played) yield { rows: result, durationMs };
    }
    return { ...shape, loop: this.loop, count: this.count, frames: frames() };
  }

  /** A reader of one frame, which the frames before it are drawn for. */
  frame(index: number): Reader {
    if (this.count !== undefined && index >= this.count) throw noSuchPage(index, this.count);
    const { seek } = this.source;
    if (!seek) this.requireFrames(index + 1);
    return {
      header: { ...this.header, frames: 1 },
      need: () => seek?.need() ?? { ...this.need(), cpuMs: (index + 1) * (this.need().cpuMs ?? 0) },
      prepare: () => this.prepare(),
      rows: async () => {
        // The iterator is left open, since the frame's rows last only as long as it does.
        const frames = (seek?.frames(this.partial, index) ?? this.source.frames(this.partial))[Symbol.asyncIterator]();
        for (let count = seek ? index : 0; ; count++) {
          const { done, value } = await frames.next();
          if (done && seek)
            throw invalidOption(`page is ${index}, but this file has no such frame. Choose an earlier one.`);
          if (done) throw noSuchPage(index, count);
          if (count === index) return value.rows;
        }
      },
    };
  }
}

async function openReel(
  reader: Pick<Reader, "header" | "animation">,
  { partial = false }: Options,
  job: Job,
): Promise<Reel | undefined> {
  const animation = await reader.animation?.();
  return animation && new Reel(reader.header, animation, partial, job);
}

/** All the frames, held to the limits. Nothing for a still. */
export async function reelOf(
  reader: Pick<Reader, "header" | "animation">,
  options: Options,
  job: Job,
): Promise<Reel | undefined> {
  const reel = await openReel(reader, options, job);
  reel?.requireFrames(reel.count ?? 1);
  return reel;
}

/** The reader of a frame or page. */
export async function pageOf(reader: Reader, index: number, options: Options, job: Job): Promise<Reader> {
  if (index === 0) return reader;
  if (!reader.page) {
    const reel = await openReel(reader, options, job);
    if (!reel && reader.header.frames > 1)
      throw invalidOption(
        `Only the first frame of this ${FORMATS[reader.header.format].label} can be read. Leave page out.`,
      );
    if (!reel) throw noSuchPage(index, 1);
    return reel.frame(index);
  }
  if (index >= reader.header.frames) throw noSuchPage(index, reader.header.frames);
  const page = await reader.page(index);
  if (!page.isRanged)
    job.requirePixels(`page of the ${FORMATS[page.header.format].label}`, page.header.width, page.header.height);
  return page;
}

/** Lends `work` the one picture that a job takes, and warns if the caller may not know that there are others. */
export async function withOnePicture<T>(
  reader: Reader,
  options: Options & { page?: number },
  job: Job,
  work: (reader: Reader) => Promise<T>,
): Promise<T> {
  const result = await work(await pageOf(reader, options.page ?? 0, options, job));
  if (options.page === undefined) warnOfOthers(reader, job);
  return result;
}

export function warnOfOthers({ header, animation, page }: Reader, job: Job): void {
  if (header.frames < 2) return;
  const animated = formatsWhere(({ traits }) => traits.animates).join(", ");
  const choose = "Set page to choose one";
  const advice = animation ? ` ${choose}, or anim to keep all in ${animated}.` : page ? ` ${choose}.` : "";
  job.warn(
    "frames-dropped",
    `This ${FORMATS[header.format].label} has more ${page ? "pictures" : "frames"}, and only the first was taken.${advice}`,
    { unit: page ? "pages" : "frames", input: "source" },
  );
}

/** Lends `work` all the frames if the options ask for them and the format can hold them, and otherwise one picture. */
export async function withFrames<T>(
  reader: Reader,
  options: FrameOptions,
  job: Job,
  work: (reader: Reader) => Promise<T>,
): Promise<T> {
  const animates = options.format ? FORMATS[options.format].traits.animates : "onRequest";
  const { anim = animates === "byDefault" || reader.isFrames === true, page } = options;
  const isStack = options.format && FORMATS[options.format].traits.isVideo && reader.page && reader.header.frames > 1;
  const frames = isStack ? { header: reader.header, animation: async () => stackOf(reader, job) } : reader;
  const reel = anim && animates && page === undefined ? await reelOf(frames, options, job) : undefined;
  return reel ? work(reel) : withOnePicture(reader, options, job, work);
}
