// `subsampling: "auto"`. Halved chroma saves bytes, but smears sharp edges between colours, such as those of lettering.
import type { WriteOptions } from "../../../core/codec.ts";
import type { Job } from "../../../core/job.ts";
import { percentOf } from "../../../core/rate.ts";
import { imageRows, type Rows, shapeOf } from "../../../core/rows.ts";
import { collectImage } from "../../../core/transfer.ts";
import type { Image } from "../../../types.ts";
import type { JpegOptions } from "../options.ts";

/** A larger picture is judged by a sample of its rows. */
const SAMPLE_CELLS = 2 ** 18;
/** The loss, in levels, from which chroma keeps its size: at 100 percent of libjpeg's tables, and its power of the percentage. */
const BEARABLE = { levels: 14, power: 0.5 };
/** Photos hardly ever have such a share of cells that stray this far, but coloured lettering does. Coarser tables blur it anyway. */
const LETTERING = { levels: 32, share: 1 / 4000, mostPercent: 200 };
/** The percentage at which a photo takes one bit a pixel, and its power of the rate. */
const USUAL_RATE = { percent: 70, power: -1.5 };

/** How far Cr, and at half the weight Cb, stray within cells of 2 x 2 pixels. `loss` is the 4-norm of that. */
function chromaDetail({ width, height, data }: Image): { loss: number; sharpShare: number } {
  const [across, down] = [width >> 1, height >> 1];
  const rowStep = Math.max(1, Math.ceil((across * down) / SAMPLE_CELLS));
  const below = 3 * width;
  let [sum, sharp, cells] = [0, 0, 1];
  for (let y = 0; y < down; y += rowStep, cells += across) {
    for (let at = 2 * y * below, end = at + 6 * across; at < end; at += 6) {
      let red = 0;
      let blue = 0;
      let squares = 0;
      for (let corner = 0; corner < 4; corner++) {
        const pixel = at + 3 * (corner & 1) + (corner >> 1) * below;
        const luma = 0.299 * data[pixel] + 0.587 * data[pixel + 1] + 0.114 * data[pixel + 2];
        const cr = (data[pixel] - luma) / 1.402;
        const cb = (data[pixel + 2] - luma) / (2 * 1.772);
        red += cr;
        blue += cb;
        squares += cr * cr + cb * cb;
      }
      const variance = squares / 4 - (red * red + blue * blue) / 16;
      sum += variance * variance;
      if (variance > LETTERING.levels ** 2) sharp++;
    }
  }
  return { loss: (sum / cells) ** 0.25, sharpShare: sharp / cells };
}

/** Holds the picture to look at it, and gives it again with the choice made. */
export async function withSubsampling(
  source: Rows,
  options: WriteOptions<JpegOptions>,
  job: Job,
): Promise<{ rows: Rows; options: WriteOptions<JpegOptions> }> {
  const { resident, width, height } = source;
  const image = resident ? { ...shapeOf(source), data: resident } : await collectImage(source, job, job.arena.scope());
  const { targetBytes, quality } = options;
  const percent =
    targetBytes === undefined
      ? percentOf(quality)
      : USUAL_RATE.percent * ((8 * targetBytes) / (width * height)) ** USUAL_RATE.power;
  const { loss, sharpShare } = chromaDetail(image);
  const keepsChroma =
    (sharpShare > LETTERING.share && percent < LETTERING.mostPercent) ||
    loss > BEARABLE.levels * (percent / 100) ** BEARABLE.power;
  return { rows: imageRows(image, job.arena), options: { ...options, subsampling: keepsChroma ? "444" : "420" } };
}
