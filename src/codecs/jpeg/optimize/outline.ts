// A JPEG as a list of its segments, each scan with its data.
import { dataView, hasText } from "../../../core/bytes.ts";
import { hasNoBody } from "../decode/segments.ts";
import { MARKER } from "../tables.ts";

export interface Piece {
  marker: number;
  /** From its marker on. */
  bytes: Uint8Array;
  body: Uint8Array;
}

export interface Outline {
  /** Between the start marker and the end marker. */
  pieces: Piece[];
  /** Whether it has an end marker, and what follows that. */
  hasEnd: boolean;
  trailer: Uint8Array;
}

const COMMENT = 0xfe;
export const isDescription = ({ marker }: Piece): boolean => marker >> 4 === MARKER.jfif >> 4 || marker === COMMENT;

export const isKind = ({ marker, body }: Piece, expectedMarker: number, signature: string): boolean =>
  marker === expectedMarker && hasText(body, signature);

/** The body of the first APP1 segment that starts with `signature`, without it. */
export const findApp1Payload = (pieces: Piece[], signature: string): Uint8Array | undefined =>
  pieces.find((piece) => isKind(piece, MARKER.exif, signature))?.body.subarray(signature.length);

/** The next marker that is the end, or has a body. */
function nextMarker(file: Uint8Array, from: number): number {
  for (let at = file.indexOf(0xff, from); at >= 0 && at + 1 < file.length; at = file.indexOf(0xff, at + 1))
    if (file[at + 1] < 0xff && !hasNoBody(file[at + 1])) return at;
  return file.length;
}

export function outlineOf(file: Uint8Array): Outline {
  const pieces: Piece[] = [];
  let at = nextMarker(file, 0);
  while (at + 4 <= file.length && file[at + 1] !== MARKER.end) {
    const [marker, end] = [file[at + 1], at + 2 + Math.max(2, dataView(file).getUint16(at + 2))];
    const next = nextMarker(file, end);
    pieces.push({
      marker,
      bytes: file.subarray(at, marker === MARKER.scan ? next : end),
      body: file.subarray(at + 4, end),
    });
    at = next;
  }
  const hasEnd = file[at + 1] === MARKER.end;
  return { pieces, hasEnd, trailer: file.subarray(hasEnd ? at + 2 : file.length) };
}
