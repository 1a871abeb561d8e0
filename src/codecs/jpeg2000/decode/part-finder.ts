// Finds the tile-parts of some tiles in a file that is read by ranges: from TLM, or else by going from one to the next.
import { corrupt } from "../../../errors.ts";
import { type RangeReader, Window } from "../../../io/ranges.ts";
import { LABEL, MAX_TILE_SEGMENTS, requireAtMost } from "../limits.ts";
import { MARKER } from "../stream/parameters.ts";
import type { MainHeader } from "./segments.ts";
import { CUT_OFF, eachListedPart, lyingIndex, markerAt, passHeader, readSot, SOT_BYTES } from "./tile-part.ts";

export interface Part {
  /** Its place among all the file's parts. */
  ordinal: number;
  start: number;
  /** As stated, which may be past the end of the file. */
  end: number;
  /** Whether it runs to the end of the codestream, which may come before `end`. */
  isOpenEnded?: boolean;
}

export interface TileParts {
  tile: number;
  parts: Part[];
  /** How many it has, as far as is known. 0 is unknown. */
  total: number;
}

/** The JavaScript memory of a `Part`, and of its place in a list. */
export const PART_BYTES = 100;
/** OpenJPEG refuses more, since a part's number is one byte. */
const MOST_PARTS_OF_TILE = 2 ** 12;
const MOST_HEADER_BYTES = 2 ** 24;
const PARTS_PER_CHECKPOINT = 1024;

export class PartFinder {
  readonly tiles: Map<number, TileParts>;
  /** Why there are no more parts, unless the end marker is. */
  damage: string | undefined;
  private readonly isListed: boolean;
  /** Where the walk has come to. */
  private next: { start: number; ordinal: number } | undefined;

  constructor(
    private readonly reader: RangeReader,
    private readonly main: MainHeader,
    start: number,
    tiles: number[],
    private readonly checkpoint: () => Promise<void>,
  ) {
    this.tiles = new Map(tiles.map((tile) => [tile, { tile, parts: [], total: 0 }]));
    this.isListed = main.header.partLists.length > 0;
    if (this.isListed) this.readList(start);
    else this.next = { start, ordinal: 0 };
  }

  /** Goes on until `isEnough` holds for every tile, or there are no more parts. */
  async find(isEnough: (tile: TileParts) => boolean): Promise<void> {
    const { reader } = this;
    const window = new Window(reader);
    const lacking = new Set([...this.tiles.values()].filter((tile) => !isEnough(tile)));
    while (this.next && lacking.size > 0) {
      const { start, ordinal } = this.next;
      this.next = undefined;
      requireAtMost(ordinal, MAX_TILE_SEGMENTS, "tile-parts");
      if (ordinal % PARTS_PER_CHECKPOINT === PARTS_PER_CHECKPOINT - 1) await this.checkpoint();
      const bytes = start < reader.size ? await window.at(start, SOT_BYTES) : new Uint8Array(0);
      reader.keep(start, bytes.subarray(0, SOT_BYTES));
      if (markerAt(bytes) === MARKER.EOC) return;
      const sot = markerAt(bytes) === MARKER.SOT ? readSot(bytes, 0, this.main.canvas) : CUT_OFF;
      if (typeof sot === "string") {
        this.damage = sot;
        return;
      }
      const end = sot.length > 0 ? start + sot.length : reader.size;
      if (sot.length > 0) this.next = { start: end, ordinal: ordinal + 1 };
      const tile = this.tiles.get(sot.tile);
      if (!tile) continue;
      this.add(tile, { ordinal, start, end, isOpenEnded: sot.length === 0 });
      tile.total = Math.max(tile.total, sot.total);
      if (isEnough(tile)) lacking.delete(tile);
    }
  }

  /** A part's header, from SOT to SOD, or as much of it as the part has. */
  async headerOf(tile: TileParts, number: number, window: Window): Promise<Uint8Array> {
    const { start, end } = tile.parts[number];
    const length = Math.min(end, this.reader.size) - start;
    if (length < SOT_BYTES) return new Uint8Array(0);
    let [bytes, reach]: [Uint8Array, number] = [new Uint8Array(0), Math.min(length, SOT_BYTES + 2)];
    while (bytes.length < Math.min(reach, length)) {
      if (reach > MOST_HEADER_BYTES) throw corrupt(LABEL, "a tile-part header has no end");
      // A long header is read in few steps.
      const count = Math.min(length, Math.max(reach, bytes.length > SOT_BYTES + 2 ? 2 * bytes.length : 0));
      const isFirst = bytes.length === 0;
      bytes = (window.peek(start, Math.min(reach, length)) ?? (await window.at(start, count, end))).subarray(0, length);
      if (isFirst && this.isListed) this.verify(tile, number, bytes);
      reach = passHeader(bytes, SOT_BYTES, bytes.length);
    }
    const header = bytes.slice(0, reach);
    this.reader.keep(start, header);
    return header;
  }

  /** For a tile whose packets stop early: TLM may have hidden a part of it. */
  requireAllListed({ parts, total }: TileParts): void {
    if (this.isListed && total > parts.length) throw lyingIndex("TLM");
  }

  private add({ parts }: TileParts, part: Part): void {
    requireAtMost(parts.push(part), MOST_PARTS_OF_TILE, "parts of one tile");
    if (part.end > this.reader.size) this.damage = CUT_OFF;
  }

  private readList(first: number): void {
    let [start, ordinal] = [first, 0];
    eachListedPart(this.main.header, (number, length) => {
      if (length < SOT_BYTES) throw lyingIndex("TLM");
      const tile = this.tiles.get(number);
      if (tile) {
        this.add(tile, { ordinal, start, end: start + length });
        tile.total++;
      }
      start += length;
      ordinal++;
    });
  }

  private verify(tile: TileParts, number: number, bytes: Uint8Array): void {
    const { start, end } = tile.parts[number];
    const sot = markerAt(bytes) === MARKER.SOT ? readSot(bytes, 0, this.main.canvas) : "";
    const isSame = typeof sot !== "string" && sot.tile === tile.tile && sot.number === number % 256;
    if (!isSame || (sot.length || end - start) !== end - start) throw lyingIndex("TLM");
    tile.total = Math.max(tile.total, sot.total);
  }
}
