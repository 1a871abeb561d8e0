// Transfer curves, and the tone curve that fits HDR into a standard screen.

/** Levels and light run from 0 to 1. */
export type Curve = (level: number) => number;

export const srgbFromLinear: Curve = (light) =>
  light <= 0.0031308 ? 12.92 * light : 1.055 * light ** (1 / 2.4) - 0.055;

export const linearFromSrgb: Curve = (level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4);

/** SMPTE ST 2084. Light 1 is 10,000 cd/m². */
const PQ = { m1: 2610 / 16384, m2: 2523 / 32, c1: 3424 / 4096, c2: 2413 / 128, c3: 2392 / 128, peakNits: 10000 };

const linearFromPq: Curve = (level) => {
  const root = level ** (1 / PQ.m2);
  return (Math.max(0, root - PQ.c1) / (PQ.c2 - PQ.c3 * root)) ** (1 / PQ.m1);
};

function pqFromNits(nits: number): number {
  const power = (nits / PQ.peakNits) ** PQ.m1;
  return ((PQ.c1 + PQ.c2 * power) / (1 + PQ.c3 * power)) ** PQ.m2;
}

/** BT.2100's hybrid log-gamma, to scene light. */
const HLG = { a: 0.17883277, b: 0.28466892, c: 0.55991073, systemGamma: 1.2 };

const linearFromHlg: Curve = (level) =>
  level <= 0.5 ? level ** 2 / 3 : (Math.exp((level - HLG.c) / HLG.a) + HLG.b) / 12;

/** BT.2408's white of paper and graphics, which becomes sRGB's white. */
const WHITE_NITS = 203;
/** The display that HDR pictures are taken to be graded for. Brighter light is clipped. */
const GRADED_NITS = 1000;

/** BT.2390's EETF, from cd/m² to a share of white: unchanged up to a knee, then a spline in PQ that ends flat at white. */
export function toneCurve(nits: number): number {
  const top = pqFromNits(GRADED_NITS);
  const [level, white] = [Math.min(1, pqFromNits(nits) / top), pqFromNits(WHITE_NITS) / top];
  const knee = 1.5 * white - 0.5;
  if (level <= knee) return nits / WHITE_NITS;
  const t = (level - knee) / (1 - knee);
  const spline =
    (2 * t ** 3 - 3 * t ** 2 + 1) * knee + (t ** 3 - 2 * t ** 2 + t) * (1 - knee) + (3 - 2 * t) * t ** 2 * white;
  return (linearFromPq(spline * top) * PQ.peakNits) / WHITE_NITS;
}

/** How HDR levels become light on a display. */
export interface HdrTransfer {
  curve: Curve;
  /** What a pixel's light is multiplied by, given its luminance: HLG's OOTF. */
  gain: Curve;
  /** The cd/m² of light 1. */
  peakNits: number;
}

export const PQ_TRANSFER: HdrTransfer = { curve: linearFromPq, gain: () => 1, peakNits: PQ.peakNits };
export const HLG_TRANSFER: HdrTransfer = {
  curve: linearFromHlg,
  gain: (luminance) => luminance ** (HLG.systemGamma - 1),
  peakNits: GRADED_NITS,
};
