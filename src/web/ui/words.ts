// How names and figures are written.

import { FORMATS } from "@lib/codecs/index.js";
import { kebab } from "@lib/options/text.js";
import type { Backend, Format } from "@lib/types.js";
import { FIELDS } from "../recipe.ts";
import type { Loss } from "../worker/convert.ts";

export const ENGINES: Record<Backend, string> = {
  auto: "Automatic",
  reference: "WASM reference",
  simd: "WASM SIMD",
  webgpu: "WebGPU",
};

/** Options whose names do not read well as they are. */
const LABELS: Record<string, string> = {
  backend: "Engine",
  targetBytes: "Target size",
  bpp: "Bits a pixel",
  dpr: "Pixel ratio",
  pnmType: "PNM type",
  colorSpace: "Colour space",
  targetScore: "Least score",
  anim: "Keep animation",
  colors: "Colours",
  linear: "Linear light",
  autoOrient: "Turn upright",
  partial: "Accept a cut-off file",
  ownLevels: "Use the file's levels",
  codeBlock: "Code-block",
  tileParts: "Tile-parts",
};

/** Likewise their values, by option. */
const WORDS: Record<string, Record<string, string>> = {
  format: { auto: "Automatic", source: "Same as the original" },
  backend: ENGINES,
  flip: { h: "Left to right", v: "Top to bottom", hv: "Both ways" },
  rotate: { 0: "None", 90: "90° clockwise", 180: "180°", 270: "90° anticlockwise" },
  colorSpace: { srgb: "sRGB", source: "As in the original" },
  depth: { 8: "8 bits", 16: "16 bits", source: "As in the original" },
  metadata: { none: "Remove all", copyright: "Keep the copyright", keep: "Keep all" },
  subsampling: { 444: "4:4:4", 422: "4:2:2", 420: "4:2:0", auto: "Automatic" },
  pnmType: { pgm: "PGM (grey)", ppm: "PPM (colour)", pam: "PAM (any)" },
  pyramid: { "9-7": "9/7", "5-3": "5/3", burt: "Burt and Adelson" },
  ladder: { pkva: "PKVA, 12 taps", pkva8: "PKVA, 8 taps", pkva6: "PKVA, 6 taps" },
  layout: { zoom: "For deep zoom" },
};

const LOSSES: Record<Loss, string> = {
  transparency: "transparency",
  animation: "the animation",
  pages: "the other pages",
  depth: "bit depth",
};

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
export const labelOf = (name: string): string => LABELS[name] ?? capitalized(kebab(name).replaceAll("-", " "));
export const formatName = (format: Format): string => capitalized(FORMATS[format].label);

export function wordFor(name: string, value: unknown): string {
  if (typeof value === "boolean") return value ? "On" : "Off";
  const word = WORDS[name]?.[String(value)];
  return word ?? (name === "format" ? formatName(value as Format) : capitalized(String(value).replaceAll("-", " ")));
}

/** Completes "must be". */
export const expectedOf = (name: string): string =>
  name === "targetBytes" ? "a size in kB, such as 100" : FIELDS[name].expected;

export const listText = (items: string[]): string => new Intl.ListFormat("en-GB").format(items);
export const lossText = (losses: Loss[]): string => `Loses ${listText(losses.map((loss) => LOSSES[loss]))}`;
export const pixelsText = ({ width, height }: { width: number; height: number }): string => `${width} × ${height}`;
export const countText = (count: number, thing: string): string => `${count} ${thing}${count === 1 ? "" : "s"}`;

const threeDigits = (value: number): string => String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

export function sizeText(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  if (bytes >= 999_500_000) return `${threeDigits(bytes / 1e9)} GB`;
  return bytes < 999_500 ? `${threeDigits(bytes / 1e3)} kB` : `${threeDigits(bytes / 1e6)} MB`;
}

export function timeText(ms: number): string {
  if (ms < 10) return `${ms.toFixed(1)} ms`;
  return ms < 1000 ? `${Math.round(ms)} ms` : `${threeDigits(ms / 1000)} s`;
}

export function savingText(before: number, after: number): string {
  const percent = 100 * Math.abs(1 - after / before);
  if (after === before) return "Same size";
  if (after > before) return `${Math.ceil(percent)}% larger`;
  return `${percent > 99 ? Math.floor(10 * percent) / 10 : Math.round(percent)}% smaller`;
}

export const psnrText = (psnr: number): string => (Number.isFinite(psnr) ? `${psnr.toFixed(2)} dB` : "Exact");
