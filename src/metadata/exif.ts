// What EXIF says about the pixels, and the edits that keep it true when they change. Every edit returns a copy.
import { concat, hasText, latin1 } from "../core/bytes.ts";
import type { Density, Shape } from "../types.ts";
import { type Field, Tiff, TYPE } from "./tiff.ts";

const TAG = {
  width: 0x0100,
  height: 0x0101,
  stripOffsets: 0x0111,
  orientation: 0x0112,
  stripLengths: 0x0117,
  xResolution: 0x011a,
  yResolution: 0x011b,
  resolutionUnit: 0x0128,
  previewOffset: 0x0201,
  previewLength: 0x0202,
  copyright: 0x8298,
  photoDirectory: 0x8769,
};
/** Tags of the directory that `photoDirectory` points to, and of the one that `interopDirectory` does. */
const PHOTO_TAG = { colorSpace: 0xa001, width: 0xa002, height: 0xa003, interopDirectory: 0xa005 };
const INTEROP_TAG = { index: 0x0001, width: 0x1001, height: 0x1002 };
const COLOR_SPACE = { srgb: 1, adobeRgb: 2 };
const INTEROP_INDEX = { srgb: "R98", adobeRgb: "R03" };
const UNIT = { inch: 2, centimeter: 3 };
const DENSITY_DENOMINATOR = 1000;

function directoriesOf(tiff: Tiff): { first: number; photo?: number; interop?: number } {
  const first = tiff.firstDirectory;
  const photo = tiff.number(first, TAG.photoDirectory);
  return { first, photo, interop: tiff.number(photo, PHOTO_TAG.interopDirectory) };
}

function edited(exif: Uint8Array, edit: (tiff: Tiff) => void): Uint8Array {
  const tiff = Tiff.over(new Uint8Array(exif));
  if (tiff) edit(tiff);
  return tiff?.bytes ?? exif;
}

export function orientationOf(exif: Uint8Array | undefined): number {
  const tiff = Tiff.over(exif);
  const value = tiff?.number(tiff.firstDirectory, TAG.orientation) ?? 1;
  return Number.isInteger(value) && value >= 1 && value <= 8 ? value : 1;
}

export function markedUpright(exif: Uint8Array): Uint8Array {
  return edited(exif, (tiff) => tiff.replace(tiff.firstDirectory, TAG.orientation, 1));
}

/** Cameras mark Adobe RGB as DCF has it, with no profile: an uncalibrated colour space and the index "R03". */
export function declaresAdobeRgb(exif: Uint8Array | undefined): boolean {
  const tiff = Tiff.over(exif);
  if (!tiff) return false;
  const { photo, interop } = directoriesOf(tiff);
  const space = tiff.number(photo, PHOTO_TAG.colorSpace);
  const index = tiff.find(interop, INTEROP_TAG.index)?.bytes ?? new Uint8Array();
  return space === COLOR_SPACE.adobeRgb || (space !== COLOR_SPACE.srgb && hasText(index, INTEROP_INDEX.adobeRgb));
}

/** EXIF that says only that. Each directory has a count, 12 bytes for each entry, and an empty link to the next. */
export function adobeRgbExif(): Uint8Array {
  const [first, photo, interop] = [8, 26, 56];
  const [r0, three] = [0x5230, 0x3300]; // "R03"
  const words = [
    ...[0x4d4d, 42, 0, first],
    ...[1, TAG.photoDirectory, TYPE.long, 0, 1, 0, photo, 0, 0],
    ...[
      2,
      PHOTO_TAG.colorSpace,
      TYPE.short,
      0,
      1,
      0xffff,
      0,
      PHOTO_TAG.interopDirectory,
      TYPE.long,
      0,
      1,
      0,
      interop,
      0,
      0,
    ],
    ...[1, INTEROP_TAG.index, TYPE.ascii, 0, 4, r0, three, 0, 0],
  ];
  return Uint8Array.from(words.flatMap((word) => [word >> 8, word]));
}

export function markedSrgb(exif: Uint8Array): Uint8Array {
  return edited(exif, (tiff) => {
    const { photo, interop } = directoriesOf(tiff);
    tiff.replace(photo, PHOTO_TAG.colorSpace, COLOR_SPACE.srgb);
    const index = tiff.find(interop, INTEROP_TAG.index)?.bytes;
    if (index && hasText(index, INTEROP_INDEX.adobeRgb)) index.set(latin1(INTEROP_INDEX.srgb));
  });
}

export function exifDensity(exif: Uint8Array | undefined): Density | undefined {
  const tiff = Tiff.over(exif);
  const [x = 0, y = x, unit = UNIT.inch] = [TAG.xResolution, TAG.yResolution, TAG.resolutionUnit].map((tag) =>
    tiff?.number(tiff.firstDirectory, tag),
  );
  const factor = unit === UNIT.centimeter ? 2.54 : Number(unit === UNIT.inch);
  return x * y * factor > 0 && Number.isFinite(x * y) ? { x: x * factor, y: y * factor } : undefined;
}

/** The notice's bytes. Cameras fill the tag with spaces when there is none. */
export function exifNotice(exif: Uint8Array | undefined): Uint8Array | undefined {
  const tiff = Tiff.over(exif);
  const notice = tiff?.find(tiff.firstDirectory, TAG.copyright)?.bytes;
  return notice?.some((byte) => byte > 0x20) ? notice : undefined;
}

/** Adds to `exif`, or makes new EXIF if there is none. */
export function withTags(
  exif: Uint8Array | undefined,
  { notice, density, orientation }: { notice?: Uint8Array; density?: Density; orientation?: number },
): Uint8Array | undefined {
  const ratio = (value: number): number[] => [Math.round(value * DENSITY_DENOMINATOR), DENSITY_DENOMINATOR];
  const fields: Field[] = [];
  if (notice) {
    const value = notice.at(-1) === 0 ? notice : concat([notice, Uint8Array.of(0)]);
    fields.push({ tag: TAG.copyright, type: TYPE.ascii, value });
  }
  if (orientation) fields.push({ tag: TAG.orientation, type: TYPE.short, value: [orientation] });
  if (density) {
    fields.push(
      { tag: TAG.xResolution, type: TYPE.rational, value: ratio(density.x) },
      { tag: TAG.yResolution, type: TYPE.rational, value: ratio(density.y) },
      { tag: TAG.resolutionUnit, type: TYPE.short, value: [UNIT.inch] },
    );
  }
  if (fields.length === 0) return exif;
  const tiff = Tiff.over(exif) ?? Tiff.empty();
  tiff.store(fields);
  return tiff.bytes;
}

/** A JPEG starts with its start marker and then a table, a frame header or an application segment. */
const startsJpeg = (bytes: Uint8Array, at: number): boolean =>
  hasText(bytes, "\xff\xd8\xff", at) && (bytes[at + 3] >> 4 === 0xe || [0xc0, 0xc4, 0xdb].includes(bytes[at + 3]));

/** Makers' notes hold previews too, each in a layout of its own. All are JPEG files, so their markers find them. */
function blankJpegs(bytes: Uint8Array): void {
  for (let at = bytes.indexOf(0xff); at >= 0; at = bytes.indexOf(0xff, at + 1)) {
    if (!startsJpeg(bytes, at)) continue;
    let end = at;
    while (end < bytes.length && !hasText(bytes, "\xff\xd9", end)) end++;
    bytes.fill(0, at, end + 2);
  }
}

function removePreviews(tiff: Tiff): void {
  const second = tiff.unlinkAfterFirst();
  const { length } = tiff.bytes;
  const start = tiff.number(second, TAG.previewOffset) ?? tiff.number(second, TAG.stripOffsets) ?? 0;
  const end = start + (tiff.number(second, TAG.previewLength) ?? tiff.number(second, TAG.stripLengths) ?? 0);
  if (start > tiff.firstDirectory) {
    const isLast = tiff.bytes.subarray(end).every((byte) => byte === 0);
    tiff.bytes = tiff.bytes.fill(0, start, end).subarray(0, isLast ? start : length);
  }
  blankJpegs(tiff.bytes);
}

/** EXIF for a new file of this size: without previews, which may show what was cropped or blurred away. */
export function exifForCopy(exif: Uint8Array, { width, height }: Pick<Shape, "width" | "height">): Uint8Array {
  return edited(exif, (tiff) => {
    const { first, photo, interop } = directoriesOf(tiff);
    for (const [directory, tags] of [
      [first, TAG],
      [photo, PHOTO_TAG],
      [interop, INTEROP_TAG],
    ] as const) {
      tiff.replace(directory, tags.width, width);
      tiff.replace(directory, tags.height, height);
    }
    removePreviews(tiff);
  });
}
