// The four parameters of an image request (IIIF Image API 3.0, section 4), and what they mean for a picture of a given size.
import type { Size } from "../../core/turn.ts";
import { invalidOption } from "../../errors.ts";
import { show } from "../../options/check.ts";
import type { GivenThumbnailOptions } from "../../options/schema.ts";
import type { OutputFormat, Rect } from "../../types.ts";

export const FORMATS = { jpg: "jpeg", png: "png", webp: "webp", gif: "gif", jp2: "jpeg2000" } satisfies Record<
  string,
  OutputFormat
>;
const QUALITIES = ["default", "color", "gray"];
/** WebP's limit, which is the least. */
export const MAX_SIDE = 16383;

const WHOLE = String.raw`(\d+)`;
const DECIMAL = String.raw`(\d+(?:\.\d*)?|\.\d+)`;
const numbersIn = (text: string, pattern: string): number[] | undefined =>
  new RegExp(`^${pattern}$`).exec(text)?.slice(1).map(Number);

export interface ImageRequest {
  region: Rect;
  /** Before it is rotated. */
  size: Size;
  isMirrored: boolean;
  rotation: 0 | 90 | 180 | 270;
  isGray: boolean;
  extension: keyof typeof FORMATS;
  /** The four parameters as section 4.8 writes them. */
  canonical: string;
}

function parseRegion(text: string): (whole: Size) => Rect {
  if (text === "full") return ({ width, height }) => ({ x: 0, y: 0, width, height });
  if (text === "square") {
    return ({ width, height }) => {
      const side = Math.min(width, height);
      return { x: Math.floor((width - side) / 2), y: Math.floor((height - side) / 2), width: side, height: side };
    };
  }
  const shares = numbersIn(text, `pct:${new Array(4).fill(DECIMAL).join(",")}`);
  const given = shares ?? numbersIn(text, new Array(4).fill(WHOLE).join(","));
  if (!given) throw invalidOption(`The region must be full, square, x,y,w,h or pct:x,y,w,h, not ${show(text)}.`);
  return (whole) => {
    const sides = [whole.width, whole.height];
    const [x, y, width, height] = given.map((value, index) =>
      shares ? Math.round((value * sides[index % 2]) / 100) : value,
    );
    const region = { x, y, width: Math.min(width, whole.width - x), height: Math.min(height, whole.height - y) };
    if (region.width >= 1 && region.height >= 1) return region;
    throw invalidOption(`The region ${show(text)} has no pixel of this ${whole.width} x ${whole.height} picture.`);
  };
}

const scaled = ({ width, height }: Size, scale: number, round = Math.round): Size => ({
  width: round(width * scale),
  height: round(height * scale),
});
const isWithin = ({ width, height }: Size, maxArea: number): boolean =>
  width * height <= maxArea && Math.max(width, height) <= MAX_SIDE;

/** The region at `scale`, or as near to that as the limits allow. */
function confined(region: Size, scale: number, maxArea: number): Size {
  const { width, height } = region;
  const held = Math.min(scale, Math.sqrt(maxArea / (width * height)), MAX_SIDE / Math.max(width, height));
  const atLeastOne = (round: (side: number) => number) => (side: number) => Math.max(1, round(side));
  const nearest = scaled(region, held, atLeastOne(Math.round));
  return isWithin(nearest, maxArea) ? nearest : scaled(region, held, atLeastOne(Math.floor));
}

function parseScaling(text: string, mayEnlarge: boolean): ((region: Size, maxArea: number) => Size) | undefined {
  const most = mayEnlarge ? Number.POSITIVE_INFINITY : 1;
  if (text === "max") return (region, maxArea) => confined(region, most, maxArea);
  const [percent] = numbersIn(text, `pct:${DECIMAL}`) ?? [];
  if (percent !== undefined)
    return (region) => scaled(region, percent / 100, percent > 100 && !mayEnlarge ? Math.ceil : Math.round);
  const box = numbersIn(text, `!${WHOLE},${WHOLE}`);
  if (box?.includes(0)) return () => ({ width: 0, height: 0 });
  if (box)
    return (region, maxArea) =>
      confined(region, Math.min(most, box[0] / region.width, box[1] / region.height), maxArea);
  const [, width, height] = /^(\d*),(\d*)$/.exec(text) ?? [];
  if (!width && !height) return undefined;
  // A thin strip at a picture's edge still has a pixel.
  const other = (side: string, from: number, to: number): number => Math.max(1, Math.round((Number(side) * to) / from));
  return (region) => ({
    width: width ? Number(width) : other(height, region.height, region.width),
    height: height ? Number(height) : other(width, region.width, region.height),
  });
}

function parseSize(text: string): (region: Size, maxArea: number) => Size {
  const mayEnlarge = text.startsWith("^");
  const scaling = parseScaling(text.slice(Number(mayEnlarge)), mayEnlarge);
  if (!scaling)
    throw invalidOption(
      `The size must be one of max, "w,", ",h", "w,h", "!w,h" and pct:n, with ^ before it to enlarge, not ${show(text)}.`,
    );
  return (region, maxArea) => {
    const size = scaling(region, maxArea);
    if (size.width < 1 || size.height < 1) throw invalidOption(`The size ${show(text)} leaves less than a pixel.`);
    if (!mayEnlarge && (size.width > region.width || size.height > region.height))
      throw invalidOption(
        `The size ${show(text)} is larger than its ${region.width} x ${region.height} region. Put ^ before it to enlarge.`,
      );
    if (isWithin(size, maxArea)) return size;
    throw invalidOption(
      `The size ${show(text)} is over the limit of ${maxArea} pixels, or of ${MAX_SIDE} a side. Ask for tiles.`,
    );
  };
}

function canonicalSize(size: Size, region: Size, maxArea: number): string {
  const isSame = ({ width, height }: Size): boolean => width === size.width && height === size.height;
  if (isSame(confined(region, 1, maxArea))) return "max";
  const mark = size.width > region.width || size.height > region.height ? "^" : "";
  return isSame(confined(region, Number.POSITIVE_INFINITY, maxArea)) ? "^max" : `${mark}${size.width},${size.height}`;
}

/** Refuses what is wrong for any picture, before one is looked for. The parameters are decoded already. */
export function parseImageRequest([regionText, sizeText, rotationText, name]: string[]): (
  whole: Size,
  maxArea: number,
) => ImageRequest {
  const [regionIn, sizeOf] = [parseRegion(regionText), parseSize(sizeText)];
  const [degrees = Number.NaN] = numbersIn(rotationText, `!?${DECIMAL}`) ?? [];
  if (degrees % 90 !== 0 || degrees > 360)
    throw invalidOption(
      `The rotation must be 0, 90, 180 or 270, with ! before it to mirror, not ${show(rotationText)}.`,
    );
  const [, quality, extension] = /^([^.]*)\.?(.*)$/s.exec(name) as string[];
  if (!QUALITIES.includes(quality))
    throw invalidOption(`The quality must be one of ${QUALITIES.join(", ")}, not ${show(quality)}.`);
  if (!Object.hasOwn(FORMATS, extension))
    throw invalidOption(`The format must be one of ${Object.keys(FORMATS).join(", ")}, not ${show(extension)}.`);
  const [isMirrored, isGray, rotation] = [rotationText.startsWith("!"), quality === "gray", (degrees % 360) as 0];

  return (whole, maxArea) => {
    const region = regionIn(whole);
    const size = sizeOf(region, maxArea);
    const { x, y, width, height } = region;
    const canonical = [
      width === whole.width && height === whole.height ? "full" : [x, y, width, height].join(),
      canonicalSize(size, region, maxArea),
      `${isMirrored ? "!" : ""}${rotation}`,
      `${isGray ? "gray" : "default"}.${extension}`,
    ].join("/");
    return { region, size, isMirrored, rotation, isGray, extension: extension as keyof typeof FORMATS, canonical };
  };
}

export function optionsFor({
  region,
  size,
  isMirrored,
  rotation,
  isGray,
  extension,
}: ImageRequest): GivenThumbnailOptions {
  const [width, height] = rotation % 180 === 0 ? [size.width, size.height] : [size.height, size.width];
  return {
    region,
    width,
    height,
    fit: "squeeze",
    ownLevels: true,
    rotate: rotation || undefined,
    flip: isMirrored ? "h" : undefined,
    saturation: isGray ? 0 : undefined,
    format: FORMATS[extension],
    anim: false,
  };
}
