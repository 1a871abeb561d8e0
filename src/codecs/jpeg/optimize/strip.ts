// Reduces a JPEG to its coded image, its colour description and its gain map.
import { concat, hasText, latin1 } from "../../../core/bytes.ts";
import type { StripOptions } from "../../../core/codec.ts";
import type { Job } from "../../../core/job.ts";
import { exifNotice, orientationOf, withTags } from "../../../metadata/exif.ts";
import { extractHeadroomExif } from "../../../metadata/strip/maker-note.ts";
import { warnOfRemovedData } from "../../../metadata/strip/removed-data.ts";
import { extractRenderingXmp } from "../../../metadata/strip/rendering-xmp.ts";
import { isFrameMarker } from "../decode/headers.ts";
import { END_OF_FILE, MAX_BODY_BYTES, START_OF_FILE, segment } from "../encode/markers.ts";
import { MARKER, SIGNATURE } from "../tables.ts";
import { createTwoImageIndex } from "./multi-picture.ts";
import { findApp1Payload, isKind, type Outline, outlineOf, type Piece } from "./outline.ts";
import { findTrailingImages, isGainMap } from "./trailer.ts";

const JFIF = { unit: SIGNATURE.jfif.length + 2, thumbnail: SIGNATURE.jfif.length + 7 };
/** Apple appends this to the JFIF segment of a file that has further images. */
const APPLE_JFIF_SUFFIX = "AMPF";
const ADOBE_BODY_BYTES = 12;

/** SOFn, DHT and DAC; then SOS, DQT, DNL and DRI. */
const isCodingSegment = ({ marker }: Piece): boolean =>
  isFrameMarker(marker) || (marker >= MARKER.scan && marker <= MARKER.restartInterval);

/** Without a density and a thumbnail. The pixel aspect ratio stays. */
function stripJfif({ body }: Piece, hasGainMap: boolean): Uint8Array {
  const fields = [...body.subarray(0, JFIF.thumbnail), 0, 0];
  if (fields[JFIF.unit] !== 0) fields.splice(JFIF.unit, 5, 0, 0, 1, 0, 1);
  const keepsSuffix = hasGainMap && hasText(body, APPLE_JFIF_SUFFIX, fields.length);
  return segment(MARKER.jfif, fields, latin1(keepsSuffix ? APPLE_JFIF_SUFFIX : ""));
}

const createApp1 = (signature: string, payload: Uint8Array | undefined): Uint8Array[] =>
  payload && signature.length + payload.length <= MAX_BODY_BYTES
    ? [segment(MARKER.exif, latin1(signature), payload)]
    : [];

/** One image's segments, split where an MPF segment would go. `hdr` is given for a gain map and for its primary image. */
function stripImage(
  { pieces, hasEnd }: Outline,
  exif: Uint8Array | undefined,
  hdr?: { gainMapByteCount?: number },
): [header: Uint8Array, coded: Uint8Array] {
  const coding = pieces.filter(isCodingSegment);
  const frame = coding.find(
    ({ marker }) => marker !== MARKER.huffmanTables && marker !== MARKER.conditioning && isFrameMarker(marker),
  );
  // These two say what the components are. JFIF's word counts for up to three, and Adobe's otherwise.
  const jfif = frame?.body[5] === 4 ? undefined : pieces.find((piece) => isKind(piece, MARKER.jfif, SIGNATURE.jfif));
  const adobe = jfif ? undefined : pieces.findLast((piece) => isKind(piece, MARKER.adobe, SIGNATURE.adobe));
  const xmp = hdr && findApp1Payload(pieces, SIGNATURE.xmp);
  const app2Signatures = hdr ? [SIGNATURE.icc, SIGNATURE.isoGainMap] : [SIGNATURE.icc];
  const app2 = pieces.filter((piece) => app2Signatures.some((signature) => isKind(piece, MARKER.icc, signature)));
  const header = concat([
    START_OF_FILE,
    ...(jfif ? [stripJfif(jfif, hdr !== undefined)] : []),
    ...createApp1(SIGNATURE.exif, exif),
    ...createApp1(SIGNATURE.xmp, xmp && extractRenderingXmp(xmp, hdr.gainMapByteCount)),
    ...(adobe ? [segment(MARKER.adobe, adobe.body.subarray(0, ADOBE_BODY_BYTES))] : []),
    ...app2.map(({ bytes }) => bytes),
  ]);
  return [header, concat([...coding.map(({ bytes }) => bytes), ...(hasEnd ? [END_OF_FILE] : [])])];
}

export async function strip(file: Uint8Array, { exif, sourceExif }: StripOptions, job: Job): Promise<Uint8Array> {
  const primary = outlineOf(file);
  const sourceGainMap = findTrailingImages(primary.trailer).find(isGainMap);
  warnOfRemovedData(primary.trailer.length - (sourceGainMap?.byteCount ?? 0), "JPEG", job);
  if (!sourceGainMap) return concat(stripImage(primary, exif));

  const gainMap = concat(stripImage(sourceGainMap, undefined, {}));
  const headroomExif = extractHeadroomExif(sourceExif);
  const primaryExif = headroomExif
    ? withTags(headroomExif, { notice: exifNotice(exif), orientation: orientationOf(exif) })
    : exif;
  const [header, coded] = stripImage(primary, primaryExif, { gainMapByteCount: gainMap.length });
  return concat([header, createTwoImageIndex(header.length, coded.length, gainMap.length), coded, gainMap]);
}
