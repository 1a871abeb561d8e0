// The header of a tile-part, and the lists of lengths that index a codestream (T.800 A.4 and A.7).
import { concat, dataView } from "../../../core/bytes.ts";
import { corrupt } from "../../../errors.ts";
import { LABEL, MAX_HEADER_PARTS, MAX_TILE_SEGMENTS, requireAtMost } from "../limits.ts";
import { FieldReader } from "../stream/fields.ts";
import { type Canvas, MARKER, type TileStyle, tileCounts } from "../stream/parameters.ts";
import { Header, type MainHeader, type Numbered, readSegment, styleOf } from "./segments.ts";

export const SOT_BYTES = 12;
export const CUT_OFF = "the file ends early";
export const HEADER_OVERRUN = "a tile-part header runs past its tile-part";

export interface Sot {
  tile: number;
  /** From the marker on. 0 is up to the end of the codestream. */
  length: number;
  /** Its place among the tile's parts, and their count, which is 0 where it does not say. */
  number: number;
  total: number;
}

export const markerAt = (bytes: Uint8Array, at = 0): number => bytes[at] * 256 + bytes[at + 1];

/** Markers from FF30 to FF3F have no segment. */
export const standsAlone = (marker: number): boolean => marker >> 4 === 0xff3;

export function requireMarker(marker: number): void {
  if (marker < 0xff30 || marker === MARKER.EOC)
    throw corrupt(LABEL, `a header has ${marker.toString(16)} where a marker belongs`);
}

export function contentLength(length: number): number {
  if (length < 2) throw corrupt(LABEL, `a marker segment has the length ${length}`);
  return length - 2;
}

/** The segment at `at`, or what is wrong with it. */
export function readSot(bytes: Uint8Array, at: number, canvas: Canvas): Sot | string {
  if (at + SOT_BYTES > bytes.length) return CUT_OFF;
  const [tile, length] = [markerAt(bytes, at + 4), markerAt(bytes, at + 6) * 2 ** 16 + markerAt(bytes, at + 8)];
  const { across, down } = tileCounts(canvas);
  if (tile >= across * down) return `it has data for tile ${tile} of ${across * down}`;
  if (length > 0 && length < SOT_BYTES) return `a tile-part has the length ${length}`;
  return { tile, length, number: bytes[at + 10], total: bytes[at + 11] };
}

/**
 * Goes through the segments from `start` to SOD, and returns where the packets start. If that is past `end`, it is
 * instead a place that the header reaches at least.
 */
export function passHeader(
  bytes: Uint8Array,
  start: number,
  end: number,
  visit?: (marker: number, content: Uint8Array) => void,
): number {
  for (let at = start; ;) {
    if (at + 2 > end) return at + 2;
    const marker = markerAt(bytes, at);
    if (marker === MARKER.SOD) return at + 2;
    requireMarker(marker);
    if (!standsAlone(marker) && at + 4 > end) return at + 6;
    const next = standsAlone(marker) ? at + 2 : at + 4 + contentLength(markerAt(bytes, at + 2));
    if (next > end) return next + 2;
    visit?.(marker, bytes.subarray(at + 4, next));
    at = next;
  }
}

export const inOrder = (segments: Numbered[]): Uint8Array[] =>
  segments.toSorted((a, b) => a.index - b.index).map(({ bytes }) => bytes);

/** PPM segments hold, for each tile-part in turn, a length and that many bytes of packet headers. */
export function splitPackedHeaders(header: Header): Uint8Array[] | undefined {
  if (header.packed.length === 0) return undefined;
  const bytes = concat(inOrder(header.packed));
  const parts: Uint8Array[] = [];
  for (let at = 0; at + 4 <= bytes.length && parts.length < MAX_TILE_SEGMENTS;) {
    const end = at + 4 + dataView(bytes).getUint32(at);
    parts.push(bytes.subarray(at + 4, end));
    at = end;
  }
  return parts;
}

/** Gives the tile and the length of each tile-part that the TLM segments list, in the file's order. */
export function eachListedPart({ partLists }: Header, visit: (tile: number, length: number) => void): void {
  let count = 0;
  for (const list of inOrder(partLists)) {
    const [sizes] = new FieldReader(list, "TLM segment").slice(1);
    const [tileBytes, lengthBytes] = [(sizes >> 4) & 3, sizes & 0x40 ? 4 : 2];
    if (tileBytes === 3 || (list.length - 1) % (tileBytes + lengthBytes) !== 0) throw lyingIndex("TLM");
    for (let at = 1; at < list.length; count++) {
      let [tile, length] = [0, 0];
      for (const end = at + tileBytes; at < end; at++) tile = tile * 256 + list[at];
      for (const end = at + lengthBytes; at < end; at++) length = length * 256 + list[at];
      visit(tileBytes > 0 ? tile : count, length);
    }
  }
}

export const lyingIndex = (name: "TLM" | "PLT"): Error =>
  corrupt(LABEL, `its index (${name}) does not match its ${name === "TLM" ? "tile-parts" : "packets"}`);

/** PLT segments give each packet's length in groups of seven bits, of which all but the last have an eighth set. */
function packetLengths(lists: Uint8Array[]): number[] {
  const lengths: number[] = [];
  let length = 0;
  for (const list of lists) {
    for (const byte of list) {
      length = length * 128 + (byte & 127);
      if (byte > 127) continue;
      lengths.push(length);
      length = 0;
    }
  }
  return lengths;
}

/** What the headers of one tile's parts say together. */
export class TileHeader {
  /** The packet headers, if they are not with their packets. */
  packed: Uint8Array[] | undefined;
  private readonly own = new Header();

  constructor(private readonly main: MainHeader) {}

  get style(): TileStyle {
    const { canvas, header, style } = this.main;
    return this.own.hasStyle ? styleOf(canvas, [this.own, header]) : style;
  }

  /**
   * Reads the header that starts `bytes`. `packedPart` is its share of PPM. Returns where its packets start, and their
   * lengths if it lists them, or nothing if it does not end within `bytes`.
   */
  add(bytes: Uint8Array, packedPart?: Uint8Array): { dataStart: number; lengths(): number[] | undefined } | undefined {
    const { own } = this;
    const lists: Numbered[] = [];
    let count = 0;
    const visit = (marker: number, content: Uint8Array): void => {
      requireAtMost(++count, MAX_HEADER_PARTS, "marker segments in a tile-part");
      if (marker === MARKER.PLT) lists.push({ index: content[0], bytes: content.subarray(1) });
      else readSegment(marker, content, this.main.canvas, own);
    };
    // An empty tile-part may lack even its SOD.
    const dataStart = bytes.length === SOT_BYTES ? SOT_BYTES : passHeader(bytes, SOT_BYTES, bytes.length, visit);
    if (dataStart > bytes.length) return undefined;
    const packed = [...inOrder(own.packed.splice(0)), ...(packedPart ? [packedPart] : [])];
    if (packed.length > 0) this.packed = [...(this.packed ?? []), ...packed];
    return { dataStart, lengths: () => (lists.length > 0 ? packetLengths(inOrder(lists)) : undefined) };
  }
}
