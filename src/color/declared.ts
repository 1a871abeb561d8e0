// The ways in which a file says what its colours mean, brought to one: an ICC profile, or none for sRGB.

import type { Header } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { createDiagnostic, type Diagnostic } from "../diagnostics.ts";
import { declaresAdobeRgb } from "../metadata/exif.ts";
import type { Metadata } from "../types.ts";
import { adobeRgbProfile, meansSrgb, profileOfCodePoints, SRGB_PRIMARIES } from "./code-points.ts";

/** Code points outrank a profile, and a profile EXIF. */
export function declaredProfile(
  { metadata, codePoints, channels }: Pick<Header, "metadata" | "codePoints" | "channels">,
  job: Job,
): Uint8Array | undefined {
  const isGrey = channels < 3;
  if (codePoints) {
    if (meansSrgb(codePoints, isGrey)) return undefined;
    const profile = profileOfCodePoints(codePoints, isGrey);
    if (profile) return profile;
    const { primaries, transfer } = codePoints;
    job.warn(
      "color-profile-ignored",
      `The colour primaries ${primaries} with transfer ${transfer} are unknown, so they were ignored.`,
      { source: "cicp" },
    );
  }
  return metadata.icc ?? (!isGrey && declaresAdobeRgb(metadata.exif) ? adobeRgbProfile() : undefined);
}

const SRGB_GAMMA = 1 / 2.2;
/** A gamma this far off, in proportion, moves middle grey by about ten levels. */
const TOLERANCE = { gamma: 0.11, chromaticity: 0.02 };

type ColorChunk = "gAMA" | "cHRM";

/** The names of those PNG chunks that describe colours far from sRGB's. */
export function farFromSrgb({ gamma, chromaticities }: Metadata): ColorChunk[] {
  // The chunk starts with white.
  const usual = [...SRGB_PRIMARIES.slice(6), ...SRGB_PRIMARIES.slice(0, 6)];
  const isFar = {
    gAMA: gamma && Math.abs(gamma / SRGB_GAMMA - 1) > TOLERANCE.gamma,
    cHRM: chromaticities?.some((value, index) => Math.abs(value - usual[index]) > TOLERANCE.chromaticity),
  };
  return Object.entries(isFar).flatMap(([name, far]) => (far ? [name as ColorChunk] : []));
}

export function createUnappliedChunkWarning(chunk: ColorChunk): Diagnostic {
  const message = `This PNG's ${chunk} is far from sRGB and was not applied, so its colours may look different.`;
  return createDiagnostic("color-profile-ignored", message, { source: chunk });
}
