// Reads GIF. What no frame covers is transparent, as in browsers.
import { footprint, view } from "../../backends/wasm/heap.ts";
import type { Animation, Header, Open } from "../../core/codec.ts";
import { composite, compositorNeed, type Patch } from "../../core/compositor.ts";
import { rowBytes, rowsFrom, STRIP_BYTES, stripBytes } from "../../core/rows.ts";
import { corrupt, endsEarly } from "../../errors.ts";
import type { Input } from "../../io/input.ts";
import { type Pace, sumNeeds, timeFor } from "../../memory/need.ts";
import type { Shape } from "../../types.ts";
import { type GifFrame, LABEL, readFrame, readPieces, readScreen } from "./blocks.ts";
import { colorsOf, frameHeapBytes, type Gif, readPixels } from "./frame.ts";

const MAX_SIDE = 65535;
const PACE: Pace = { sample: 4, row: 600 };

/** From the first frame's data to the end, or to `most`. */
async function countFrames(input: Input, most = Number.POSITIVE_INFINITY): Promise<number> {
  let frames = 1;
  while (frames < most && (await readPieces(input)) && typeof (await readFrame(input)) !== "string") frames++;
  return frames;
}

async function* patchesOf(first: GifFrame, gif: Gif, canvas: Shape, partial: boolean): AsyncGenerator<Patch> {
  const { input, job } = gif;
  let next: GifFrame | "end" | "cut" = first;
  for (; typeof next !== "string"; next = await readFrame(input)) {
    const frame: GifFrame = next;
    const { width, height } = frame;
    if (width * height > canvas.width * canvas.height)
      throw corrupt(
        LABEL,
        `a frame of ${width} x ${height} is larger than its ${canvas.width} x ${canvas.height} canvas`,
      );
    // An empty frame only passes time.
    const shape = { ...canvas, width: Math.max(1, width), height: width > 0 ? height : 0 };
    yield {
      ...frame,
      blends: true,
      rows: async (scope) => rowsFrom(shape, job, await readPixels(frame, gif, { channels: 4, partial }, scope), scope),
    };
  }
  if (next === "cut")
    job.warn("input-truncated", "This GIF lacks its end marker, so frames may be missing.", { label: "GIF" });
}

async function openAnimation(first: GifFrame, gif: Gif, header: Header): Promise<Animation | undefined> {
  const { input, job } = gif;
  let count: number | undefined;
  if (input.canSeek) {
    const { position } = input;
    count = await countFrames(input, job.limits.frames + 1);
    input.seek(position);
    if (count === 1) return undefined;
  }
  const shape: Shape = { width: header.width, height: header.height, channels: 4, depth: 8 };
  const heap = frameHeapBytes(shape.width * shape.height, input) + footprint(Math.max(STRIP_BYTES, 4 * MAX_SIDE));
  return {
    shape,
    count,
    loop: first.loop ?? 1,
    need: () => sumNeeds([compositorNeed(shape, true), { heap, cpuMs: timeFor(shape, PACE) }]),
    frames: (partial) => composite(shape, patchesOf(first, gif, shape, partial), job),
  };
}

export const open: Open = async (input, job) => {
  const screen = await readScreen(input);
  const frame = await readFrame(input);
  if (typeof frame === "string") throw frame === "cut" ? endsEarly(LABEL) : corrupt(LABEL, "it has no frame");
  const gif: Gif = { input, job, palette: screen.palette };
  const pixels = frame.width * frame.height;
  if (pixels === 0) throw corrupt(LABEL, "its first frame is empty");
  colorsOf(frame, gif);

  const width = Math.max(screen.width, frame.x + frame.width);
  const height = Math.max(screen.height, frame.y + frame.height);
  const channels = frame.transparentIndex !== undefined || pixels < width * height ? 4 : 3;
  const shape: Shape = { width, height, depth: 8, channels };
  const header: Header = {
    ...shape,
    format: "gif",
    frames: 1,
    loop: frame.loop ?? 1,
    metadata: {},
    unread: frame.unread,
  };
  return {
    header,
    need: () => ({ heap: footprint(stripBytes(shape)) + frameHeapBytes(pixels, input), cpuMs: timeFor(shape, PACE) }),

    async rows({ partial }) {
      const drawRow = await readPixels(frame, gif, { channels, partial }, job.arena.scope());
      if (typeof (await readFrame(input)) !== "string") header.frames = 2;
      return rowsFrom(shape, job, (target, y) => {
        view.u8(target, rowBytes(shape)).fill(0);
        if (y >= frame.y && y < frame.y + frame.height) drawRow(target + frame.x * channels, y - frame.y);
      });
    },

    countFrames: () => countFrames(input),
    animation: () => openAnimation(frame, gif, header),
  };
};
