// Pictures of what each method makes of a picture. Each is drawn from a file that the codec has really written.
import { transformOf } from "@lib/codecs/contourlet/inspect.js";
import { partitionOf } from "@lib/codecs/fractal/inspect.js";
import { ZIGZAG } from "@lib/codecs/jpeg/tables.js";
import { codebookPicture } from "@lib/codecs/vq/inspect.js";
import { hasAlpha } from "@lib/core/rows.js";
import { encode, probe } from "@lib/index.js";
import { DRAWABLES } from "@lib/transforms/pictures.js";
import type { Image, OutputFormat } from "@lib/types.js";
import type { Options, Settings } from "../recipe.ts";
import { forInside, ignoredOf } from "../tools/follows.ts";
import { flattened, pixelsOf, shrunk } from "./pictures.ts";
import { isLight, rgbaOf } from "./pixels.ts";

export type View = "dct" | "dwt" | "contourlet" | "vq" | "fractal";

export interface Drawn {
  image: Image;
  /** What was drawn, in sentences. */
  facts: string[];
  /** The settings that had no effect. */
  ignored: string[];
}

interface Coded {
  bytes: Uint8Array;
  decoded: Image;
  own: Settings;
}

const OUTLINE_OPACITY = 0.6;
const MID_GREY = 128;
const DQT = 0xdb;

/** Each line is dark on a light pixel and light on a dark one. */
async function drawPartition({ bytes, decoded }: Coded): Promise<Image> {
  const picture = rgbaOf(decoded);
  const { width, height, data } = picture;
  const mark = (x: number, y: number): void => {
    if (x >= width || y >= height) return;
    const at = 4 * (y * width + x);
    const ink = data[at] + 2 * data[at + 1] + data[at + 2] > 4 * MID_GREY ? 0 : 255;
    for (let channel = at; channel < at + 3; channel++) data[channel] += OUTLINE_OPACITY * (ink - data[channel]);
  };
  for (const { x, y, size } of await partitionOf(bytes)) {
    for (let step = 0; step < size; step++) mark(x + step, y);
    for (let step = 1; step < size; step++) mark(x, y + step);
  }
  return picture;
}

/** Row by row, from a JPEG of our own, whose first table is the luma's and has 8 bits. */
function lumaSteps(jpeg: Uint8Array): number[] {
  let at = 2;
  while (jpeg[at + 1] !== DQT) at += 2 + jpeg[at + 2] * 256 + jpeg[at + 3];
  const steps: number[] = [];
  for (const [index, place] of ZIGZAG.entries()) steps[place] = jpeg[at + 5 + index];
  return steps;
}

const DRAW: Record<View, (coded: Coded, terms: { signal: AbortSignal }) => Promise<[Image, string?]>> = {
  dct: async ({ bytes, decoded }, terms) => [await DRAWABLES.dct.draw(decoded, { ...terms, steps: lumaSteps(bytes) })],
  async dwt({ bytes, decoded, own }, terms) {
    const [{ levels }, wavelet] = [await probe(bytes), own.lossless ? "5-3" : "9-7"];
    const image = await DRAWABLES.dwt.draw(decoded, { ...terms, levels, wavelet });
    return [image, `It has ${levels} levels of the ${wavelet.replace("-", "/")} wavelet.`];
  },
  async contourlet({ bytes, decoded }, terms) {
    const transform = await transformOf(bytes);
    const image = await DRAWABLES.contourlet.draw(decoded, { ...terms, ...transform });
    return [image, `Its directional depths are ${transform.directions.join("-")}.`];
  },
  vq: async ({ bytes, own }) => [await codebookPicture(bytes, own.codebook)],
  fractal: async (coded) => [await drawPartition(coded)],
};

function formatOf(view: View, { format }: Options): OutputFormat {
  if (view === "dwt") return format === "htj2k" ? format : "jpeg2000";
  return view === "dct" ? "jpeg" : view;
}

export async function drawInside(
  view: View,
  original: Image,
  side: number,
  options: Options,
  signal: AbortSignal,
): Promise<Drawn> {
  const format = formatOf(view, options);
  const followed = forInside(options, format);
  const small = await shrunk(original, side, signal);
  // A JPEG is put on white. The others keep transparency apart, so it is shown on whatever stands out.
  const background = format === "jpeg" || !hasAlpha(small) || !isLight(small) ? "white" : "black";
  const image = await flattened(small, { background }, signal);
  const { targetBytes, ...own } = followed;
  // A smaller copy gets its share of a target size.
  const rate = targetBytes && { bpp: (8 * targetBytes) / (original.width * original.height) };
  const { bytes } = await encode(image, { ...own, ...rate, format, signal });
  const decoded = await pixelsOf(bytes, { codebook: own.codebook }, signal);
  const [drawing, fact] = await DRAW[view]({ bytes, decoded, own }, { signal });
  const facts = [
    `This is a file of ${((8 * bytes.length) / (image.width * image.height)).toFixed(2)} bits a pixel.`,
    ...(fact ? [fact] : []),
    ...(hasAlpha(small) ? [`Transparent parts are taken as ${background}.`] : []),
  ];
  return { image: drawing, facts, ignored: ignoredOf(options, [followed]) };
}
