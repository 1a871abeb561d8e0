// Work on 8-bit pixels that the library does not do.
import type { Image } from "@lib/types.js";

/** The difference, in levels, that the error map shows as white. */
const FULL_ERROR = 48;
const LIGHT_LEVEL = 176;

export function rgbaOf({ width, height, channels, data }: Image): Image {
  const rgba = new Uint8Array(width * height * 4);
  const [green, blue] = channels > 2 ? [1, 2] : [0, 0];
  const hasAlpha = channels % 2 === 0;
  for (let from = 0, to = 0; to < rgba.length; from += channels, to += 4) {
    rgba[to] = data[from];
    rgba[to + 1] = data[from + green];
    rgba[to + 2] = data[from + blue];
    rgba[to + 3] = hasAlpha ? data[from + channels - 1] : 255;
  }
  return { width, height, channels: 4, depth: 8, data: rgba };
}

/** With black wherever it is wholly transparent. */
export function withoutHidden(image: Image): Image {
  const { channels } = image;
  if (channels % 2 === 1) return image;
  const data = image.data.slice();
  for (let at = 0; at < data.length; at += channels) if (data[at + channels - 1] === 0) data.fill(0, at, at + channels);
  return { ...image, data };
}

/** Whether what shows of a picture is light on the whole. */
export function isLight(image: Image): boolean {
  const { data } = rgbaOf(image);
  let sum = 0;
  for (let at = 0; at < data.length; at += 4)
    sum += (data[at] + 2 * data[at + 1] + data[at + 2] - 4 * LIGHT_LEVEL) * data[at + 3];
  return sum > 0;
}

/** Decodes with the browser. An opaque picture comes back without alpha, so that no codec spends bits on it. */
export async function decodeInBrowser(file: Blob): Promise<Image> {
  const bitmap = await createImageBitmap(file);
  const { width, height } = bitmap;
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext("2d", { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  context.drawImage(bitmap, 0, 0);
  bitmap.close();
  const rgba = new Uint8Array(context.getImageData(0, 0, width, height).data.buffer);
  const rgb = new Uint8Array(width * height * 3);
  for (let from = 0, to = 0; from < rgba.length; from += 4) {
    if (rgba[from + 3] < 255) return { width, height, channels: 4, depth: 8, data: rgba };
    for (let channel = 0; channel < 3; channel++) rgb[to++] = rgba[from + channel];
  }
  return { width, height, channels: 3, depth: 8, data: rgb };
}

/** Each pixel's largest difference, from black through red and yellow to white. */
export function drawErrors(a: Image, b: Image): Image {
  const [first, second] = [rgbaOf(a).data, rgbaOf(b).data];
  const map = new Uint8ClampedArray(a.width * a.height * 3);
  for (let from = 0, to = 0; to < map.length; from += 4) {
    let error = 0;
    for (let at = from; at < from + 4; at++) error = Math.max(error, Math.abs(first[at] - second[at]));
    const heat = (3 * 255 * error) / FULL_ERROR;
    for (let channel = 0; channel < 3; channel++) map[to++] = heat - 255 * channel;
  }
  return { width: a.width, height: a.height, channels: 3, depth: 8, data: new Uint8Array(map.buffer) };
}
