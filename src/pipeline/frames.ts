// Frames that a caller passed as pixels, as an animation to plan on.
import { footprint } from "../backends/wasm/heap.ts";
import { DEFAULT_FORMATS } from "../codecs/index.ts";
import type { FrameRows, Header, Reader } from "../core/codec.ts";
import { checkImage, withPixels } from "../core/image.ts";
import type { Job } from "../core/job.ts";
import { imageRows, shapeOf, stripBytes } from "../core/rows.ts";
import { invalidOption } from "../errors.ts";
import type { Need } from "../memory/need.ts";
import type { Frame, Frames, FrameToWrite, Image, Shape } from "../types.ts";

/** Of a frame that does not say. Browsers show a GIF's frames of no length for as long. */
const USUAL_DURATION_MS = 100;

export const describeShape = ({ width, height, channels, depth }: Shape): string =>
  `${width} x ${height} with ${channels} channels of ${depth} bits`;

export const isFrames = (value: unknown): value is Frames =>
  typeof value === "object" && value !== null && "frames" in value && !("data" in value);

function iteratorOf({ frames }: Frames): AsyncIterator<FrameToWrite> | Iterator<FrameToWrite> {
  if (typeof frames === "object" && frames !== null) {
    if (Symbol.asyncIterator in frames) return frames[Symbol.asyncIterator]();
    if (Symbol.iterator in frames) return frames[Symbol.iterator]();
  }
  throw invalidOption("frames must be a list, or another iterable, of images.");
}

export async function openFrames(given: Frames, job: Job): Promise<Reader> {
  const { loop = 0 } = given;
  if (!Number.isInteger(loop) || loop < 0) throw invalidOption(`loop must be a whole number from 0, not ${loop}.`);
  const iterator = iteratorOf(given);
  // The caller's own clean-up has no job left to fail.
  job.account.onClose(() => void (async () => iterator.return?.())().catch(() => undefined));
  const take = async (): Promise<Frame | undefined> => {
    const { done, value: given } = await job.callOut(() => iterator.next());
    if (done) return undefined;
    const value = withPixels(given) as (Image | ImageData) & { durationMs?: number };
    const image = checkImage(value);
    const { durationMs = USUAL_DURATION_MS } = value;
    if (Number.isFinite(durationMs) && durationMs >= 0) return { ...image, durationMs };
    throw invalidOption(`A frame's durationMs must be a number from 0, not ${durationMs}.`);
  };

  const first = await take();
  if (!first) throw invalidOption("An animation needs at least one frame.");
  job.requirePixels("frame", first.width, first.height);
  const shape = shapeOf(first);
  async function* frames(): AsyncGenerator<FrameRows> {
    const scope = job.arena.scope();
    for (let frame = first, index = 0; frame; frame = await take(), index++) {
      if (describeShape(frame) !== describeShape(shape))
        throw invalidOption(
          `Frame ${index} is ${describeShape(frame)}, but the first is ${describeShape(shape)}. Make them alike.`,
        );
      yield { rows: imageRows(frame, scope), durationMs: frame.durationMs };
      scope.release();
    }
  }

  const header: Header = { ...shape, format: DEFAULT_FORMATS.exact, frames: 1, loop, metadata: first.metadata ?? {} };
  const need = (): Need => ({ heap: footprint(stripBytes(shape)) });
  const count = Array.isArray(given.frames) ? given.frames.length : undefined;
  return {
    header,
    isFrames: true,
    need,
    async rows() {
      const rows = imageRows(first, job.arena);
      if (await take()) header.frames = 2;
      return rows;
    },
    animation: async () => ({ shape, loop, count, need, frames }),
  };
}
