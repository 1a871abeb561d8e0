// Removes white noise: each contourlet coefficient shrinks by how far the energy around it exceeds its subband's noise.

import { noiseGains, noiseGainsBytes } from "../codecs/contourlet/gains.ts";
import { OPERATION } from "../codecs/contourlet/program.ts";
import { MAX_SPINS, Spinner } from "../codecs/contourlet/spinning.ts";
import { runJob } from "../core/job.ts";
import { decimal, field, integer, type Values } from "../options/fields.ts";
import type { Image, Report } from "../types.ts";
import { checkPicture, type Picture, pictureOf, planeCount, planeOf } from "./channels.ts";
import { CONTOURLET_OPTIONS, settingsOf } from "./contourlet.ts";
import type { Grid } from "./grid.ts";
import { type AnyGrid, checkResidence, type GpuGrid, type OnGpu, onHost, placed } from "./resident.ts";

const DIRECTIONS = [2, 2, 3, 4];
const SPINS = 8;
const WINDOW = [1, 2, 3, 3, 3, 2, 1];
/** A local energy is only an estimate, so noise alone often passes its own variance. This many times that is removed. */
const NOISE_MARGIN = 1.25;
/** The median magnitude of Gaussian noise, in sigmas. */
const MEDIAN_SIGMAS = 0.6745;
const MAX_PROBES = 2 ** 18;

export const DENOISE_OPTIONS = {
  sigma: field(decimal(0, 65535), { help: "The noise's standard deviation, in sample values.", default: "estimated" }),
  spins: field(integer(1, MAX_SPINS), {
    help: "Shifted copies to average. More is better and slower.",
    default: SPINS,
  }),
  ...CONTOURLET_OPTIONS,
  directions: { ...CONTOURLET_OPTIONS.directions, default: DIRECTIONS.join("-") },
};
export type DenoiseOptions = Values<typeof DENOISE_OPTIONS>;
/** `sigma` is the one given, or the RMS of the planes' estimates. */
export type Denoised = Report & { sigma: number };

/** From the median response to the mask [1 -2 1] each way, whose norm is 6, and which smooth areas and edges barely stir. */
function estimateSigma(plane: Float32Array, width: number, height: number): number {
  if (width < 3 || height < 3) return 0;
  const rowStep = Math.ceil(plane.length / MAX_PROBES);
  const sizes = new Float32Array(Math.ceil((height - 2) / rowStep) * (width - 2));
  const bend = (at: number): number => plane[at - 1] - 2 * plane[at] + plane[at + 1];
  for (let y = 1, count = 0; y < height - 1; y += rowStep) {
    for (let at = y * width + 1; at < (y + 1) * width - 1; at++)
      sizes[count++] = Math.abs(bend(at - width) - 2 * bend(at) + bend(at + width));
  }
  return sizes.sort()[sizes.length >> 1] / (6 * MEDIAN_SIGMAS);
}

/**
 * Gives an Image for an Image, with its alpha as it was, and unrounded floats for a Grid.
 * @example const { data, sigma } = await denoise(await decode(file));
 */
export function denoise(picture: Image, options?: DenoiseOptions): Promise<Image & Denoised>;
export function denoise(picture: AnyGrid, options: DenoiseOptions & OnGpu): Promise<GpuGrid & Denoised>;
export function denoise(picture: AnyGrid, options?: DenoiseOptions): Promise<Grid<Float32Array> & Denoised>;
export async function denoise(
  picture: Picture | GpuGrid,
  options?: DenoiseOptions,
): Promise<(Picture | GpuGrid) & Denoised> {
  const checked = checkResidence(DENOISE_OPTIONS, options);
  const settings = settingsOf(checked, DIRECTIONS);
  return runJob(checked, async (job) => {
    const source = checkPicture(await onHost(picture, job), "The picture");
    const { width, height } = source;
    job.requirePixels("picture", width, height);
    const count = planeCount(source);
    const spinner = new Spinner(source, settings, 1);
    const { program, transforms } = spinner;
    spinner.record(1, () => {}); // Its lines count too.
    await job.reserve({ heap: Math.max(spinner.workingSet(count), noiseGainsBytes(settings)) });
    const gains = await noiseGains(job, settings);
    const planes: Float32Array[] = [];
    let variance = 0;
    for (let index = 0; index < count; index++) {
      const plane = planeOf(source, index);
      const sigma = checked.sigma ?? estimateSigma(plane, width, height);
      variance += sigma ** 2 / count;
      spinner.record(checked.spins ?? SPINS, () => {
        for (const [scale, bands] of transforms[0].scales.entries()) {
          for (const [number, band] of bands.entries()) {
            const squares = spinner.scratchFor(band);
            program.pointwise(OPERATION.energy, squares, band);
            const noise = NOISE_MARGIN * (sigma * gains[scale][number]) ** 2;
            program.pointwise(OPERATION.shrink, band, spinner.localMean(squares, WINDOW), band, noise);
          }
        }
      });
      planes.push(await spinner.run(job, "denoise", [plane], index, count));
    }
    return {
      ...(await placed(pictureOf(planes, source, [source]), job)),
      sigma: checked.sigma ?? Math.sqrt(variance),
      ...job.report(),
    };
  });
}
