// Reads the main header, and finds each tile's headers and data in the rest of the codestream.
import type { Job } from "../../../core/job.ts";
import { corrupt } from "../../../errors.ts";
import type { Input } from "../../../io/input.ts";
import { LABEL, MAX_HEADER_PARTS, MAX_TILE_SEGMENTS, requireAtMost } from "../limits.ts";
import { admit, type Census, censusOf } from "../stream/layout.ts";
import { MARKER, tileCounts } from "../stream/parameters.ts";
import { readExactly } from "./container.ts";
import { Header, type MainHeader, readCanvas, readSegment, styleOf } from "./segments.ts";
import { TileIndex } from "./tile-index.ts";
import {
  CUT_OFF,
  contentLength,
  HEADER_OVERRUN,
  inOrder,
  markerAt,
  passHeader,
  readSot,
  requireMarker,
  SOT_BYTES,
  splitPackedHeaders,
  standsAlone,
} from "./tile-part.ts";

/** The codestream from its first tile-part on. */
export interface Body {
  bytes: Uint8Array;
  tiles: TileIndex;
  /** The JavaScript memory of that index. */
  indexBytes: number;
  /** Why the tile-parts stop before the end marker, if they do. */
  damage: string | undefined;
  hasEndMarker: boolean;
  /** Whatever follows that marker. */
  trailer: Uint8Array;
}

/** Stops before the first SOT marker. TLM is kept if `wantsIndex`. */
export async function readMainHeader(input: Input, job: Job, wantsIndex: boolean): Promise<MainHeader> {
  const word = async (): Promise<number> => markerAt(await readExactly(input, 2));
  const content = async (): Promise<Uint8Array> => readExactly(input, contentLength(await word()));
  if ((await word()) !== MARKER.SOC || (await word()) !== MARKER.SIZ)
    throw corrupt(LABEL, "its codestream does not start with SOC and SIZ");
  const canvas = readCanvas(await content());
  const header = new Header();
  for (let count = 1; ; count++) {
    requireAtMost(count, MAX_HEADER_PARTS, "marker segments");
    if (markerAt(await input.peek(2)) === MARKER.SOT) return { canvas, header, style: styleOf(canvas, [header]) };
    const marker = await word();
    requireMarker(marker);
    if (standsAlone(marker)) continue;
    const bytes = await content();
    readSegment(marker, bytes, canvas, header);
    if (marker !== MARKER.TLM || !wantsIndex) continue;
    await job.account.claim(bytes.length, true);
    header.partLists.push({ index: bytes[0], bytes: bytes.slice(1) });
  }
}

/** A tile-part of length 0 that starts at `start` runs to the end marker, which other boxes may follow. */
export function endOfLastPart(bytes: Uint8Array, start: number): number {
  for (let at = bytes.length - 2; at >= start + SOT_BYTES; at--) if (markerAt(bytes, at) === MARKER.EOC) return at;
  return bytes.length;
}

class TilePartScanner {
  /** Of the tiles that have a style of their own. */
  readonly headers = new Map<number, Header>();
  at = 0;
  private readonly packedParts: Uint8Array[] | undefined;
  /** An empty one, for the next tile-part. */
  private spare = new Header();
  private partCount = 0;
  private segmentCount = 0;

  constructor(
    private readonly bytes: Uint8Array,
    private readonly main: MainHeader,
    private readonly tiles: TileIndex,
  ) {
    this.packedParts = splitPackedHeaders(main.header);
  }

  /** Reads the tile-part at `at`, and returns what is wrong with it, if anything. */
  readTilePart(): string | undefined {
    const { bytes, at: start } = this;
    const sot = readSot(bytes, start, this.main.canvas);
    if (typeof sot === "string") return sot;
    const { tile: index, length } = sot;
    const end = length > 0 ? start + length : endOfLastPart(bytes, start);
    const header = this.headers.get(index) ?? this.spare;
    const data = this.readHeader(start + SOT_BYTES, Math.min(end, bytes.length), header);
    if (data === undefined) return end > bytes.length ? CUT_OFF : HEADER_OVERRUN;
    if (header === this.spare && header.hasStyle) {
      this.tiles.expectStyle();
      this.headers.set(index, header);
      this.spare = new Header();
    }
    const packed = inOrder(header.packed.splice(0));
    if (this.packedParts) packed.push(this.packedParts[this.partCount++] ?? new Uint8Array(0));
    this.tiles.add(index, data, Math.min(end, bytes.length), packed);
    this.at = end;
    return end > bytes.length ? CUT_OFF : undefined;
  }

  /** Returns where the packets start, unless the header passes `end`. */
  private readHeader(start: number, end: number, header: Header): number | undefined {
    // An empty tile-part may lack even its SOD.
    if (start === end && end < this.bytes.length) return start;
    requireAtMost(++this.segmentCount, MAX_TILE_SEGMENTS, "marker segments in its tile-parts");
    const data = passHeader(this.bytes, start, end, (marker, content) => {
      requireAtMost(++this.segmentCount, MAX_TILE_SEGMENTS, "marker segments in its tile-parts");
      readSegment(marker, content, this.main.canvas, header);
      requireAtMost(header.packed.length, MAX_HEADER_PARTS, "PPT segments in a tile-part");
    });
    return data <= end ? data : undefined;
  }
}

/** Also holds all tiles together to the limits. `hold` is told of the index's memory as it grows. */
export function scanBody(bytes: Uint8Array, main: MainHeader, hold: (bytes: number) => void): Body {
  const { canvas } = main;
  const { across, down } = tileCounts(canvas);
  let indexBytes = 0;
  const count = (more: number): void => {
    indexBytes += more;
    hold(more);
  };
  count(TileIndex.usualBytes(across * down));
  const tiles = new TileIndex(across * down, main.style, count);
  const scanner = new TilePartScanner(bytes, main, tiles);
  let damage: string | undefined;
  while (!damage && markerAt(bytes, scanner.at) === MARKER.SOT) damage = scanner.readTilePart();

  const total: Partial<Census> = {};
  admit(censusOf(canvas, main.style), across * down - scanner.headers.size, total);
  for (const [index, header] of scanner.headers) {
    const style = styleOf(canvas, [header, main.header]);
    admit(censusOf(canvas, style), 1, total);
    tiles.styles.set(index, style);
  }
  const trailer = bytes.subarray(scanner.at + 2);
  return { bytes, tiles, indexBytes, damage, trailer, hasEndMarker: markerAt(bytes, scanner.at) === MARKER.EOC };
}
