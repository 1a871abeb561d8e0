// How the pixels of one directory are stored, proved sound before any is read.
import { roundUp } from "../../core/bytes.ts";
import { corrupt, unsupported } from "../../errors.ts";
import type { Channels, Shape } from "../../types.ts";
import { type Directory, LABEL, TAG } from "./directory.ts";

const COMPRESSIONS = {
  1: "none",
  2: "faxRuns",
  3: "fax3",
  4: "fax4",
  5: "lzw",
  7: "jpeg",
  8: "deflate",
  32773: "packBits",
  32946: "deflate",
  50000: "zstd",
} as const;
const OTHER_COMPRESSIONS: Record<number, string> = {
  6: "the old form of JPEG",
  32809: "ThunderScan coding",
  33003: "JPEG 2000",
  33005: "JPEG 2000",
  34676: "SGI's LogLuv",
  34677: "SGI's LogLuv",
  34712: "JPEG 2000",
  34887: "LERC",
  34925: "LZMA",
  50001: "WebP",
  50002: "JPEG XL",
};
const PHOTOMETRICS = {
  0: "whiteIsZero",
  1: "grey",
  2: "rgb",
  3: "palette",
  4: "grey",
  5: "cmyk",
  6: "ycbcr",
  8: "signedLab",
  9: "lab",
} as const;
const COLOR_SAMPLES = { whiteIsZero: 1, grey: 1, palette: 1, rgb: 3, ycbcr: 3, lab: 3, signedLab: 3, cmyk: 4 };
/** Those that become RGB through a table. */
const LOOKED_UP = ["palette", "cmyk", "lab", "signedLab"];
const SAMPLE_FORMAT = { signed: 2, float: 3, undefined: 4 };
const EXTRA = { premultipliedAlpha: 1, straightAlpha: 2 };
export const PREDICTOR = { none: 1, differences: 2, floats: 3 };
const PLANAR = 2;
const LOWEST_BIT_FIRST = 2;
const MAX_SAMPLES = 64;
const MAX_SIDE = 2 ** 31 - 1;

export type Compression = (typeof COMPRESSIONS)[keyof typeof COMPRESSIONS];

export interface Layout {
  directory: Directory;
  /** Of the rows that the reader gives. */
  shape: Shape;
  compression: Compression;
  photometric: keyof typeof COLOR_SAMPLES;
  /** Of a stored pixel: all, and those before any alpha or others. */
  samples: number;
  colorSamples: number;
  alpha?: "straight" | "premultiplied";
  bits: number;
  /** Of the samples once they are unpacked. */
  depth: number;
  isSigned: boolean;
  isFloat: boolean;
  predictor: number;
  isLowestBitFirst: boolean;
  /** 1, or `samples` if each has segments of its own. */
  planes: number;
  /** A strip is a tile as wide as the picture, except that the last may be short. */
  isTiled: boolean;
  segment: { width: number; height: number };
  across: number;
  down: number;
  /** The luma samples that share one pair of chroma, where that is not left to JPEG. */
  unit?: { across: number; down: number };
}

const isSide = (value: number): boolean => Number.isInteger(value) && value >= 1 && value <= MAX_SIDE;

async function readSamples(
  directory: Directory,
): Promise<Pick<Layout, "samples" | "bits" | "depth" | "isSigned" | "isFloat">> {
  const samples = await directory.number(TAG.samplesPerPixel, 1);
  if (!isSide(samples)) throw corrupt(LABEL, `its pixels have ${samples} samples`);
  if (samples > MAX_SAMPLES) throw unsupported(LABEL, `${samples} samples a pixel`);
  const [bits = 1, ...others] = await directory.numbers(TAG.bitsPerSample, samples);
  const format = await directory.number(TAG.sampleFormat, 1);
  if (others.some((other) => other !== bits)) throw unsupported(LABEL, "samples of unequal depths");
  if (format > SAMPLE_FORMAT.undefined) throw unsupported(LABEL, "complex samples");
  const isFloat = format === SAMPLE_FORMAT.float;
  if (!(isFloat ? [16, 32, 64].includes(bits) : (isSide(bits) && bits <= 16) || bits === 32))
    throw unsupported(LABEL, `${isFloat ? "floats" : "samples"} of ${bits} bits`);
  return { samples, bits, depth: Math.min(16, bits), isSigned: format === SAMPLE_FORMAT.signed, isFloat };
}

async function readCompression(directory: Directory): Promise<Compression> {
  const code = await directory.number(TAG.compression, 1);
  const compression = COMPRESSIONS[code as keyof typeof COMPRESSIONS];
  if (!compression) throw unsupported(LABEL, OTHER_COMPRESSIONS[code] ?? `compression ${code}`);
  return compression;
}

async function readPhotometric(directory: Directory, samples: number, isFax: boolean): Promise<Layout["photometric"]> {
  const code = await directory.number(TAG.photometric, isFax ? 0 : samples < 3 ? 1 : 2);
  const photometric = PHOTOMETRICS[code as keyof typeof PHOTOMETRICS];
  if (!photometric) throw unsupported(LABEL, `the colour model ${code}`);
  if (photometric === "cmyk" && (samples < 4 || (await directory.number(TAG.inkSet, 1)) !== 1))
    throw unsupported(LABEL, "inks other than CMYK");
  if (photometric === "ycbcr" && samples === 1) return "grey";
  if (samples < COLOR_SAMPLES[photometric]) throw corrupt(LABEL, `its colour pixels have ${samples} samples`);
  return photometric;
}

/** Refuses what each part allows by itself, but not with the others. */
function checkCombination({ compression, photometric, samples, bits, isFloat, predictor, planes, unit }: Layout): void {
  if (compression.startsWith("fax") && (samples !== 1 || bits !== 1))
    throw corrupt(LABEL, "its fax coding is not of one bit a pixel");
  if (compression === "jpeg" && (bits !== 8 || (planes === 1 && samples !== 1 && samples !== 3)))
    throw unsupported(LABEL, `JPEG of ${samples} samples of ${bits} bits`);
  if (photometric === "palette" && (bits > 8 || isFloat)) throw unsupported(LABEL, `a palette of ${bits} bits`);
  if (/lab/i.test(photometric) && isFloat) throw unsupported(LABEL, "CIELab in floats");
  if (photometric === "ycbcr" && (bits !== 8 || samples !== 3 || planes > 1))
    throw unsupported(LABEL, "YCbCr that is planar, has alpha or is not of 8 bits");
  if (unit && ![unit.across, unit.down].every((side) => [1, 2, 4].includes(side)))
    throw corrupt(LABEL, `its chroma is subsampled ${unit.across} x ${unit.down}`);
  const isPredictable =
    predictor === PREDICTOR.floats ? isFloat : predictor === PREDICTOR.differences && [8, 16, 32].includes(bits);
  if (predictor !== PREDICTOR.none && !isPredictable)
    throw unsupported(LABEL, `predictor ${predictor} on samples of ${bits} bits`);
}

export async function readLayout(directory: Directory): Promise<Layout> {
  const [width, height] = [await directory.number(TAG.width), await directory.number(TAG.height)];
  if (!isSide(width) || !isSide(height)) throw corrupt(LABEL, `its size is ${width} x ${height}`);
  const stored = await readSamples(directory);
  const { samples } = stored;
  const compression = await readCompression(directory);
  const photometric = await readPhotometric(directory, samples, compression.startsWith("fax"));
  const colorSamples = COLOR_SAMPLES[photometric];
  // Some writers of RGBA leave the tag out.
  const extra = samples > colorSamples ? await directory.number(TAG.extraSamples, EXTRA.straightAlpha) : 0;
  const alpha =
    extra === EXTRA.straightAlpha ? "straight" : extra === EXTRA.premultipliedAlpha ? "premultiplied" : undefined;

  const isTiled = directory.has(TAG.tileWidth);
  const segment = isTiled
    ? { width: await directory.number(TAG.tileWidth), height: await directory.number(TAG.tileLength) }
    : { width, height: Math.min(height, (await directory.number(TAG.rowsPerStrip)) || height) };
  if (!isSide(segment.width) || !isSide(segment.height))
    throw corrupt(LABEL, `its tiles are ${segment.width} x ${segment.height}`);

  const [unitAcross = 2, unitDown = 2] = await directory.numbers(TAG.ycbcrSubsampling, 2);
  const colors = photometric === "palette" ? 3 : Math.min(3, colorSamples);
  const depth = LOOKED_UP.includes(photometric) ? Math.max(8, stored.depth) : stored.depth;
  const layout: Layout = {
    ...stored,
    directory,
    shape: { width, height, channels: (colors + (alpha ? 1 : 0)) as Channels, depth },
    compression,
    photometric,
    colorSamples,
    alpha,
    // libvips calls CIELab signed, for its a and b. Its lightness never is.
    isSigned: stored.isSigned && photometric !== "signedLab",
    predictor: ["lzw", "deflate", "zstd"].includes(compression)
      ? await directory.number(TAG.predictor, 1)
      : PREDICTOR.none,
    isLowestBitFirst: (await directory.number(TAG.fillOrder)) === LOWEST_BIT_FIRST && compression !== "jpeg",
    planes: (await directory.number(TAG.planarConfiguration)) === PLANAR ? samples : 1,
    isTiled,
    segment,
    across: Math.ceil(width / segment.width),
    down: Math.ceil(height / segment.height),
    unit: photometric === "ycbcr" && compression !== "jpeg" ? { across: unitAcross, down: unitDown } : undefined,
  };
  if (depth !== stored.depth && (alpha || photometric !== "palette"))
    throw unsupported(LABEL, `inks, CIELab or a palette with alpha, of ${stored.bits} bits`);
  checkCombination(layout);
  return layout;
}

/** The bytes of a segment's row in one plane, or of its row of chroma units. */
export function storedRowBytes({ segment, samples, planes, bits, unit }: Layout): number {
  if (unit) return (roundUp(segment.width, unit.across) / unit.across) * (unit.across * unit.down + 2);
  return Math.ceil((segment.width * (samples / planes) * bits) / 8);
}
