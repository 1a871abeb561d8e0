// The marker segments of a codestream that no decoder uses: comments (T.800 A.9.2), and those that no standard defines.
import { concat, dataView } from "../../../core/bytes.ts";
import { MARKER } from "./parameters.ts";

/** Parts 1, 2 and 15 define their header segments in this range. */
const DEFINED_MARKERS = { first: MARKER.CAP, last: 0xff7f };
const MARKER_BYTES = 2;
const PSOT_OFFSET = 6;
const SOT_BYTES = 12;

interface Segment {
  offset: number;
  bytes: Uint8Array;
  isInMainHeader: boolean;
}

function findMarker(codestream: Uint8Array, marker: number, start: number): number {
  for (let offset = codestream.indexOf(0xff, start); offset >= 0; offset = codestream.indexOf(0xff, offset + 1))
    if (codestream[offset + 1] === (marker & 0xff)) return offset;
  return codestream.length;
}

/** `byteCount` ends after EOC, or with `codestream` if that has none. */
export function scanCodestream(codestream: Uint8Array): { comments: Segment[]; byteCount: number; hasEnd: boolean } {
  const [view, comments]: [DataView, Segment[]] = [dataView(codestream), []];
  let [offset, tilePartEnd, isInMainHeader] = [MARKER_BYTES, 0, true];
  while (offset + MARKER_BYTES <= codestream.length) {
    const marker = view.getUint16(offset);
    if (marker === MARKER.EOC) return { comments, byteCount: offset + MARKER_BYTES, hasEnd: true };
    if (marker === MARKER.SOD) {
      // A Psot of 0 says that the tile-part runs to EOC, which coded data cannot contain.
      offset = tilePartEnd > offset ? tilePartEnd : findMarker(codestream, MARKER.EOC, offset);
    } else if (marker < 0xff00 || offset + SOT_BYTES > codestream.length) {
      offset = findMarker(codestream, MARKER.EOC, offset + 1);
    } else if (marker < 0xff40) offset += MARKER_BYTES;
    else {
      const bytes = codestream.subarray(
        offset,
        offset + MARKER_BYTES + Math.max(2, view.getUint16(offset + MARKER_BYTES)),
      );
      if (marker === MARKER.SOT) [tilePartEnd, isInMainHeader] = [offset + view.getUint32(offset + PSOT_OFFSET), false];
      else if (marker === MARKER.COM || marker < DEFINED_MARKERS.first || marker > DEFINED_MARKERS.last)
        comments.push({ offset, bytes, isInMainHeader });
      offset += bytes.length;
    }
  }
  return { comments, byteCount: codestream.length, hasEnd: false };
}

/** Removes the comments of the main header and any bytes after EOC. Those of a tile-part are zeroed, as TLM has its length. */
export function removeComments(codestream: Uint8Array): Uint8Array {
  const { comments, byteCount } = scanCodestream(codestream);
  const copy = codestream.slice(0, byteCount);
  const parts: Uint8Array[] = [];
  let start = 0;
  for (const { offset, bytes, isInMainHeader } of comments) {
    copy.fill(0, offset + 2 * MARKER_BYTES, offset + bytes.length);
    if (!isInMainHeader) continue;
    parts.push(copy.subarray(start, offset));
    start = offset + bytes.length;
  }
  return concat([...parts, copy.subarray(start)]);
}

/** `codestream` with the comments of `source`, after its SIZ and CAP segments. */
export function copyComments(codestream: Uint8Array, source: Uint8Array): Uint8Array {
  const view = dataView(codestream);
  let offset = MARKER_BYTES;
  while (view.getUint16(offset) !== MARKER.COD) offset += MARKER_BYTES + view.getUint16(offset + MARKER_BYTES);
  const comments = scanCodestream(source).comments.map(({ bytes }) => bytes);
  return concat([codestream.subarray(0, offset), ...comments, codestream.subarray(offset)]);
}
