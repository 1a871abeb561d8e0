// Replaces a JPEG's coded image, and keeps its other segments and its trailer.

import { concat, hasText } from "../../../core/bytes.ts";
import type { Optimizer } from "../../../core/codec.ts";
import type { Job } from "../../../core/job.ts";
import { Input } from "../../../io/input.ts";
import { removeResourcePreviews } from "../../../metadata/iptc.ts";
import { findMakerNote } from "../../../metadata/strip/maker-note.ts";
import { MIN_ATTACHMENT_BYTES } from "../../../metadata/strip/removed-data.ts";
import { END_OF_FILE, packResources, START_OF_FILE } from "../encode/markers.ts";
import { openFile } from "../reader.ts";
import { MARKER, SIGNATURE } from "../tables.ts";
import { countPreviewBytes, isMultiPicture, updateEntries } from "./multi-picture.ts";
import { findApp1Payload, isDescription, isKind, type Outline, outlineOf, type Piece } from "./outline.ts";
import { recode } from "./recode.ts";
import { strip } from "./strip.ts";
import { findTrailingImages, isGainMap } from "./trailer.ts";

const AFCP_FOOTER_BYTES = 12;

const isClip = (trailer: Uint8Array): boolean => new TextDecoder("latin1").decode(trailer).includes("ftyp");
const isProfile = (piece: Piece): boolean => isKind(piece, MARKER.icc, SIGNATURE.icc);
const isAdobe = (piece: Piece): boolean => isKind(piece, MARKER.adobe, SIGNATURE.adobe);
const isPhotoshop = (piece: Piece): boolean => isKind(piece, MARKER.photoshop, SIGNATURE.photoshop);
const isHandledByWriter = (piece: Piece): boolean =>
  piece.marker === MARKER.jfif ||
  isProfile(piece) ||
  isAdobe(piece) ||
  isPhotoshop(piece) ||
  [SIGNATURE.exif, SIGNATURE.xmp].some((signature) => isKind(piece, MARKER.exif, signature));

/** Whether the trailer may be addressed from the start of the file, as AFCP does and as maker notes address previews. */
function isTrailerPinned({ pieces, trailer }: Outline): boolean {
  if (hasText(trailer, "AXS", trailer.length - AFCP_FOOTER_BYTES)) return true;
  const hasMakerNote = findMakerNote(findApp1Payload(pieces, SIGNATURE.exif)) !== undefined;
  return hasMakerNote && !findTrailingImages(trailer).every(isGainMap);
}

/** A file of `descriptions`, then `coded`, then the trailer of `source`, with the MPF entries updated to match. */
function assembleFile(descriptions: Piece[], coded: Uint8Array[], { trailer }: Outline): Uint8Array {
  const file = concat([START_OF_FILE, ...descriptions.map(({ bytes }) => bytes), ...coded, END_OF_FILE, trailer]);
  const primaryByteCount = file.length - trailer.length;
  let offset = START_OF_FILE.length;
  for (const piece of descriptions) {
    const shift = primaryByteCount - offset - (trailer.byteOffset - piece.bytes.byteOffset);
    if (isMultiPicture(piece))
      updateEntries(file.subarray(offset, offset + piece.bytes.length), primaryByteCount, shift);
    offset += piece.bytes.length;
  }
  return file;
}

async function rewrite(file: Uint8Array, effort: number, job: Job): Promise<Uint8Array | undefined> {
  const outline = outlineOf(file);
  if (isTrailerPinned(outline)) return undefined;
  const coded = await recode(await openFile(new Input(file, job), job), effort, job);
  return coded && assembleFile(outline.pieces.filter(isDescription), coded, outline);
}

async function restore(output: Uint8Array, source: Uint8Array, isSameImage: boolean): Promise<Uint8Array | undefined> {
  const [{ pieces }, outline] = [outlineOf(output), outlineOf(source)];
  const coded = pieces.filter((piece) => !isDescription(piece)).map(({ bytes }) => bytes);
  const descriptions = outline.pieces.filter(isDescription);
  if (isSameImage) {
    if (isTrailerPinned(outline)) return undefined;
    // The components may have changed, as from CMYK to YCbCr, and these two segments describe them.
    const retained = descriptions.filter((piece) => !isProfile(piece) && !isAdobe(piece));
    return assembleFile([...retained, ...pieces.filter(isProfile)], coded, outline);
  }
  // Previews show the old image, so they are dropped. Any other attachment would no longer match it.
  const index = descriptions.find(isMultiPicture);
  const previewByteCount = index ? countPreviewBytes(index) : 0;
  const hasAttachment =
    outline.trailer.length - previewByteCount >= MIN_ATTACHMENT_BYTES ||
    (previewByteCount === 0 && (index !== undefined || isClip(outline.trailer)) && outline.trailer.length > 0) ||
    findApp1Payload(descriptions, SIGNATURE.extendedXmp) !== undefined;
  if (hasAttachment) return undefined;
  const unknown = descriptions.filter((piece) => !isHandledByWriter(piece) && piece !== index);
  const trailer = previewByteCount > 0 ? new Uint8Array() : outline.trailer;
  // Of Photoshop's resources, the writer stores only IPTC.
  const resources = concat(
    descriptions.filter(isPhotoshop).map(({ body }) => body.subarray(SIGNATURE.photoshop.length)),
  );
  const written = pieces.filter((piece) => isDescription(piece) && !isPhotoshop(piece));
  return assembleFile([...written, ...unknown], [...packResources(removeResourcePreviews(resources)), ...coded], {
    ...outline,
    trailer,
  });
}

export const optimizer: Optimizer = { strip, rewrite, restore, lossyEffort: 7 };
