// What the engines of SSIMULACRA 2 share: its scales, its curve, and the way from sums to a score. The weights and the
// constants are those of Jon Sneyers's version 2.1 (Cloudinary, BSD-3-Clause).
import { CURVE_STEPS, NORMS } from "#kernels/perceptual";
import { linearFromSrgb } from "../../color/curves.ts";
import { hasAlpha } from "../../core/rows.ts";
import type { Size } from "../../core/turn.ts";
import type { Shape } from "../../types.ts";

/** The shortest side that has a score. A scale with a shorter one is the last. */
export const LEAST_SIDE = 8;
export const MAX_SCALES = 6;
/** The sums of one scale: `NORMS` for each of X, Y and B. */
export const TERMS = 3 * NORMS;

/** By channel, scale, norm and map. With fewer scales, they are still taken in order. */
const WEIGHTS = [
  0, 0.0007376606707406586, 0, 0, 0.0007793481682867309, 0, 0, 0.0004371155730107379, 0, 1.1041726426657346,
  0.00066284834129271, 0.00015231632783718752, 0, 0.0016406437456599754, 0, 1.8422455520539298, 11.441172603757666, 0,
  0.0007989109436015163, 0.000176816438078653, 0, 1.8787594979546387, 10.94906990605142, 0, 0.0007289346991508072,
  0.9677937080626833, 0, 0.00014003424285435884, 0.9981766977854967, 0.00031949755934435053, 0.0004550992113792063, 0,
  0, 0.0013648766163243398, 0, 0, 0, 0, 0, 7.466890328078848, 0, 17.445833984131262, 0.0006235601634041466, 0, 0,
  6.683678146179332, 0.00037724407979611296, 1.027889937768264, 225.20515300849274, 0, 0, 19.213238186143016,
  0.0011401524586618361, 0.001237755635509985, 176.39317598450694, 0, 0, 24.43300999870476, 0.28520802612117757,
  0.0004485436923833408, 0, 0, 0, 34.77906344483772, 44.835625328877896, 0, 0, 0, 0, 0, 0, 0, 0, 0.0008680556573291698,
  0, 0, 0, 0, 0, 0.0005313191874358747, 0, 0.00016533814161379112, 0, 0, 0, 0, 0, 0.0004179171803251336,
  0.0017290828234722833, 0, 0.0020827005846636437, 0, 0, 8.826982764996862, 23.19243343998926, 0, 95.1080498811086,
  0.9863978034400682, 0.9834382792465353, 0.0012286405048278493, 171.2667255897307, 0.9807858872435379, 0, 0, 0,
  0.0005130064588990679, 0, 0.00010854057858411537,
];

export const hasScore = ({ width, height }: Size): boolean => Math.min(width, height) >= LEAST_SIDE;

const halved = ({ width, height }: Size): Size => ({
  width: Math.ceil(width / 2),
  height: Math.ceil(height / 2),
});

export function scalesOf({ width, height }: Size): Size[] {
  const scales = [{ width, height }];
  for (let last = scales[0]; scales.length < MAX_SCALES && hasScore(last); scales.push(last)) last = halved(last);
  return scales;
}

/** The greys that transparent pictures are laid over. The lowest of their scores counts. */
export const backdropsFor = (original: Shape): number[] => (hasAlpha(original) ? [0.1, 0.9] : [0.5]);

let curve: Float32Array | undefined;

/** The table that `linearRow` takes. */
export function lightCurve(): Float32Array {
  curve ??= Float32Array.from({ length: CURVE_STEPS + 2 }, (_, step) => linearFromSrgb(step / CURVE_STEPS));
  return curve;
}

/** From the `TERMS` sums of each scale in turn. */
export function scoreOf(sums: Float64Array, size: Size): number {
  const scales = scalesOf(size);
  let [error, index] = [0, 0];
  for (let channel = 0; channel < 3; channel++) {
    for (const [scale, { width, height }] of scales.entries()) {
      for (let norm = 0; norm < NORMS; norm++) {
        const mean = sums[scale * TERMS + channel * NORMS + norm] / (width * height);
        error += WEIGHTS[index++] * (norm < NORMS / 2 ? mean : mean ** 0.25);
      }
    }
  }
  const scaled = 0.9562382616834844 * error;
  const bent = 2.326765642916932 * scaled - 0.020884521182843837 * scaled ** 2 + 6.248496625763138e-5 * scaled ** 3;
  return bent > 0 ? 100 - 10 * bent ** 0.6276336467831387 : 100;
}
