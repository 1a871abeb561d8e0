// Colour spaces named by the code points of ITU-T H.273, as in PNG's cICP and HEIF's nclx.
// They become an ICC profile with a 'cicp' tag. So one path converts every picture, and every format that can carry a
// profile can keep the colours.
import { clamp } from "../core/bytes.ts";
import type { CodePoints } from "../types.ts";
import { type Curve, type HdrTransfer, HLG_TRANSFER, linearFromSrgb, PQ_TRANSFER, toneCurve } from "./curves.ts";
import { codePointsOf } from "./icc.ts";
import { makeProfile } from "./make-profile.ts";
import type { Chromaticities } from "./matrix.ts";

const D65 = [0.3127, 0.329] as const;
const ILLUMINANT_C = [0.31, 0.316] as const;
const P3 = [0.68, 0.32, 0.265, 0.69, 0.15, 0.06] as const;
const SMPTE_C: Chromaticities = [0.63, 0.34, 0.31, 0.595, 0.155, 0.07, ...D65];
export const SRGB_PRIMARIES: Chromaticities = [0.64, 0.33, 0.3, 0.6, 0.15, 0.06, ...D65];

/** Table 2 of H.273. Unspecified primaries, 2, are taken as sRGB's. */
const PRIMARIES: Record<number, [name: string, Chromaticities]> = {
  1: ["sRGB", SRGB_PRIMARIES],
  2: ["sRGB", SRGB_PRIMARIES],
  4: ["BT.470 M", [0.67, 0.33, 0.21, 0.71, 0.14, 0.08, ...ILLUMINANT_C]],
  5: ["BT.601 PAL", [0.64, 0.33, 0.29, 0.6, 0.15, 0.06, ...D65]],
  6: ["BT.601 NTSC", SMPTE_C],
  7: ["SMPTE 240", SMPTE_C],
  8: ["Film", [0.681, 0.319, 0.243, 0.692, 0.145, 0.049, ...ILLUMINANT_C]],
  9: ["Rec. 2020", [0.708, 0.292, 0.17, 0.797, 0.131, 0.046, ...D65]],
  11: ["DCI-P3", [...P3, 0.314, 0.351]],
  12: ["Display P3", [...P3, ...D65]],
  22: ["EBU 3213", [0.63, 0.34, 0.295, 0.605, 0.155, 0.077, ...D65]],
};

/** Table 3. Browsers show the curves of BT.601, BT.709 and BT.2020, and an unspecified one, as sRGB's. */
const LIKE_SRGB = [1, 2, 6, 7, 11, 12, 13, 14, 15];
const GAMMAS: Record<number, number> = { 4: 2.2, 5: 2.8, 8: 1, 17: 2.6 };
const HDR: Record<number, [name: string, HdrTransfer]> = { 16: ["PQ", PQ_TRANSFER], 18: ["HLG", HLG_TRANSFER] };
const SRGB_PARAMETERS = [2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045];
const RGB_MATRIX = 0;

/** Narrow-range samples have black at 16 and white at 235, of 255. */
const inRange = (curve: Curve, isNarrow = false): Curve =>
  isNarrow ? (level) => curve(clamp((255 * level - 16) / 219, 0, 1)) : curve;

/** For HDR this is what greys are tone-mapped to, for readers of the profile that do not know its 'cicp' tag. */
function curveOf({ transfer, isNarrow }: CodePoints): Curve | number[] | undefined {
  if (transfer in HDR) {
    const { curve, gain, peakNits } = HDR[transfer][1];
    return inRange((level) => toneCurve(curve(level) * gain(curve(level)) * peakNits), isNarrow);
  }
  if (LIKE_SRGB.includes(transfer)) return isNarrow ? inRange(linearFromSrgb, true) : SRGB_PARAMETERS;
  const gamma = GAMMAS[transfer];
  return gamma === undefined ? undefined : isNarrow ? inRange((level) => level ** gamma, true) : [gamma];
}

/** Whether pixels with these code points are shown as they are. */
export function meansSrgb({ primaries, transfer, isNarrow }: CodePoints, isGrey: boolean): boolean {
  return !isNarrow && LIKE_SRGB.includes(transfer) && (isGrey || PRIMARIES[primaries]?.[1] === SRGB_PRIMARIES);
}

/** Undefined for code points that are reserved, or that no picture format uses. */
export function profileOfCodePoints(points: CodePoints, isGrey: boolean): Uint8Array | undefined {
  const [known, curve] = [PRIMARIES[points.primaries], curveOf(points)];
  if (!known || !curve) return undefined;
  const name = `${known[0]} ${HDR[points.transfer]?.[0] ?? ""}`.trim();
  const codePoints = [points.primaries, points.transfer, RGB_MATRIX, Number(!points.isNarrow)];
  return makeProfile({ name, primaries: known[1], curve, codePoints }, isGrey);
}

export function adobeRgbProfile(): Uint8Array {
  const primaries: Chromaticities = [0.64, 0.33, 0.21, 0.71, 0.15, 0.06, ...D65];
  return makeProfile({ name: "Compatible with Adobe RGB (1998)", primaries, curve: [563 / 256] }, false);
}

/** ISO 22028-2, also known as ProPhoto. */
export function rommProfile(): Uint8Array {
  const primaries: Chromaticities = [0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001, 0.3457, 0.3585];
  return makeProfile({ name: "ROMM RGB", primaries, curve: [1.8, 1, 0, 1 / 16, 1 / 32] }, false);
}

export interface HdrSpace extends HdrTransfer {
  primaries: Chromaticities;
}

/** The HDR space that a profile's 'cicp' tag names, if it names one. */
export function hdrSpaceOf(icc: Uint8Array): HdrSpace | undefined {
  const points = codePointsOf(icc);
  const [transfer, primaries] = points ? [HDR[points.transfer]?.[1], PRIMARIES[points.primaries]?.[1]] : [];
  return transfer && primaries && { ...transfer, curve: inRange(transfer.curve, points?.isNarrow), primaries };
}
