// The geometry of a thumbnail, with the meanings of Cloudflare Images.
import { clamp } from "../core/bytes.ts";
import type { Size } from "../core/turn.ts";
import { invalidOption } from "../errors.ts";
import {
  type Border,
  type Gravity,
  isBorderTrim,
  type Length,
  pixelsOf,
  SIDES,
  type Trim,
} from "../options/groups/geometry.ts";
import type { ThumbnailOptions } from "../options/schema.ts";
import type { Rect } from "../types.ts";
import { regionOf } from "./decode.ts";

export interface Fit {
  /** The part of the source that shows. */
  window: Rect;
  /** Its size in the result. */
  size: Size;
  /** The result's size: larger when padded, and smaller when `gravity: "auto"` is still to crop it. */
  canvas: Size;
}

export type Geometry = Pick<ThumbnailOptions, "width" | "height" | "dpr" | "fit" | "gravity" | "region" | "trim">;

const toPixels = (length: number): number => Math.max(1, Math.round(length));

function sidesOf(trim: NonNullable<Geometry["trim"]>): Trim {
  if (isBorderTrim(trim))
    throw invalidOption("With trim: border, the size depends on the pixels. Make the thumbnail to learn it.");
  return Array.isArray(trim) ? { top: trim[0], right: trim[1], bottom: trim[2], left: trim[3] } : trim;
}

/** What `region`, and then `trim`, leave of the upright picture. */
export function trimmed(whole: Size, { region, trim = {}, dpr }: Geometry): Rect {
  const source = regionOf(region, whole);
  const sides = sidesOf(trim);
  const across = (length: Length = 0): number => pixelsOf(length, source.width, dpr);
  const down = (length: Length = 0): number => pixelsOf(length, source.height, dpr);
  const [x, y] = [across(sides.left), down(sides.top)];
  const width = Math.min(source.width - x - across(sides.right), across(sides.width ?? Infinity));
  const height = Math.min(source.height - y - down(sides.bottom), down(sides.height ?? Infinity));
  if (width < 1 || height < 1)
    throw invalidOption(`trim leaves nothing of this ${source.width} x ${source.height} picture. Trim less.`);
  return { x: source.x + x, y: source.y + y, width, height };
}

function scaledBy({ width, height }: Size, scale: number): Size {
  return { width: toPixels(width * scale), height: toPixels(height * scale) };
}

/** Fills `box` and cuts off what sticks out. */
function cover(source: Size, box: Size, scale: number, gravity: Gravity = "center"): Fit {
  const whole = scaledBy(source, scale);
  const canvas = { width: Math.min(box.width, whole.width), height: Math.min(box.height, whole.height) };
  if (gravity === "auto") return { window: { x: 0, y: 0, ...source }, size: whole, canvas };
  const [focusX, focusY] = typeof gravity === "string" ? SIDES[gravity] : [gravity.x, gravity.y];
  const isRemainder = typeof gravity === "object" && gravity.mode === "remainder";
  // The point lies as far along the window as along the source, or else as near to the window's middle as it can.
  const startOf = (focus: number, side: number, kept: number): number =>
    isRemainder ? focus * (side - kept) : clamp(focus * side - kept / 2, 0, side - kept);
  const width = canvas.width === whole.width ? source.width : canvas.width / scale;
  const height = canvas.height === whole.height ? source.height : canvas.height / scale;
  const [x, y] = [startOf(focusX, source.width, width), startOf(focusY, source.height, height)];
  return { window: { x, y, width, height }, size: canvas, canvas };
}

/** A vector picture loses nothing by being enlarged, so it always is. */
export function fitted(source: Size, options: Geometry, isVector = false): Fit {
  const { fit = "scale-down", dpr = 1 } = options;
  const [width, height] = [options.width, options.height].map((side) => side && toPixels(side * dpr));
  const ratios = [width && width / source.width, height && height / source.height].filter(
    (ratio) => ratio !== undefined,
  );
  const neverEnlarges = !isVector && (fit === "scale-down" || fit === "crop" || fit === "aspect-crop");
  const ceiling = neverEnlarges || ratios.length === 0 ? 1 : Infinity;
  const window = { x: 0, y: 0, ...source };
  const size = scaledBy(source, Math.max(fit === "scale-up" ? 1 : 0, Math.min(ceiling, ...ratios)));
  if (!width || !height || fit === "scale-down" || fit === "scale-up" || fit === "contain")
    return { window, size, canvas: size };
  const box = { width, height };
  if (fit === "pad") return { window, size, canvas: box };
  if (fit === "squeeze") return { window, size: box, canvas: box };
  const filling = Math.max(...ratios);
  const scale = Math.min(ceiling, filling);
  return cover(source, fit === "aspect-crop" ? scaledBy(box, scale / filling) : box, scale, options.gravity);
}

/** The size with a border, and where the picture lies in that. A share for all sides is one of the shorter side. */
export function bordered(inner: Size, border: Border = {}, dpr = 1): Rect {
  const all = pixelsOf(border.width ?? 0, Math.min(inner.width, inner.height), dpr);
  const side = (length: Length | undefined, whole: number): number =>
    length === undefined ? all : pixelsOf(length, whole, dpr);
  const [x, y] = [side(border.left, inner.width), side(border.top, inner.height)];
  return {
    x,
    y,
    width: x + inner.width + side(border.right, inner.width),
    height: y + inner.height + side(border.bottom, inner.height),
  };
}
