// Reads WebP. libwebp decodes each still picture whole, and the container and the frames are ours.
import { footprint, view } from "../../backends/wasm/heap.ts";
import type { Animation, Open } from "../../core/codec.ts";
import { composite, compositorNeed, type Patch } from "../../core/compositor.ts";
import type { Job } from "../../core/job.ts";
import { imageRows, rowBytes, rowsFrom, STRIP_BYTES, stripBytes } from "../../core/rows.ts";
import { corrupt, endsEarly } from "../../errors.ts";
import type { Input } from "../../io/input.ts";
import type { Scope } from "../../memory/arena.ts";
import { type Need, sumNeeds, timeFor } from "../../memory/need.ts";
import type { Image, Shape } from "../../types.ts";
import { decoder, requireWebpSize } from "./libwebp.ts";
import { HEAD_BYTES, hasTrailers, type Outline, readOutline } from "./outline.ts";
import {
  buildFile,
  type Chunk,
  chunksOfFile,
  FRAME_FIELD_BYTES,
  FRAME_FLAG,
  isCutOff,
  LABEL,
  readUint24,
  type Still,
  splitChunks,
  stillOf,
} from "./riff.ts";

const RGBA = 4;
/** What describes a chunk in JavaScript. */
const CHUNK_OBJECT_BYTES = 256;
const NS_PER_PIXEL = 80;
/** libwebp's stack and static data, and the rows that it works on. */
const LIBRARY_BYTES = 2 * 2 ** 20;

/** For a picture of this size in a file of `fileBytes`. */
export function decodingNeed({ width, height, hasAlpha, isLossless }: Omit<Still, "chunks">, fileBytes: number): Need {
  const pixels = width * height;
  // libwebp holds its result, and a second picture where that is lossless or has alpha.
  const inLibrary = LIBRARY_BYTES + fileBytes + pixels * (RGBA + (isLossless ? RGBA : hasAlpha ? RGBA + 1 : 0));
  return {
    ...decoder.need(inLibrary),
    held: fileBytes + pixels * RGBA,
    cpuMs: (pixels * NS_PER_PIXEL) / 1e6,
  };
}

async function decodeStill(still: Still, job: Job, scope: Scope): Promise<Image> {
  const { width, height, chunks } = still;
  requireWebpSize(still);
  if (chunks.some(({ isCut }) => isCut)) throw endsEarly(LABEL);
  scope.hold(chunks.reduce((sum, { body }) => sum + body.length, width * height * RGBA));
  const decoded = await decoder.attempt(job, (library) => library.decode(buildFile(still)));
  if (!decoded) throw corrupt(LABEL, "its pixel data cannot be decoded");
  return { width, height, channels: RGBA, depth: 8, data: new Uint8Array(decoded.data.buffer) };
}

const frameChunks = (chunks: Chunk[]): Chunk[] => chunks.filter(({ type }) => type === "ANMF");
const stillIn = ({ body }: Chunk): Still => stillOf(splitChunks(body.subarray(FRAME_FIELD_BYTES)));

async function* patchesOf(input: Input, canvas: Shape, partial: boolean, job: Job): AsyncGenerator<Patch> {
  const file = await input.rest();
  const frames = frameChunks(chunksOfFile(file));
  const whole = frames.filter(({ isCut }, index) => !isCut || index === 0);
  if (whole.length < frames.length || isCutOff(file)) job.missingPixels(LABEL, partial);
  for (const frame of whole) {
    const still = stillIn(frame);
    const [x, y, , , durationMs] = [0, 3, 6, 9, 12].map((at) => readUint24(frame.body, at));
    const flags = frame.body[FRAME_FIELD_BYTES - 1];
    if (2 * x + still.width > canvas.width || 2 * y + still.height > canvas.height)
      throw corrupt(LABEL, "a frame lies outside its canvas");
    yield {
      ...{ x: 2 * x, y: 2 * y, width: still.width, height: still.height, durationMs },
      blends: !(flags & FRAME_FLAG.replaces),
      disposal: flags & FRAME_FLAG.clears ? "clear" : "keep",
      rows: async (scope) => imageRows(await decodeStill(still, job, scope), scope),
    };
  }
}

function animationOf({ width, height, frames, loop }: Outline, input: Input, job: Job): Animation {
  const shape: Shape = { width, height, channels: RGBA, depth: 8 };
  const worst = { width, height, hasAlpha: true, isLossless: false };
  // No frame is larger than noise would be.
  const frameBytes = (): number => Math.min(input.length as number, RGBA * width * height + 1024);
  return {
    shape,
    loop,
    count: frames,
    need: () =>
      sumNeeds([
        compositorNeed(shape, false),
        decodingNeed(worst, frameBytes()),
        {
          heap: footprint(Math.max(STRIP_BYTES, rowBytes(shape))),
          held: input.gatherBytes + frames * CHUNK_OBJECT_BYTES,
        },
      ]),
    frames: (partial) => composite(shape, patchesOf(input, shape, partial, job), job),
  };
}

/** Leaves the input at the start of the file, unless the purpose is only to probe. */
async function outlineOf(input: Input, isProbe: boolean): Promise<Outline> {
  if (isProbe) return readOutline(input);
  if (input.canSeek || hasTrailers(await input.peek(HEAD_BYTES))) {
    if (!input.canSeek) await input.gather();
    const outline = await readOutline(input);
    input.seek(0);
    return outline;
  }
  return input.lookAhead(readOutline);
}

export const open: Open = async (input, job, { purpose }) => {
  const outline = await outlineOf(input, purpose === "probe");
  const { width, height, first, frames, loop, metadata } = outline;
  const isCovered = first.width === width && first.height === height;
  const shape: Shape = { width, height, depth: 8, channels: first.hasAlpha || !isCovered ? 4 : 3 };
  const stride = first.width * RGBA;
  return {
    header: { ...shape, format: "webp", frames: Math.max(1, frames), loop, metadata, isLossless: first.isLossless },
    prepare: () => input.measure(),
    need: () =>
      sumNeeds([
        decodingNeed(first, input.length ?? 0),
        {
          heap: footprint(stripBytes(shape)) + footprint(stride),
          held: input.gatherBytes + frames * CHUNK_OBJECT_BYTES,
          cpuMs: timeFor(shape, { sample: 1 }),
        },
      ]),

    async rows() {
      const chunks = chunksOfFile(await input.rest());
      const still = frames > 0 ? stillIn(frameChunks(chunks)[0]) : stillOf(chunks);
      if (still.width !== first.width || still.height !== first.height)
        throw corrupt(LABEL, "its chunks are out of order");
      const { data } = await decodeStill(still, job, job.arena.scope());
      const kernels = await job.kernels("pixels");
      const row = job.arena.alloc(stride);
      return rowsFrom(shape, job, (target, y) => {
        if (!isCovered) view.u8(target, rowBytes(shape)).fill(0);
        if (y < first.y || y >= first.y + first.height) return;
        view.u8(row, stride).set(data.subarray((y - first.y) * stride, (y - first.y + 1) * stride));
        kernels.convertRow(target + first.x * shape.channels, row, first.width, shape, { channels: RGBA, depth: 8 }, 0);
      });
    },

    animation: async () => (frames > 1 ? animationOf(outline, input, job) : undefined),
  };
};
