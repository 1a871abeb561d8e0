// A Grid or an Image as planes of floats, and back. Colour turns by an orthonormal matrix, so white noise keeps its sigma.
import { clamp } from "../core/bytes.ts";
import { checkImage } from "../core/image.ts";
import { hasAlpha } from "../core/rows.ts";
import type { Image } from "../types.ts";
import { checkGrid, type Grid } from "./grid.ts";

export type Picture = Grid | Image;

/** Brightness, red against blue, and green against both. */
const OPPONENTS = [
  [1, 1, 1],
  [1, 0, -1],
  [1, -2, 1],
].map((row) => row.map((weight) => weight / Math.hypot(...row)));

export const isImage = (picture: Picture): picture is Image => "channels" in picture;
export const planeCount = (picture: Picture): number => (isImage(picture) && picture.channels > 2 ? 3 : 1);
const peakOf = (picture: Picture): number => (isImage(picture) ? 2 ** picture.depth - 1 : 1);

/** An ImageData counts as an Image. */
export function checkPicture(picture: Picture, name: string): Picture {
  const { width, height, data } = picture ?? {};
  const isImageData = data instanceof Uint8ClampedArray && data.length === 4 * width * height;
  if (data && (isImageData || isImage(picture))) return checkImage(picture as Image);
  checkGrid(picture, name);
  return { width, height, data };
}

/** Plane `index` of `picture`, in the colours and the range of `like`, which has at least its channels. */
export function planeOf(picture: Picture, index: number, like = picture): Float32Array {
  if (!isImage(picture)) return new Float32Array(picture.data);
  const { width, height, channels, data } = picture;
  const plane = new Float32Array(width * height);
  const weights = planeCount(like) === 3 ? OPPONENTS[index] : [1, 0, 0];
  const [red, green, blue] = weights.map((weight) => (weight * peakOf(like)) / peakOf(picture));
  const next = channels > 2 ? 1 : 0;
  for (let pixel = 0, at = 0; pixel < plane.length; pixel++, at += channels)
    plane[pixel] = red * data[at] + green * data[at + next] + blue * data[at + 2 * next];
  return plane;
}

/** A picture of the kind of `like`. Its alpha is the greatest among those `sources` that have one. */
export function pictureOf(planes: Float32Array[], like: Picture, sources: Picture[]): Grid<Float32Array> | Image {
  const { width, height } = like;
  if (!isImage(like)) return { width, height, data: planes[0] };
  const { channels, depth, metadata } = like;
  const peak = peakOf(like);
  const data = new (depth > 8 ? Uint16Array : Uint8Array)(width * height * channels);
  const [first, second = first, third = first] = planes;
  for (let channel = 0; channel < planes.length; channel++) {
    const [a, b, c] = planes.length === 3 ? OPPONENTS.map((row) => row[channel]) : [1, 0, 0];
    for (let pixel = 0, at = channel; pixel < first.length; pixel++, at += channels)
      data[at] = clamp(a * first[pixel] + b * second[pixel] + c * third[pixel], 0, peak) + 0.5;
  }
  for (const source of sources.filter(isImage).filter(hasAlpha)) {
    const factor = peak / peakOf(source);
    for (let pixel = 1; pixel <= first.length; pixel++) {
      const alpha = Math.round(factor * source.data[pixel * source.channels - 1]);
      data[pixel * channels - 1] = Math.max(data[pixel * channels - 1], alpha);
    }
  }
  return { width, height, channels, depth, data, ...(metadata && { metadata }) };
}
