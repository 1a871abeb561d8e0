// The root of an SVG: where it is, how large it says that it is, and how to frame it anew.
import type { Size } from "../../core/turn.ts";
import { corrupt } from "../../errors.ts";
import { parseColor } from "../../options/color.ts";
import type { Rect } from "../../types.ts";

export const LABEL = "SVG";

/** A declaration, comments and a document type, and then the root. The choices exclude each other, so it never backtracks far. */
export const PROLOG =
  /^(?:\xef\xbb\xbf|\ufeff)?(?:\s|<\?(?:(?!\?>).)*\?>|<!--(?:(?!-->).)*-->|<!DOCTYPE[^>[]*(?:\[[^\]]*\]\s*)?>)*(?=<(?:\w+:)?svg[\s>/])/s;

/** The prolog must end within this many characters. */
const HEAD_CHARACTERS = 8192;
const PIXELS_PER_UNIT: Record<string, number> = {
  "": 1,
  px: 1,
  in: 96,
  cm: 96 / 2.54,
  mm: 96 / 25.4,
  pt: 96 / 72,
  pc: 16,
  em: 16,
  rem: 16,
  ex: 8,
};
/** What browsers give a picture that has no size. */
const USUAL_SIZE = { width: 300, height: 150 };
const SIDES = ["width", "height"] as const;
const MAX_SIDE = 2 ** 31 - 1;

/** What may give the root an effect, which resvg applies twice to an `svg` within another, and a style that has none. */
const EFFECTS = ["opacity", "filter", "mask", "clip-path", "transform", "style", "class", "id"];
const PLAIN = "opacity:1;filter:none;mask:none;clip-path:none";

export interface Svg extends Size {
  /** Before it is rounded to pixels. */
  exact: Size;
  /** The sides that neither it nor a viewBox states. Its units are then pixels, so they must reach as far as it draws. */
  openSides: (keyof Size)[];
  prolog: string;
  rootName: string;
  /** By name, each with its quotes. */
  attributes: Map<string, string>;
  /** From the end of the root's attributes on. */
  rest: string;
}

const numberIn = (text: string): number | undefined =>
  Number(text) > 0 && Number(text) < MAX_SIDE ? Number(text) : undefined;

/** The values that the root's own style gives to a property, the one that counts first. */
function styled(attributes: Svg["attributes"], property: string): string[] {
  const declarations = (attributes.get("style") ?? "")
    .slice(1, -1)
    .matchAll(new RegExp(`(?:^|;)\\s*${property}\\s*:([^;!]*)`, "g"));
  return Array.from(declarations, ([, value]) => value.trim()).reverse();
}

/** Nothing for a percentage, which has no viewport to be taken of. */
function pixelsOf(length = ""): number | undefined {
  const [, number, unit] = /^\s*\+?([\d.]+(?:e[+-]?\d+)?)([a-z]*)\s*$/.exec(length.slice(0, 64).toLowerCase()) ?? [];
  return number ? numberIn(`${Number(number) * PIXELS_PER_UNIT[unit]}`) : undefined;
}

function sizeOf(attributes: Svg["attributes"]): Partial<Size> {
  const [, , across, down] = (attributes.get("viewBox") ?? "")
    .slice(1, -1)
    .trim()
    .split(/[\s,]+/, 4)
    .map(numberIn);
  const [width, height] = SIDES.map(
    (side) => pixelsOf(styled(attributes, side)[0]) ?? pixelsOf(attributes.get(side)?.slice(1, -1)),
  );
  if (!across || !down) return { width, height };
  const scale = width ? width / across : height ? height / down : 1;
  return { width: width ?? across * scale, height: height ?? down * scale };
}

export function parseSvg(text: string): Svg {
  const [prolog] = PROLOG.exec(text.slice(0, HEAD_CHARACTERS)) ?? [];
  if (prolog === undefined) throw corrupt(LABEL, "its root is missing");
  const [rootName] = /[\w:]+/.exec(text.slice(prolog.length, prolog.length + 64)) as RegExpExecArray;
  const attribute = /\s+([^\s=<>/]+)\s*=\s*("[^"]*"|'[^']*')/y;
  const attributes = new Map<string, string>();
  let end = prolog.length + 1 + rootName.length;
  attribute.lastIndex = end;
  for (let match = attribute.exec(text); match; match = attribute.exec(text)) {
    attributes.set(match[1], match[2]);
    end = attribute.lastIndex;
  }
  const size = sizeOf(attributes);
  const exact = { width: size.width ?? USUAL_SIZE.width, height: size.height ?? USUAL_SIZE.height };
  const [width, height] = SIDES.map((side) => Math.min(MAX_SIDE, Math.max(1, Math.round(exact[side]))));
  const openSides = SIDES.filter((side) => !size[side]);
  return { prolog, rootName, attributes, rest: text.slice(end), width, height, exact, openSides };
}

/** Without its end. */
export const tagOf = (name: string, attributes: Iterable<[string, string]>): string =>
  `<${name} ${Array.from(new Map(attributes), (pair) => pair.join("=")).join(" ")}`;

/** Browsers paint the root's background, and resvg does not. */
function backgroundOf({ attributes, exact }: Svg): string {
  const color = styled(attributes, "background(?:-color)?").map(parseColor).find(Boolean);
  if (!color?.[3]) return "";
  const levels = color.slice(0, 3).map((level) => Math.round(255 * level));
  const style = `fill:rgb(${levels});fill-opacity:${color[3]};stroke:none;${PLAIN}`;
  return `<path d="M0 0H${exact.width}V${exact.height}H0z" style="${style}"/>`;
}

/**
 * A document of `size` that shows `window` of this one. It has the old root inside a new one, and its effects on a
 * `switch` between them, which the document's rules for groups do not match.
 */
export function framed(svg: Svg, window: Rect, size: Size): string {
  const { prolog, rootName, attributes, rest, exact } = svg;
  const [across, down] = SIDES.map((side) => exact[side] / svg[side]);
  const box = [window.x * across, window.y * down, window.width * across, window.height * down].join(" ");
  const outer = `xmlns="http://www.w3.org/2000/svg" width="${size.width}" height="${size.height}" viewBox="${box}" preserveAspectRatio="none"`;
  const group = [...attributes].filter(([name]) => EFFECTS.includes(name));
  const style = attributes.get("style") ?? '""';
  const declarations = [style.slice(1, -1).trim(), PLAIN].filter(Boolean).join(";");
  // The new root clips, and a root has no position.
  const own = {
    width: `"${exact.width}"`,
    height: `"${exact.height}"`,
    x: '"0"',
    y: '"0"',
    overflow: '"visible"',
    transform: '"scale(1)"',
    style: style[0] + declarations + style[0],
  };
  const inner = tagOf(rootName, [...attributes, ...Object.entries(own)]);
  return `${prolog}<svg ${outer}>${backgroundOf(svg)}${tagOf("switch", group)}>${inner}${rest}</switch></svg>`;
}
