// Reads the matrix and curves of an ICC profile (ICC.1:2010), for conversion to sRGB.
import { clamp, dataView, hasText } from "../core/bytes.ts";
import type { CodePoints } from "../types.ts";
import { type Curve, srgbFromLinear } from "./curves.ts";
import { applied, D50, determinant, diagonal, type Matrix, product, transposed } from "./matrix.ts";

export interface MatrixProfile {
  /** From encoded levels to linear light: red, green, blue. */
  curves: Curve[];
  /** From that light to linear sRGB, three rows of three. */
  matrix: Matrix;
}

const HEADER_BYTES = 128;
const TAG_ENTRY_BYTES = 12;
/** A tag's type and four reserved bytes. */
const TAG_HEAD_BYTES = 8;
/** The parameters that each kind of 'para' curve has. */
const PARAMETER_COUNTS = [1, 3, 4, 5, 7];

/** The inverse of sRGB's colourants, adapted to the D50 white of the connection space. */
export const XYZ_TO_SRGB = [
  [3.1341864, -1.6172089, -0.4906941],
  [-0.9787485, 1.9161301, 0.0334334],
  [0.0719639, -0.2289939, 1.4057537],
];
const IDENTITY = diagonal([1, 1, 1]);

/** "RGB ", "GRAY", "CMYK" and so on; undefined if this is no profile. */
export function colorSpaceOf(icc: Uint8Array): string | undefined {
  if (icc.length < HEADER_BYTES + 4 || !hasText(icc, "acsp", 36)) return undefined;
  return String.fromCharCode(...icc.subarray(16, 20));
}

/** Whether the profile describes pixels with this many channels. */
export function fitsChannels(icc: Uint8Array, channels: number): boolean {
  return colorSpaceOf(icc) === (channels > 2 ? "RGB " : "GRAY");
}

function findTag(icc: Uint8Array, name: string): Uint8Array | undefined {
  const data = dataView(icc);
  const end = Math.min(icc.length, HEADER_BYTES + 4 + data.getUint32(HEADER_BYTES) * TAG_ENTRY_BYTES);
  for (let at = HEADER_BYTES + 4; at + TAG_ENTRY_BYTES <= end; at += TAG_ENTRY_BYTES) {
    if (!hasText(icc, name, at)) continue;
    const start = data.getUint32(at + 4);
    return icc.subarray(start, start + data.getUint32(at + 8));
  }
  return undefined;
}

function fixedNumbers(tag: Uint8Array, offset: number, count: number): number[] | undefined {
  if (tag.length < offset + 4 * count) return undefined;
  return Array.from({ length: count }, (_, index) => dataView(tag).getInt32(offset + 4 * index) / 65536);
}

function sampledCurve(tag: Uint8Array): Curve | undefined {
  const data = dataView(tag);
  const count = data.getUint32(TAG_HEAD_BYTES);
  const point = (index: number): number => data.getUint16(TAG_HEAD_BYTES + 4 + 2 * index);
  if (tag.length < TAG_HEAD_BYTES + 4 + 2 * count) return undefined;
  if (count === 0) return (level) => level;
  if (count === 1) return (level) => level ** (point(0) / 256);
  return (level) => {
    const below = Math.min(count - 2, Math.floor(level * (count - 1)));
    const share = level * (count - 1) - below;
    return (point(below) * (1 - share) + point(below + 1) * share) / 65535;
  };
}

function parametricCurve(tag: Uint8Array): Curve | undefined {
  const kind = dataView(tag).getUint16(TAG_HEAD_BYTES);
  const parameters = kind < PARAMETER_COUNTS.length && fixedNumbers(tag, TAG_HEAD_BYTES + 4, PARAMETER_COUNTS[kind]);
  if (!parameters) return undefined;
  const [gamma, a = 1, b = 0, c = 0, d = 0, e = 0, f = 0] = parameters;
  const power: Curve = (level) => Math.max(0, a * level + b) ** gamma;
  return kind < 3 ? (level) => power(level) + c : (level) => (level >= d ? power(level) + e : c * level + f);
}

function readCurve(tag: Uint8Array | undefined): Curve | undefined {
  if (!tag || tag.length < TAG_HEAD_BYTES + 4) return undefined;
  if (hasText(tag, "curv")) return sampledCurve(tag);
  return hasText(tag, "para") ? parametricCurve(tag) : undefined;
}

/** Real colourants span a volume of 0.1 or more, and a scanner's white may be off by half. */
const SENSE = { leastVolume: 0.001, whiteFactor: 3, leastRise: 0.1 };

const rises = (curve: Curve): boolean => curve(1) - curve(0) > SENSE.leastRise;

function makesSense(toXyz: Matrix, curves: Curve[]): boolean {
  const isNearWhite = (value: number, axis: number): boolean =>
    value < D50[axis] * SENSE.whiteFactor && value > D50[axis] / SENSE.whiteFactor;
  const spansColors = Math.abs(determinant(toXyz)) > SENSE.leastVolume;
  return spansColors && applied(toXyz, [1, 1, 1]).every(isNearWhite) && curves.every(rises);
}

/** Whether it takes Little CMS: it has look-up tables, which outrank a matrix, or it is grey and gives lightness. */
export function hasTables(icc: Uint8Array): boolean {
  const isLightness = colorSpaceOf(icc) === "GRAY" && hasText(icc, "Lab ", 20);
  return isLightness || ["A2B0", "A2B1"].some((name) => findTag(icc, name));
}

export function codePointsOf(icc: Uint8Array): CodePoints | undefined {
  const [primaries, transfer, , isFull] = (colorSpaceOf(icc) && findTag(icc, "cicp")?.subarray(TAG_HEAD_BYTES)) || [];
  return isFull === undefined ? undefined : { primaries, transfer, isNarrow: isFull === 0 };
}

/** Undefined for a profile that is damaged, makes no sense, or is made of look-up tables alone. */
export function readMatrixProfile(icc: Uint8Array): MatrixProfile | undefined {
  const space = colorSpaceOf(icc);
  if (!space || !hasText(icc, "XYZ ", 20)) return undefined;
  if (space === "GRAY") {
    const curve = readCurve(findTag(icc, "kTRC"));
    return curve && rises(curve) ? { curves: [curve, curve, curve], matrix: IDENTITY } : undefined;
  }
  const curves: Curve[] = [];
  const colorants: number[][] = [];
  for (const letter of "rgb") {
    const curve = readCurve(findTag(icc, `${letter}TRC`));
    const colorant = fixedNumbers(findTag(icc, `${letter}XYZ`) ?? new Uint8Array(), TAG_HEAD_BYTES, 3);
    if (!curve || !colorant) return undefined;
    curves.push(curve);
    colorants.push(colorant);
  }
  const toXyz = transposed(colorants);
  return makesSense(toXyz, curves) ? { curves, matrix: product(XYZ_TO_SRGB, toXyz) } : undefined;
}

const PROBE_LEVELS = [0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 0.9, 1];
/** The many sRGB profiles in use differ from each other by about this much. */
const SRGB_TOLERANCE = { matrix: 0.003, level: 0.6 / 255 };

export function isSrgb({ curves, matrix }: MatrixProfile): boolean {
  const isNear = (level: number, curve: Curve): boolean =>
    Math.abs(srgbFromLinear(clamp(curve(level), 0, 1)) - level) < SRGB_TOLERANCE.level;
  return (
    matrix.every((row, y) => row.every((value, x) => Math.abs(value - IDENTITY[y][x]) < SRGB_TOLERANCE.matrix)) &&
    curves.every((curve) => PROBE_LEVELS.every((level) => isNear(level, curve)))
  );
}
