// What metadata travels with a picture.
import type { MetadataPolicy } from "../options/groups/encode.ts";
import type { Metadata } from "../types.ts";
import {
  adobeRgbExif,
  declaresAdobeRgb,
  exifDensity,
  exifNotice,
  markedUpright,
  orientationOf,
  withTags,
} from "./exif.ts";
import { iptcNotice } from "./iptc.ts";
import { xmpNotice, xmpUpright } from "./xmp.ts";

/** Without its undefined and empty entries. */
export function present(metadata: Metadata): Metadata {
  return Object.fromEntries(
    Object.entries(metadata).filter(([, value]) => value && (value as { length?: number }).length !== 0),
  );
}

export function metadataBytes({ icc, exif, xmp, iptc, xml = [] }: Metadata): number {
  return [icc, exif, xmp, iptc, ...xml].reduce((sum, bytes) => sum + (bytes?.length ?? 0), 0);
}

/** The metadata of a picture whose rows have become its columns. */
export function afterTransposing(metadata: Metadata): Metadata {
  const { density } = metadata;
  return present({ ...metadata, density: density && { x: density.y, y: density.x } });
}

/** The metadata of a picture that has been turned upright. */
export function afterTurning(metadata: Metadata): Metadata {
  const { exif, xmp } = metadata;
  return present({ ...metadata, exif: exif && markedUpright(exif), xmp: xmp && xmpUpright(xmp) });
}

export const noticeOf = ({ exif, iptc, xmp }: Metadata): Uint8Array | undefined =>
  exifNotice(exif) ?? iptcNotice(iptc) ?? xmpNotice(xmp);

/** Such a file keeps its profile and its density. */
export const isForArchives = ({ layout }: { layout?: string }): boolean => layout === "zoom";

/** What describes the colours always stays: it is only still there if the pixels need it. */
export function toStore(metadata: Metadata, options: { metadata?: MetadataPolicy; layout?: string }): Metadata {
  const { metadata: policy = "none" } = options;
  if (policy === "keep") return present(metadata);
  const { icc, gamma, chromaticities } = metadata;
  const notice = policy === "copyright" ? noticeOf(metadata) : undefined;
  const density = isForArchives(options) ? (metadata.density ?? exifDensity(metadata.exif)) : undefined;
  return present({ icc, gamma, chromaticities, density, exif: withTags(undefined, { notice }) });
}

/** The EXIF of a file whose pixels stay as they are stored, so that they are still turned and coloured as they were. */
export function exifToLeave({ metadata }: { metadata: Metadata }, policy: MetadataPolicy): Uint8Array | undefined {
  const orientation = orientationOf(metadata.exif);
  return withTags(!metadata.icc && declaresAdobeRgb(metadata.exif) ? adobeRgbExif() : undefined, {
    orientation: orientation === 1 ? undefined : orientation,
    notice: policy === "copyright" ? noticeOf(metadata) : undefined,
  });
}

/** Whether a call's options ask for metadata to be written. */
export const wantsMetadata = (options: object): boolean => "metadata" in options && options.metadata !== "none";
