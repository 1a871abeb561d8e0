// The MPF segment (CIPA DC-007), which gives the size and the offset of each image that follows the primary one.
import { dataView, hasText, latin1 } from "../../../core/bytes.ts";
import { Tiff } from "../../../metadata/tiff.ts";
import { segment } from "../encode/markers.ts";
import { MARKER, SIGNATURE } from "../tables.ts";
import { isKind, type Piece } from "./outline.ts";

const ENTRIES_TAG = 0xb002;
const ENTRY = { bytes: 16, size: 4, offset: 8 };
/** From the segment's marker to its TIFF header, to which offsets are relative. */
const HEADER_OFFSET = 4 + SIGNATURE.multiPicture.length;
const TYPE = { primary: 0x030000, previewClass: 0x01 };
/** A TIFF header and a directory with the version, an image count of 2, and the 32 bytes of entries that follow it. */
const TWO_IMAGE_INDEX =
  "4d4d002a000000080003b00000070000000430313030b00100040000000100000002b0020007000000200000003200000000";

export const isMultiPicture = (piece: Piece): boolean => isKind(piece, MARKER.icc, SIGNATURE.multiPicture);

/** Views of the entries in `segmentBytes`, the primary image's first. */
function readEntries(segmentBytes: Uint8Array): { entries: DataView[]; isLittleEndian: boolean } {
  const tiff = Tiff.over(segmentBytes.subarray(HEADER_OFFSET));
  const bytes = tiff?.find(tiff.firstDirectory, ENTRIES_TAG)?.bytes ?? new Uint8Array();
  const entries = Array.from({ length: Math.floor(bytes.length / ENTRY.bytes) }, (_, index) =>
    dataView(bytes.subarray(index * ENTRY.bytes)),
  );
  return { entries, isLittleEndian: hasText(segmentBytes, "II", HEADER_OFFSET) };
}

/** The total size of the images that are only smaller copies of the primary one. */
export function countPreviewBytes({ bytes }: Piece): number {
  const { entries, isLittleEndian } = readEntries(bytes);
  return entries
    .filter((entry) => ((entry.getUint32(0, isLittleEndian) >>> 16) & 0xff) === TYPE.previewClass)
    .reduce((sum, entry) => sum + entry.getUint32(ENTRY.size, isLittleEndian), 0);
}

/** Updates `segmentBytes` in place for a primary image of `primaryByteCount`, whose end has moved by `shift` relative to it. */
export function updateEntries(segmentBytes: Uint8Array, primaryByteCount: number, shift: number): void {
  const { entries, isLittleEndian } = readEntries(segmentBytes);
  for (const entry of entries) {
    const offset = entry.getUint32(ENTRY.offset, isLittleEndian);
    if (offset > 0) entry.setUint32(ENTRY.offset, offset + shift, isLittleEndian);
    else if (entry === entries[0]) entry.setUint32(ENTRY.size, primaryByteCount, isLittleEndian);
  }
}

/** The segment of a primary image with `precedingByteCount` before it and `followingByteCount` after it, and then one more image. */
export function createTwoImageIndex(
  precedingByteCount: number,
  followingByteCount: number,
  imageByteCount: number,
): Uint8Array {
  const [index, entries] = [Uint8Array.fromHex(TWO_IMAGE_INDEX), new Uint8Array(2 * ENTRY.bytes)];
  const imageOffset = index.length + entries.length + followingByteCount;
  const view = dataView(entries);
  view.setUint32(0, TYPE.primary);
  view.setUint32(ENTRY.size, precedingByteCount + HEADER_OFFSET + imageOffset);
  view.setUint32(ENTRY.bytes + ENTRY.size, imageByteCount);
  view.setUint32(ENTRY.bytes + ENTRY.offset, imageOffset);
  return segment(MARKER.icc, latin1(SIGNATURE.multiPicture), index, entries);
}
