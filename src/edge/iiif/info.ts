// A picture's info.json (IIIF Image API 3.0, section 5).
import { probe } from "../../index.ts";
import type { Info } from "../../types.ts";
import { getJobOptions, type Settings } from "../config.ts";
import type { Original } from "../sources/original.ts";
import { openPart } from "../sources/ranged.ts";
import { FORMATS, MAX_SIDE } from "./request.ts";

export const CONTEXT = "http://iiif.io/api/image/3/context.json";
export const PROFILE = "http://iiif.io/api/image/3/level2.json";

const TILE_SIDE = 512;
/** A tile of the file's own is offered as it is, unless it is much smaller or larger than that. */
const OWN_TILE_SIDES = { least: 200, most: 1024 };
/**
 * Of the job's memory, enough for any of the formats, and no more pixels than a large screen or a print can use.
 * WebP codes alpha without loss, which takes several times the memory.
 */
const AREA = { bytesEach: 40, bytesEachWithAlpha: 160, most: 25_000_000 };
const SMALLEST_SIZE = 64;
const MOST_REMEMBERED = 1024;

/** The most pixels that one answer may have. */
export function maxAreaOf({ hasAlpha }: Pick<Info, "hasAlpha">, { limits, budget }: Settings): number {
  const bytesEach = hasAlpha ? AREA.bytesEachWithAlpha : AREA.bytesEach;
  return Math.floor(Math.min(AREA.most, limits.pixels, Math.min(limits.memoryBytes, budget.bytes) / bytesEach));
}

/** Each tile needs its picture's size before the cache can be asked for it. */
const remembered = new Map<string, Info>();

export async function infoOf(original: Original, settings: Settings, signal?: AbortSignal): Promise<Info> {
  const key = original.version && `${original.id} ${original.size} ${original.version} ${settings.allowedFormats}`;
  const info =
    (key && remembered.get(key)) ||
    (await probe((await openPart(original, signal)).source, { ...getJobOptions(settings), signal }));
  if (key) remembered.set(key, info);
  if (remembered.size > MOST_REMEMBERED) remembered.delete(remembered.keys().next().value as string);
  return info;
}

/** A viewer's tile that lies within one of the file's, or is a whole number of them, reads the least. */
function tileSideOf({ tile }: Info, maxArea: number): number {
  const own = tile && tile.width === tile.height ? tile.width : TILE_SIDE;
  const isAligned = own % TILE_SIDE === 0 || TILE_SIDE % own === 0;
  let side = isAligned || own < OWN_TILE_SIDES.least || own > OWN_TILE_SIDES.most ? TILE_SIDE : own;
  while (side > 1 && side * side > maxArea) side >>= 1;
  return side;
}

export function documentOf(id: string, info: Info, maxArea: number): object {
  const { width, height, levels = 0, channels } = info;
  const side = tileSideOf(info, maxArea);
  const sizeAt = (factor: number): { width: number; height: number } => ({
    width: Math.ceil(width / factor),
    height: Math.ceil(height / factor),
  });
  // The file's own levels, and any more that it takes until one tile shows it all.
  const ownLevels = Math.min(levels, Math.floor(Math.log2(Math.max(width, height) / SMALLEST_SIZE)));
  const count = 1 + Math.max(0, ownLevels, Math.ceil(Math.log2(Math.max(width, height) / side)));
  const scaleFactors = Array.from({ length: count }, (_, level) => 2 ** level);
  const sizes = scaleFactors
    .map(sizeAt)
    .filter((size) => size.width * size.height <= maxArea && Math.max(size.width, size.height) <= MAX_SIDE);
  return {
    "@context": CONTEXT,
    id,
    type: "ImageService3",
    protocol: "http://iiif.io/api/image",
    profile: "level2",
    width,
    height,
    maxWidth: MAX_SIDE,
    maxHeight: MAX_SIDE,
    maxArea,
    sizes: sizes.reverse(),
    tiles: [{ width: side, height: side, scaleFactors }],
    ...(info.hasAlpha && { preferredFormats: ["png"] }),
    extraFormats: Object.keys(FORMATS).filter((name) => name !== "jpg" && name !== "png"),
    extraQualities: channels > 2 ? ["color", "gray"] : ["gray"],
    extraFeatures: ["mirroring", "sizeUpscaling", "canonicalLinkHeader", "profileLinkHeader"],
  };
}
