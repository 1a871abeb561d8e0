// A picture on its way to the screen, as bands of BMP for <img> elements. The browser decodes and scales those off the
// page's thread, where it would copy a canvas. It does copy each file there once, which is why there are several.
import { encode } from "@lib/index.js";
import type { Image } from "@lib/types.js";

const BAND_PIXELS = 2 ** 21;
/** A longer animation is shown only so far, as the page holds every frame. */
const MOST = { frames: 600, pixels: 2 ** 26 };

type Bands = { rows: number; blob: Blob }[];

export interface Banded {
  width: number;
  height: number;
  frames: { bands: Bands; durationMs: number }[];
  /** Whether there are more frames. */
  isCutShort: boolean;
}

type Frames = Iterable<Image> | AsyncIterable<Image & { durationMs: number }>;

export async function banded(images: Frames): Promise<Banded> {
  const film: Banded = { width: 0, height: 0, frames: [], isCutShort: false };
  for await (const image of images) {
    const { width, height } = image;
    const count = film.frames.length;
    if (count > 0 && (count >= MOST.frames || (count + 1) * width * height > MOST.pixels))
      return { ...film, isCutShort: true };
    Object.assign(film, { width, height });
    film.frames.push({ bands: await bandsOf(image), durationMs: "durationMs" in image ? image.durationMs : 0 });
  }
  return film;
}

async function bandsOf(image: Image): Promise<Bands> {
  const { width, height, channels, depth } = image;
  const step = Math.ceil(BAND_PIXELS / width);
  const bands: Bands = [];
  for (let top = 0; top < height; top += step) {
    const rows = Math.min(step, height - top);
    const data = image.data.subarray(top * width * channels, (top + rows) * width * channels);
    const { bytes, mime } = await encode({ width, height: rows, channels, depth, data }, { format: "bmp" });
    bands.push({ rows, blob: new Blob([bytes as Uint8Array<ArrayBuffer>], { type: mime }) });
  }
  return bands;
}
