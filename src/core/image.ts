// Checks pixels that a caller made.
import { invalidOption } from "../errors.ts";
import type { Image, Metadata, Plane } from "../types.ts";
import { requireAttached } from "./bytes.ts";

const MAX_DEPTH = 16;
const isBetween = (value: number, low: number, high: number): boolean =>
  Number.isInteger(value) && value >= low && value <= high;
const isSide = (value: number): boolean => isBetween(value, 1, 2 ** 31 - 1);

function requireRange(data: Image["data"] | Int32Array, low: number, high: number, owner: string): void {
  for (let index = 0; index < data.length; index++) {
    if (data[index] >= low && data[index] <= high) continue;
    throw invalidOption(
      `Sample ${index} of ${owner} is ${data[index]}, outside the ${low} to ${high} of its depth. Raise depth.`,
    );
  }
}

function checkMetadata({ icc, exif, xmp, iptc, xml = [], density, gamma = 1, chromaticities }: Metadata): void {
  const isPositive = (value: unknown): boolean => typeof value === "number" && value > 0 && value < 2 ** 24;
  if (
    !Array.isArray(xml) ||
    [icc, exif, xmp, iptc, ...xml].some((bytes) => bytes !== undefined && !(bytes instanceof Uint8Array))
  )
    throw invalidOption(
      "An image's metadata holds icc, exif, xmp and iptc, each a Uint8Array, and xml, a list of them.",
    );
  if (![gamma, ...(density ? [density.x, density.y] : [])].every(isPositive))
    throw invalidOption("An image's gamma, and the x and y of its density, must be positive numbers.");
  if (chromaticities && !(Array.isArray(chromaticities) && chromaticities.length === 8))
    throw invalidOption("An image's chromaticities must be a list of eight numbers.");
}

/** A picture that only the platform can read. */
export type Drawable = ImageBitmap | VideoFrame;

/** A `Drawable` as its pixels, with a frame's duration. Anything else comes back as it is. */
export function withPixels<Other>(picture: Other): Exclude<Other, Drawable> | (ImageData & { durationMs?: number }) {
  const kind = (picture as { [Symbol.toStringTag]?: string })?.[Symbol.toStringTag];
  if (kind !== "ImageBitmap" && kind !== "VideoFrame") return picture as Exclude<Other, Drawable>;
  const drawable = picture as Drawable;
  const [width, height] =
    "displayWidth" in drawable ? [drawable.displayWidth, drawable.displayHeight] : [drawable.width, drawable.height];
  if (width === 0) throw invalidOption(`This ${kind} has been closed. Pass one that is open.`);
  const context = globalThis.OffscreenCanvas && new OffscreenCanvas(width, height).getContext("2d");
  if (!context)
    throw invalidOption(`This platform has no canvas to read the pixels of a ${kind} from. Pass an ImageData.`);
  context.drawImage(drawable, 0, 0);
  const microseconds = "duration" in drawable ? drawable.duration : null;
  return Object.assign(
    context.getImageData(0, 0, width, height),
    microseconds ? { durationMs: microseconds / 1000 } : {},
  );
}

/** Takes an Image or an ImageData. */
export function checkImage(picture: Image | ImageData): Image {
  if (typeof picture !== "object" || picture === null || !("data" in picture)) {
    throw invalidOption(
      "The picture must be a file's bytes (Uint8Array, ArrayBuffer, Blob, ReadableStream), an Image or an ImageData.",
    );
  }
  const given = picture as Partial<Omit<Image, "data">> & { width: number; height: number; data: unknown };
  const { width, height, channels = 4, depth = given.data instanceof Uint16Array ? 16 : 8, metadata } = given;
  if (!isSide(width) || !isSide(height))
    throw invalidOption(`An image's width and height must be whole numbers from 1, not ${width} and ${height}.`);
  if (!isBetween(channels, 1, 4)) throw invalidOption(`An image has 1 to 4 channels, not ${channels}.`);
  if (!isBetween(depth, 1, MAX_DEPTH)) throw invalidOption(`An image's depth is 1 to ${MAX_DEPTH}, not ${depth}.`);

  if (ArrayBuffer.isView(given.data)) requireAttached(given.data, "image");
  const data =
    given.data instanceof Uint8ClampedArray
      ? new Uint8Array(given.data.buffer, given.data.byteOffset, given.data.length)
      : given.data;
  const type = depth > 8 ? Uint16Array : Uint8Array;
  if (!(data instanceof type)) throw invalidOption(`The data of an image of depth ${depth} must be a ${type.name}.`);
  if (data.length !== width * height * channels) {
    throw invalidOption(
      `A ${width} x ${height} image with ${channels} channels has ${width * height * channels} samples, but data has ${data.length}.`,
    );
  }
  if (depth % 8 !== 0) requireRange(data, 0, 2 ** depth - 1, "the image");
  checkMetadata(metadata ?? {});
  return { width, height, channels, depth, data, metadata };
}

export function checkPlanes(planes: Plane[]): Plane[] {
  if (!Array.isArray(planes) || planes.length === 0)
    throw invalidOption("planes must be a list of at least one plane.");
  return planes.map((plane, index) => {
    const { width, height, depth, signed = false, dx = 1, dy = 1, data } = plane ?? {};
    if (![width, height, dx, dy].every(isSide) || !isBetween(depth, 1, MAX_DEPTH)) {
      throw invalidOption(
        `Plane ${index} needs whole numbers from 1 as width, height, dx and dy, and a depth up to ${MAX_DEPTH}.`,
      );
    }
    if (!(data instanceof Int32Array) || data.length !== width * height) {
      throw invalidOption(`The data of plane ${index} must be an Int32Array of ${width * height} samples.`);
    }
    const low = signed ? -(2 ** (depth - 1)) : 0;
    requireRange(data, low, low + 2 ** depth - 1, `plane ${index}`);
    return { width, height, depth, signed, dx, dy, data };
  });
}

/** With `isSigned`, its colours are signed samples that were moved up by half their range. */
export function planesOf({ width, height, channels, depth, data }: Image, isSigned = false): Plane[] {
  return Array.from({ length: channels }, (_, channel) => {
    const samples = new Int32Array(width * height);
    const signed = isSigned && channel < (channels > 2 ? 3 : 1);
    const offset = signed ? 2 ** (depth - 1) : 0;
    for (let index = 0; index < samples.length; index++) samples[index] = data[index * channels + channel] - offset;
    return { width, height, depth, signed, dx: 1, dy: 1, data: samples };
  });
}

/** For formats that store only interleaved, unsigned channels, or for an `option` that works on those. */
export function imageOf(planes: Plane[], option?: string): Image {
  const [{ width, height, depth }] = planes;
  const isAlike = (plane: Plane): boolean =>
    plane.width === width && plane.height === height && plane.depth === depth && !plane.signed;
  if (planes.length > 4 || !planes.every(isAlike)) {
    const advice = option ? "Leave it out" : "Use jpeg2000 or htj2k";
    throw invalidOption(
      `${option ?? "This format"} takes up to four unsigned planes of one size and depth. ${advice} for others.`,
    );
  }
  const data = new (depth > 8 ? Uint16Array : Uint8Array)(width * height * planes.length);
  planes.forEach((plane, channel) => {
    for (let index = 0; index < plane.data.length; index++) data[index * planes.length + channel] = plane.data[index];
  });
  return { width, height, channels: planes.length as Image["channels"], depth, data };
}
