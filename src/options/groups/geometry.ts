// The thumbnail options that measure parts of a picture. They mean what they mean in Cloudflare Images.
import * as v from "valibot";
import { parseColor } from "../color.ts";
import { custom, numberFromText } from "../fields.ts";
import { valuesOf } from "../grouped.ts";

/** Whole pixels, a fraction below 1, or a percentage such as "10p". */
export type Length = number | `${number}p`;
export type Sides = Partial<Record<"top" | "right" | "bottom" | "left", Length>>;

export const SIDES = { center: [0.5, 0.5], left: [0, 0.5], right: [1, 0.5], top: [0.5, 0], bottom: [0.5, 1] } as const;
export type Gravity = keyof typeof SIDES | "auto" | { x: number; y: number; mode?: "box-center" | "remainder" };

export type Trim = Sides & { mode?: "area"; width?: Length; height?: Length };
export interface BorderTrim {
  mode: "border";
  /** By default that of the top left pixel. */
  color?: string;
  /** How far a sample of 8 bits may be from the colour. */
  tolerance?: number;
  /** Pixels of the border to leave. */
  keep?: number;
}
export const isBorderTrim = (
  trim: Trim | Length[] | "border" | BorderTrim | undefined,
): trim is "border" | BorderTrim =>
  trim === "border" || (trim !== undefined && "mode" in trim && trim.mode === "border");

export type Border = Sides & { color?: string; width?: Length };

/** `length` in pixels, along a side of `whole`. */
export function pixelsOf(length: Length, whole: number, dpr = 1): number {
  if (typeof length === "string") return Math.round((Number.parseFloat(length) * whole) / 100);
  return Math.round(length * (length < 1 ? whole : dpr));
}

const whole = v.pipe(v.number(), v.integer(), v.minValue(0));
const fraction = v.pipe(v.number(), v.minValue(0), v.maxValue(1));
const isPercentage = (value: unknown): boolean => typeof value === "string" && /^(100|\d\d?(\.\d+)?)p$/.test(value);
export const LENGTH = v.union([whole, fraction, v.custom<`${number}p`>(isPercentage)]);
const length = v.optional(LENGTH);
const sides = { top: length, right: length, bottom: length, left: length };

export const color = custom(
  v.pipe(
    v.string(),
    v.check((text) => parseColor(text) !== undefined),
  ),
  "a CSS colour such as white, #336699 or rgb(51 102 153)",
  (text) => text,
);

export const gravity = custom<Gravity>(
  v.union([
    v.picklist(["auto", "center", "left", "right", "top", "bottom"]),
    v.object({ x: fraction, y: fraction, mode: v.optional(v.picklist(["box-center", "remainder"])) }),
  ]),
  "auto, center, left, right, top, bottom, or a point with x and y from 0 to 1 and an optional mode, box-center or " +
    "remainder (0.5x0.2 or (x=0.5,y=0.2) in text)",
  (text) => {
    const group = valuesOf(text);
    if (group) {
      const isPoint = Object.keys(group).some((name) => name === "x" || name === "y");
      return isPoint ? { x: 0.5, y: 0.5, ...group } : (group.mode ?? text);
    }
    const [x, y, extra] = text.split(/x/i).map(numberFromText);
    return y === undefined || extra !== undefined ? text.trim().toLowerCase() : { x, y };
  },
);

/** Cloudflare has had both words. */
const BORDER_MODE = /^(border|color)$/i;

export const trim = custom<Trim | Length[] | "border" | BorderTrim>(
  v.union([
    v.strictTuple([LENGTH, LENGTH, LENGTH, LENGTH]),
    v.strictObject({ mode: v.optional(v.literal("area")), ...sides, width: length, height: length }),
    v.literal("border"),
    v.strictObject({
      mode: v.literal("border"),
      color: v.optional(color.schema),
      tolerance: v.optional(v.pipe(whole, v.maxValue(255))),
      keep: v.optional(whole),
    }),
  ]),
  "border, or whole pixels, fractions or percentages to cut from the top, right, bottom and left " +
    "(20;30;20;0 or (left=8,top=10p) in text)",
  (text) => {
    const group = valuesOf(text);
    if (group) return BORDER_MODE.test(`${group.mode}`) ? { ...group, mode: "border" } : group;
    return BORDER_MODE.test(text.trim()) ? "border" : text.toLowerCase().split(/[;-]/).map(numberFromText);
  },
);

export const border = custom<Border>(
  v.strictObject({ color: v.optional(color.schema), width: length, ...sides }),
  "a color with a width, or with top, right, bottom and left ((color=white,width=10) in text)",
  (text) => valuesOf(text) ?? { width: numberFromText(text.toLowerCase()) },
);
