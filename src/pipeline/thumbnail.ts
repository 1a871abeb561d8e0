// Plans `thumbnail`. The options apply in the order orient, region, trim, flip, rotate, resize, effects, draw, border. The
// plan gets the same result with less work: it frames and shrinks the picture as stored, and converts and turns only the small one.

import { FORMATS } from "../codecs/index.ts";
import type { Reader } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { hasAlpha } from "../core/rows.ts";
import { clockwiseTurn, followedBy, rectBefore, type Size, turnedSize, uprightTurn } from "../core/turn.ts";
import { BlockwaveError } from "../errors.ts";
import { afterTransposing } from "../metadata/policy.ts";
import { type Color, parseColor } from "../options/color.ts";
import { DEFAULT_EFFORT } from "../options/groups/encode.ts";
import { isBorderTrim, pixelsOf } from "../options/groups/geometry.ts";
import type { Overlay } from "../options/groups/thumbnail.ts";
import type { GivenThumbnailOptions, ThumbnailOptions } from "../options/schema.ts";
import type { Channels, Info, Shape } from "../types.ts";
import { writeChosen } from "./auto.ts";
import { bordered, fitted, trimmed } from "./fit.ts";
import { settleFormat } from "./formats.ts";
import { openPicture, type Picture, reopenable } from "./picture.ts";
import { contentOf } from "./plain-border.ts";
import { Plan } from "./plan.ts";
import { Reel, withFrames } from "./reel.ts";
import { convert, WHITE } from "./stages/convert.ts";
import { drawOn } from "./stages/draw.ts";
import { addEffects } from "./stages/effects.ts";
import { orient } from "./stages/orient.ts";
import { pad } from "./stages/pad.ts";
import { cropToDetail } from "./stages/salient.ts";
import type { Chain } from "./stages/stage.ts";
import { type Written, writeOptions } from "./write.ts";

/** How much shrinking the decoder leaves to the Lanczos filter. */
const FILTER_MARGIN = { usual: 1.5, highEffort: 2, ownLevels: 1 };
const CLEAR: Color = [0, 0, 0, 0];
const BLACK: Color = [0, 0, 0, 1];

const isGrey = ([red, green, blue]: Color): boolean => red === green && green === blue;
const channelsFor = (isColored: boolean, isClear: boolean): Channels =>
  ((isColored ? 3 : 1) + Number(isClear)) as Channels;
const colorOf = (text: string | undefined): Color | undefined => (text === undefined ? undefined : parseColor(text));

/** The channels that can show `background` behind `shape`. An opaque one that was asked for replaces transparency. */
function channelsOn(shape: Shape, background: Color, isPadded: boolean): Channels {
  const shows = isPadded || hasAlpha(shape);
  return channelsFor(shape.channels > 2 || (shows && !isGrey(background)), shows && background[3] < 1);
}

/** A format that is chosen for a transparent picture has alpha. */
async function keepsAlpha(shape: Shape, options: ThumbnailOptions): Promise<boolean> {
  const { format } = options;
  if (!hasAlpha(shape) || !format) return hasAlpha(shape);
  const { writer } = await FORMATS[format].writer();
  return hasAlpha(writer.layout(shape, writeOptions(options, format, shape, {})));
}

async function planResize(reader: Reader, options: ThumbnailOptions, job: Job): Promise<Plan> {
  const { flip = "", rotate = 0, effort = DEFAULT_EFFORT } = options;
  const plan = new Plan(reader, options, job);
  const mirror = { transpose: false, flipX: flip.includes("h"), flipY: flip.includes("v") };
  const turn = followedBy(followedBy(plan.upright, mirror), clockwiseTurn(rotate));

  const bounds = rectBefore(trimmed(plan.uprightSize, options), plan.uprightSize, plan.upright);
  const turned = turnedSize(bounds, turn);
  const { window, size, canvas } = fitted(turned, options, plan.isVector);
  for (const { width, height } of [canvas, size]) job.requirePixels("thumbnail", width, height);
  const inBounds = rectBefore(window, turned, turn);
  const stored = { ...inBounds, x: bounds.x + inBounds.x, y: bounds.y + inBounds.y };
  const margin = FILTER_MARGIN[options.ownLevels ? "ownLevels" : effort > DEFAULT_EFFORT ? "highEffort" : "usual"];
  const framing = { bounds, window: stored, size: turnedSize(size, turn) };
  if (!(options.ownLevels && plan.selectLevel(framing)))
    plan.frame(framing, margin, options.linear ? (options.colorSpace ?? "srgb") : undefined);
  if (turn.transpose !== plan.upright.transpose) plan.metadata = afterTransposing(plan.metadata);

  const { chain } = plan;
  plan.widen();
  if (options.colorSpace !== "source") plan.convertToSrgb();
  const { depth = options.lossless ? "source" : 8 } = options;
  if (depth !== "source") plan.setDepth(depth, options.depth !== undefined);
  chain.add((shape) => orient(shape, turn));
  if (options.fit !== "pad") chain.add((shape) => cropToDetail(shape, canvas));
  addEffects(chain, options);

  const background = colorOf(options.background);
  const isPadded = canvas.width > size.width || canvas.height > size.height;
  if (background)
    chain.add((shape) => convert(shape, { channels: channelsOn(shape, background, isPadded) }, background));
  const isClear = isPadded && !background && !reader.header.startsOpaque && (await keepsAlpha(chain.shape, options));
  chain.add((shape) => pad(shape, canvas, background ?? (isClear ? CLEAR : WHITE)));
  return plan;
}

function addBorder(chain: Chain, { border, dpr }: ThumbnailOptions, job: Job): void {
  if (!border) return;
  const color = colorOf(border.color) ?? BLACK;
  const outer = bordered(chain.shape, border, dpr);
  job.requirePixels("thumbnail", outer.width, outer.height);
  const channels = channelsFor(chain.shape.channels > 2 || !isGrey(color), hasAlpha(chain.shape) || color[3] < 1);
  chain.add((shape) => convert(shape, { channels }));
  chain.add((shape) => pad(shape, outer, color));
}

/** Opens a picture, with `trim: "border"` turned into the region that it leaves. */
export async function openTrimmed(
  picture: Picture,
  given: GivenThumbnailOptions,
  job: Job,
): Promise<{ reader: Reader; options: ThumbnailOptions }> {
  const trim = given.trim === "border" ? { mode: "border" as const } : given.trim;
  const isBorder = isBorderTrim(trim);
  const source = isBorder ? await reopenable(picture, job) : picture;
  const reader = await openPicture(source, job);
  const options = settleFormat(given, reader.header, true);
  if (!isBorder) return { reader, options };
  const region = await contentOf(reader, trim, options, job);
  return { reader: await openPicture(source, job), options: { ...options, trim: undefined, region } };
}

/** Returns the overlay's reader. */
async function addOverlay({ chain, reader }: Plan, overlay: Overlay, dpr: number, job: Job): Promise<Reader> {
  const [width, height] = (["width", "height"] as const).map((side) => {
    const length = overlay[side];
    return length === undefined ? undefined : Math.max(1, pixelsOf(length, chain.shape[side], dpr));
  });
  const { reader: own, options } = await openTrimmed(
    overlay.image,
    { ...overlay, width, height, depth: "source" },
    job,
  );
  const top = (
    await planResize(own, { background: overlay.fit === "pad" ? "transparent" : undefined, ...options }, job)
  ).chain;
  addBorder(top, options, job);
  const isColored = chain.shape.channels > 2 || top.shape.channels > 2;
  chain.add((shape) => convert(shape, { channels: channelsFor(isColored, hasAlpha(shape)) }));
  top.add((shape) => convert(shape, { channels: channelsFor(isColored, true), depth: chain.shape.depth }));
  drawOn(chain, top, { ...overlay, dpr }, reader instanceof Reel);
  return own;
}

/** For one picture, or for a reel. */
export async function writeThumbnail(reader: Reader, options: ThumbnailOptions, job: Job): Promise<Written> {
  const plan = await planResize(reader, options, job);
  const overlays: Reader[] = [];
  for (const [index, overlay] of (options.draw ?? []).entries()) {
    const named = (error: unknown): never => {
      if (!(error instanceof BlockwaveError)) throw error;
      throw new BlockwaveError(error.code, `Overlay ${index + 1} of draw: ${error.message}`, { cause: error });
    };
    overlays.push(await addOverlay(plan, overlay, options.dpr ?? 1, job).catch(named));
  }
  addBorder(plan.chain, options, job);
  const written = await writeChosen(plan, { ...options, isThumbnail: true }, job, colorOf(options.background));
  // Some readers learn of a second frame only once they have read the first.
  if (overlays.some(({ header }) => header.frames > 1))
    job.warn("frames-dropped", "An overlay has more frames or pages, and only its first was drawn.", {
      unit: "frames",
      input: "overlay",
    });
  return written;
}

export async function makeThumbnail(picture: Picture, given: GivenThumbnailOptions, job: Job): Promise<Written> {
  const { reader, options } = await openTrimmed(picture, given, job);
  return withFrames(reader, options, job, (frames) => writeThumbnail(frames, options, job));
}

export function canvasOf(
  info: Pick<Info, "width" | "height" | "orientation"> & Partial<Info>,
  options: GivenThumbnailOptions,
): Size {
  const shown = options.autoOrient === false ? turnedSize(info, uprightTurn(info.orientation)) : info;
  const { canvas } = fitted(
    turnedSize(trimmed(shown, options), clockwiseTurn(options.rotate ?? 0)),
    options,
    info.format && FORMATS[info.format].traits.isVector,
  );
  const { width, height } = bordered(canvas, options.border, options.dpr);
  return { width, height };
}
