// The few properties of XMP that matter here, found by their usual prefixes. The rest passes through as it is.
import type { Density, Shape } from "../types.ts";

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
const MAX_CODE_POINT = 0x10ffff;
/** Properties that hold a picture in base 64: previews, and the originals and depth maps of Google's cameras. */
const PICTURES = ["xmp:Thumbnails", "xap:Thumbnails", "GImage:Data", "GDepth:Data"];
/** It names the further segments in which a JPEG has the rest of long XMP. Those are not read. */
const EXTENSION = "xmpNote:HasExtendedXMP";

/** Namespaces that describe data appended to the source file: gain maps, depth maps, clips and audio. */
const ATTACHMENT_NAMESPACE =
  /^http:\/\/ns\.(adobe\.com\/hdr-gain-map|apple\.com\/HDRGainMap|google\.com\/photos\/(dd|1\.0\/(container|depthmap|image|audio)))\//;
const CAMERA_NAMESPACE = "http://ns.google.com/photos/1.0/camera/";
const NAMESPACE_DECLARATION = /\sxmlns:([\w-]+)\s*=\s*["']([^"'<>]*)["']/g;
const MAX_REMOVED_NAMES = 256;

const textOf = (xmp: Uint8Array): string => new TextDecoder("utf-8", { ignoreBOM: true }).decode(xmp);

function edited(xmp: Uint8Array, edit: (text: string) => string): Uint8Array {
  const text = textOf(xmp);
  const changed = edit(text);
  return changed === text ? xmp : new TextEncoder().encode(changed);
}

/** Where a property is, as an element or an attribute, and where its value is. */
function find(text: string, name: string, from = 0): { start: number; value: string; end: number } | undefined {
  const pattern = new RegExp(`<${name}(?:\\s[^<>]*)?>|\\s${name}\\s*=\\s*(["'])`, "g");
  pattern.lastIndex = from;
  const match = pattern.exec(text);
  if (!match) return undefined;
  const closing = match[0].endsWith("/>") ? "" : (match[1] ?? `</${name}>`);
  const closingAt = text.indexOf(closing, pattern.lastIndex);
  if (closingAt < 0) return undefined;
  return { start: match.index, value: text.slice(pattern.lastIndex, closingAt), end: closingAt + closing.length };
}

function without(text: string, name: string): string {
  let [kept, at] = ["", 0];
  for (let found = find(text, name); found; found = find(text, name, at)) {
    kept += text.slice(at, found.start);
    at = found.end;
  }
  return kept + text.slice(at);
}

/** Removes the properties that refer to data which a new file does not have, and the declarations of their namespaces. */
function removeAttachmentProperties(text: string): string {
  const [patterns, declarations] = [new Set<string>(), new Set<string>()];
  for (const [, prefix, namespace] of text.matchAll(NAMESPACE_DECLARATION)) {
    if (namespace === CAMERA_NAMESPACE) patterns.add(`${prefix}:(?:MotionPhoto|MicroVideo)\\w*`);
    if (!ATTACHMENT_NAMESPACE.test(namespace)) continue;
    patterns.add(`${prefix}:\\w+`);
    declarations.add(`xmlns:${prefix}`);
  }
  if (patterns.size === 0) return text;
  const names = new Set(
    text.match(new RegExp(`(?<=[<\\s])(?:${[...patterns].slice(0, MAX_REMOVED_NAMES).join("|")})`, "g")),
  );
  // Each name takes a pass over the text. Real files have a few dozen.
  return names.size + declarations.size > MAX_REMOVED_NAMES ? text : [...names, ...declarations].reduce(without, text);
}

function withNumbers(text: string, numbers: Record<string, number | string>): string {
  const pattern = new RegExp(`(${Object.keys(numbers).join("|")})(>|\\s*=\\s*["'])[\\d/]+`, "g");
  return text.replace(pattern, (_, name: string, opening: string) => name + opening + numbers[name]);
}

export function xmpOrientation(xmp: Uint8Array | undefined): number | undefined {
  const value = xmp && find(textOf(xmp), "tiff:Orientation")?.value.trim();
  return value && /^[1-8]$/.test(value) ? Number(value) : undefined;
}

export const isExtendedXmp = (xmp: Uint8Array): boolean => textOf(xmp).includes(EXTENSION);

export function xmpUpright(xmp: Uint8Array): Uint8Array {
  return edited(xmp, (text) => withNumbers(text, { "tiff:Orientation": 1 }));
}

/** The first language of `dc:rights`, in UTF-8. */
export function xmpNotice(xmp: Uint8Array | undefined): Uint8Array | undefined {
  const rights = xmp && find(textOf(xmp), "dc:rights")?.value;
  const notice = (rights && (find(rights, "rdf:li")?.value ?? rights))?.trim();
  if (!notice || notice.includes("<")) return undefined;
  const plain = notice.replace(/&(?:#(x[\da-f]+|\d+)|(\w+));/gi, (entity, code?: string, name?: string) =>
    code ? String.fromCodePoint(Math.min(MAX_CODE_POINT, Number(`0${code}`))) : (ENTITIES[name as string] ?? entity),
  );
  return new TextEncoder().encode(plain);
}

/** XMP for a new file of this size and density: without previews, and without references to attached data. */
export function xmpForCopy(
  xmp: Uint8Array,
  { width, height }: Pick<Shape, "width" | "height">,
  density?: Density,
): Uint8Array {
  const ratio = (value: number): string => `${Math.round(value * 100)}/100`;
  return edited(xmp, (text) =>
    withNumbers([...PICTURES, EXTENSION].reduce(without, removeAttachmentProperties(text)), {
      "exif:PixelXDimension": width,
      "exif:PixelYDimension": height,
      "tiff:ImageWidth": width,
      "tiff:ImageLength": height,
      ...(density && {
        "tiff:XResolution": ratio(density.x),
        "tiff:YResolution": ratio(density.y),
        "tiff:ResolutionUnit": 2,
      }),
    }),
  );
}
