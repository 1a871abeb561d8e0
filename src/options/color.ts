import parse from "color-parse";
import { clamp } from "../core/bytes.ts";

/** Red, green, blue and alpha, each 0 to 1. */
export type Color = [number, number, number, number];

function fromHsl([hue, saturation, lightness]: number[]): number[] {
  const middle = lightness / 100;
  const reach = (saturation / 100) * Math.min(middle, 1 - middle);
  return [0, 8, 4].map((phase) => {
    const sector = (((phase + hue / 30) % 12) + 12) % 12;
    return middle - reach * clamp(Math.min(sector - 3, 9 - sector), -1, 1);
  });
}

/** Reads a CSS name, hex digits with or without "#", rgb() or hsl(). */
export function parseColor(text: string): Color | undefined {
  const isHex = /^#?([\da-f]{3,4}|[\da-f]{6}|[\da-f]{8})$/i.exec(text);
  if (text.length > 64 || (!isHex && !/^([a-z]+|(rgb|hsl)a?\(.+\))$/i.test(text))) return undefined;
  const { space, values, alpha } = parse(isHex ? `#${isHex[1]}` : text);
  if (!Array.isArray(values) || values.length !== 3 || (space !== "rgb" && space !== "hsl")) return undefined;
  const color = [...(space === "hsl" ? fromHsl(values) : values.map((value) => value / 255)), alpha];
  return color.every(Number.isFinite) ? (color.map((value) => clamp(value, 0, 1)) as Color) : undefined;
}
