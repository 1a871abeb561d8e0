// Reads sources, and keeps the last one's pixels for the next job.
import { hasAlpha } from "@lib/core/rows.js";
import { BlockwaveError, decode, decodeFrames, probe, thumbnail } from "@lib/index.js";
import { READ } from "@lib/options/groups/decode.js";
import type { Frame, Image, Info } from "@lib/types.js";
import {
  borderFramesOf,
  framing,
  framingKey,
  isAnimation,
  type Options,
  pick,
  reshapes,
  type Settings,
  type Source,
} from "../recipe.ts";
import { decodeInBrowser, withoutHidden } from "./pixels.ts";

/** The file itself, or its pixels if only the browser can read it. */
export interface Input {
  picture: Blob | Image;
  info: Info;
  /** False if the browser has drawn or decoded it. */
  isTheFile: boolean;
}

/** Remembers one value, that of the latest key. */
function lastOnly<T>(): (key: unknown, make: () => Promise<T>) => Promise<T> {
  let last: { key: unknown; value: T } | undefined;
  return async (key, make) => {
    if (last && last.key === key) return last.value;
    last = undefined;
    last = { key, value: await make() };
    return last.value;
  };
}

const lastInput = lastOnly<Input>();
const lastOriginal = lastOnly<Image>();

export function inputOf({ id, file, drawn }: Source): Promise<Input> {
  return lastInput(id, async () => {
    const picture = drawn ?? file;
    try {
      return { picture, info: await probe(picture), isTheFile: !drawn };
    } catch (error) {
      if (!(error instanceof BlockwaveError && error.code === "unsupported-format")) throw error;
      const image = await decodeInBrowser(file).catch(() => Promise.reject(error));
      const { data: _, ...shape } = image;
      const info = { ...shape, format: "png", mime: file.type, hasAlpha: hasAlpha(image), frames: 1, orientation: 1 };
      return { picture: image, info: info as Info, isTheFile: false };
    }
  });
}

/** The options for reading a result. Its page, its window and its damage were the source's. */
export const rereading = ({ codebook, colorSpace, autoOrient }: Settings): Settings => ({
  codebook,
  colorSpace,
  autoOrient,
});

/** A file's 8-bit pixels, with no metadata that a later call might act on again. */
export async function pixelsOf(file: Blob | Uint8Array, options: Settings, signal: AbortSignal): Promise<Image> {
  const { width, height, channels, depth, data } = await decode(file, { ...pick(options, READ), signal });
  return { width, height, channels, depth, data };
}

async function reshaped(picture: Input["picture"], options: Settings, signal: AbortSignal): Promise<Image> {
  return pixelsOf((await thumbnail(picture, { ...options, format: "pnm", signal })).bytes, {}, signal);
}

/** As an animated PNG. */
async function reshapedFrames(picture: Input["picture"], options: Settings, signal: AbortSignal): Promise<Uint8Array> {
  return (await thumbnail(picture, { ...framing(options), format: "png", anim: true, effort: 0, signal })).bytes;
}

/** The pixels that the codec is given, after any resizing. A result is measured against them. */
export function originalOf(source: Source, options: Options, signal: AbortSignal): Promise<Image> {
  return lastOriginal(framingKey(source, options), async () => {
    const { picture, info } = await inputOf(source);
    if (isAnimation(info) && borderFramesOf(options) === "all")
      return pixelsOf(await reshapedFrames(picture, options, signal), {}, signal);
    if (reshapes(options)) return reshaped(picture, framing(options), signal);
    return picture instanceof Blob ? pixelsOf(picture, options, signal) : picture;
  });
}

/** As `originalOf`, with every frame of an animation. */
export async function* originalFrames(source: Source, options: Options, signal: AbortSignal): AsyncGenerator<Frame> {
  const { picture, info } = await inputOf(source);
  if (!isAnimation(info) || options.page !== undefined || borderFramesOf(options) === "first")
    yield { ...(await originalOf(source, options, signal)), durationMs: 0 };
  else if (!reshapes(options)) yield* decodeFrames(picture as Blob, { ...pick(options, READ), signal });
  else yield* decodeFrames(await reshapedFrames(picture, options, signal), { signal });
}

export async function shrunk(image: Image, side: number, signal: AbortSignal): Promise<Image> {
  return Math.max(image.width, image.height) <= side ? image : reshaped(image, { width: side, height: side }, signal);
}

/** On the background, as a format without alpha stores it. */
export async function flattened(image: Image, { background }: Settings, signal: AbortSignal): Promise<Image> {
  return hasAlpha(image) ? reshaped(image, { background, pnmType: "ppm" }, signal) : image;
}

/** The original and the result, ready to compare by what shows. */
export async function pairOf(
  original: Image,
  result: Image,
  options: Settings,
  signal: AbortSignal,
): Promise<[Image, Image]> {
  if (!hasAlpha(result)) return [await flattened(original, options, signal), result];
  return [withoutHidden(original), withoutHidden(result)];
}

const LEAST_SCORED_SIDE = 8;

export const hasScore = ({ width, height }: Image): boolean => Math.min(width, height) >= LEAST_SCORED_SIDE;
