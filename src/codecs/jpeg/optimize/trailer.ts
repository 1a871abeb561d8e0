// The data after a JPEG's end marker: further JPEG images, such as a gain map, and clips or notes of the camera's.
import { hasText } from "../../../core/bytes.ts";
import { MARKER, SIGNATURE } from "../tables.ts";
import { findApp1Payload, isKind, type Outline, outlineOf } from "./outline.ts";

const MAX_IMAGE_COUNT = 64;
/** A required parameter of Adobe's, which a primary image lacks, and Apple's type of auxiliary image. */
const GAIN_MAP_XMP = /:GainMapMax\b|urn:com:apple:photo:2020:aux:hdrgainmap/;
/** The ISO 21496-1 segment of a primary image has only two version numbers. */
const ISO_PRIMARY_BYTES = SIGNATURE.isoGainMap.length + 4;

export interface TrailingImage extends Outline {
  byteCount: number;
}

/** Found by their start markers, since editors often leave the offsets in MPF and XMP out of date. */
export function findTrailingImages(trailer: Uint8Array): TrailingImage[] {
  const images: TrailingImage[] = [];
  let offset = trailer.indexOf(0xff);
  while (offset >= 0 && images.length < MAX_IMAGE_COUNT) {
    const marker = trailer[offset + 3];
    if (
      hasText(trailer, "\xff\xd8\xff", offset) &&
      (marker >> 4 === MARKER.jfif >> 4 || marker === MARKER.quantTables)
    ) {
      const outline = outlineOf(trailer.subarray(offset));
      images.push({ ...outline, byteCount: trailer.length - offset - outline.trailer.length });
    }
    offset = trailer.indexOf(0xff, offset + 1);
  }
  return images;
}

export function isGainMap({ pieces, hasEnd }: Outline): boolean {
  const xmp = new TextDecoder().decode(findApp1Payload(pieces, SIGNATURE.xmp));
  return (
    hasEnd &&
    (GAIN_MAP_XMP.test(xmp) ||
      pieces.some((piece) => isKind(piece, MARKER.icc, SIGNATURE.isoGainMap) && piece.body.length > ISO_PRIMARY_BYTES))
  );
}
