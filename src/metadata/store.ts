// The metadata of a new file: true of its pixels, and held to what its format has a place for.
import { fitsChannels } from "../color/icc.ts";
import type { Density, Metadata, Shape } from "../types.ts";
import { exifDensity, exifForCopy, exifNotice, withTags } from "./exif.ts";
import { iptcForCopy } from "./iptc.ts";
import { noticeOf, present } from "./policy.ts";
import { isExtendedXmp, xmpForCopy } from "./xmp.ts";

export type MetadataKind = keyof Metadata;

/** PNG's gAMA and cHRM are not here: they are never applied, and a warning has said so where that matters. */
export const LOSS_DESCRIPTIONS = {
  icc: "the colour profile, so its colours may look different",
  exif: "EXIF metadata, so it was left out",
  xmp: "XMP metadata, so it was left out",
  iptc: "IPTC metadata, so it was left out",
  xml: "XML boxes, so they were left out",
  density: "a density, so it was left out",
  extendedXmp: "the source's extended XMP, so that part was left out",
};
type LostKind = keyof typeof LOSS_DESCRIPTIONS;

const isSame = (a: Density, b: Density | undefined): boolean => a.x === b?.x && a.y === b.y;

/** `chosen` is what the caller wants kept, and `given` a density of the caller's. */
export function forFile(
  chosen: Metadata,
  shape: Pick<Shape, "width" | "height" | "channels">,
  holds: readonly MetadataKind[],
  given?: number,
): { metadata: Metadata; losses: LostKind[] } {
  const own = given === undefined ? undefined : { x: given, y: given };
  const density = own ?? chosen.density ?? exifDensity(chosen.exif);
  const all: Metadata = {
    ...chosen,
    exif: chosen.exif && exifForCopy(chosen.exif, shape),
    xmp: chosen.xmp && xmpForCopy(chosen.xmp, shape, own),
    iptc: chosen.iptc && iptcForCopy(chosen.iptc),
    density: holds.includes("density") ? density : (own ?? chosen.density),
  };
  // EXIF stands in for the places that a format lacks, and must not contradict the caller.
  if (holds.includes("exif")) {
    const standsIn = !holds.includes("density");
    const isDue = density && (standsIn || (own && all.exif)) && !isSame(density, exifDensity(all.exif));
    const losesNotice = all.iptc && !holds.includes("iptc") && !exifNotice(all.exif);
    all.exif = withTags(all.exif, {
      density: isDue ? density : undefined,
      notice: losesNotice ? noticeOf(all) : undefined,
    });
    if (standsIn) all.density = undefined;
  }
  const metadata = present(all);
  const fits = (kind: MetadataKind): boolean =>
    holds.includes(kind) && (kind !== "icc" || fitsChannels(metadata.icc as Uint8Array, shape.channels));
  const lost = (Object.keys(metadata) as MetadataKind[]).filter((kind) => !fits(kind));
  for (const kind of lost) delete metadata[kind];
  const losses = (Object.keys(LOSS_DESCRIPTIONS) as LostKind[]).filter((kind) => lost.includes(kind as MetadataKind));
  if (metadata.xmp && isExtendedXmp(chosen.xmp as Uint8Array)) losses.push("extendedXmp");
  return { metadata, losses };
}
