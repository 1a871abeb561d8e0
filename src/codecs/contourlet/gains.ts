// Subbands are not normalised. These are their gains in the mirrored style, measured on the CPU once for each setting.
import type { Job } from "../../core/job.ts";
import { modulated, PYRAMIDS, type Settings, unfolded } from "./filters.ts";
import { areaOf, Program, WORD } from "./program.ts";
import { programBytes, runOnCpu } from "./run.ts";
import { sideStep, startOf, Transform, WAVELET_BANDS } from "./transform.ts";

/** Holds all but a trace of any directional basis function. */
const IMPULSE_SIDE = 64;
const NOISE_SIDE = { least: 256, most: 1024 };
const MAX_REMEMBERED = 64;
/** An upper bound on what `synthesisGains` allocates. */
export const GAINS_BYTES = 128 * 1024;

const remembered = new Map<string, number[][]>();

async function remember(key: unknown[], measure: () => Promise<number[][]>): Promise<number[][]> {
  const name = JSON.stringify(key);
  const gains = remembered.get(name) ?? (await measure());
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  remembered.set(name, gains);
  return gains;
}

function norm(values: ArrayLike<number>): number {
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += values[index] ** 2;
  return Math.sqrt(sum);
}

export const floatsOf = (bytes: Uint8Array): Float32Array =>
  new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / Float32Array.BYTES_PER_ELEMENT);

/** The norms of a one-dimensional basis function after 0, 1, 2 ... further doublings. */
function cascade(half: number[], g: number[], count: number): number[] {
  const smooth = unfolded(g);
  let basis = unfolded(half).map((tap) => tap * Math.SQRT2);
  return Array.from({ length: count }, () => {
    const before = basis;
    basis = new Array(2 * before.length + smooth.length).fill(0);
    for (let at = 0; at < before.length; at++)
      for (let k = 0; k < smooth.length; k++) basis[2 * at + k] += before[at] * smooth[k] * Math.SQRT2;
    return norm(before);
  });
}

/** The norm of each basis function of the finest scale. */
async function directionalNorms(job: Job, { pyramid, ladder }: Settings, depth: number): Promise<number[]> {
  const [norms] = await remember(["impulse", pyramid, ladder, depth], async () => {
    const program = new Program();
    const size = { width: IMPULSE_SIDE, height: IMPULSE_SIDE };
    const transform = new Transform(program, size, { directions: [depth], pyramid, ladder }, "mirrored");
    transform.synthesize();
    const found: number[] = [];
    for (const band of transform.scales[0]) {
      const impulse = new Float32Array(transform.coefficients.words);
      impulse[startOf(band) + (areaOf(band) + band.width) / 2] = 1;
      await runOnCpu(job, {
        program,
        inputs: [[transform.coefficients, impulse]],
        output: transform.picture.region,
        result: (bytes) => found.push(norm(floatsOf(bytes))),
        advance: async () => job.requireLive(),
      });
    }
    return [found];
  });
  return norms;
}

/** How much an error in each subband shows in the picture: the lowpass, then each scale from the coarsest. */
export function synthesisGains(job: Job, settings: Settings): Promise<number[][]> {
  const { directions, pyramid, ladder } = settings;
  return remember(["synthesis", directions, pyramid, ladder], async () => {
    const { h, g } = PYRAMIDS[pyramid];
    const norms = [g, modulated(h)].map((half) => cascade(half, g, directions.length));
    const [low, high] = norms;
    const gains = [[low[directions.length - 1] ** 2]];
    for (const [scale, depth] of directions.entries()) {
      const finer = directions.length - 1 - scale;
      // Through the finer scales, a directional function grows about as a wavelet does.
      const growth = (low[finer] * high[finer]) / (low[0] * high[0]);
      if (depth === 0) gains.push(WAVELET_BANDS.map(([down, across]) => norms[down][finer] * norms[across][finer]));
      else gains.push((await directionalNorms(job, settings, depth)).map((gain) => gain * growth));
    }
    return gains;
  });
}

function noiseAnalysis(settings: Settings): { program: Program; transform: Transform } {
  const step = sideStep(settings.directions);
  const side = Math.max(step, NOISE_SIDE.least, Math.min(NOISE_SIDE.most, 16 * step));
  const program = new Program();
  const transform = new Transform(program, { width: side, height: side }, settings, "mirrored");
  transform.analyze();
  return { program, transform };
}

/** The most that `noiseGains` takes, whatever the picture's size. */
export function noiseGainsBytes(settings: Settings): number {
  const { program, transform } = noiseAnalysis(settings);
  return programBytes(program) + areaOf(transform.picture) * WORD;
}

/** The RMS of each subband of each scale, for white noise of unit variance. */
export function noiseGains(job: Job, settings: Settings): Promise<number[][]> {
  const { directions, pyramid, ladder } = settings;
  return remember(["noise", directions, pyramid, ladder], async () => {
    const { program, transform } = noiseAnalysis(settings);
    const noise = new Float32Array(areaOf(transform.picture));
    for (let index = 0, state = 0x2545f491; index < noise.length; index++) {
      state ^= state << 13;
      state ^= state >>> 17;
      state ^= state << 5;
      noise[index] = state < 0 ? -1 : 1;
    }
    let gains: number[][] = [];
    await runOnCpu(job, {
      program,
      inputs: [[transform.picture.region, noise]],
      output: transform.coefficients,
      result(bytes) {
        const all = floatsOf(bytes);
        gains = transform.scales.map((bands) =>
          bands.map((band) => norm(all.subarray(startOf(band), startOf(band) + areaOf(band))) / areaOf(band) ** 0.5),
        );
      },
      advance: async () => job.requireLive(),
    });
    return gains;
  });
}
