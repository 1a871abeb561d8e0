// Divides tiles into tile-parts, puts those in order, and indexes them (T.800 A.4 and A.7).
import { invalidOption } from "../../../errors.ts";
import { segment, u16, u32 } from "../stream/fields.ts";
import type { Tile } from "../stream/layout.ts";
import { MARKER, ORDER, tileCounts } from "../stream/parameters.ts";
import type { Precinct } from "../stream/progression.ts";
import type { EncodedBlock } from "./band-encoder.ts";
import { type PacketRun, Pieces, writePackets } from "./packets.ts";
import type { Setup } from "./setup.ts";

export interface TilePart {
  tile: number;
  /** How many of the tile's parts follow it. */
  following: number;
  header: number[];
  packets: Pieces;
}

const SOT_BYTES = 12;
const MOST_PART_BYTES = 2 ** 32 - 1;
/** Of a segment's list, after its length and its first fields. */
const MOST_LIST_BYTES = 65_531;
const MOST_SEGMENTS = 256;
/** Stlm: two bytes for a tile's number, and four for a length. */
const TLM_SIZES = 0x60;
/** The finest resolutions, whose parts stay together. */
const FINE_PARTS = 2;

/** What changes from one tile-part to the next: the outermost loop of the progression. */
function partKey({ order, tileParts }: Setup): (precinct: Precinct<unknown>, layer: number) => number {
  if (!tileParts || order === ORDER.PCRL) return () => 0;
  if (order === ORDER.LRCP) return (_, layer) => layer;
  return order === ORDER.CPRL ? ({ component }) => component : ({ resolution }) => resolution;
}

/** No entry is split between two segments. */
function listSegments(marker: number, first: number[], entries: Iterable<number[]>): number[] {
  const lists: number[][] = [];
  for (const entry of entries) {
    if ((lists.at(-1)?.length ?? Infinity) + entry.length > MOST_LIST_BYTES) lists.push([]);
    lists[lists.length - 1].push(...entry);
  }
  if (lists.length > MOST_SEGMENTS)
    throw invalidOption(
      "This file has too many packets or tile-parts for an index. Use larger precincts, or fewer layers.",
    );
  return lists.flatMap((list, index) => segment(marker, [index, ...first, ...list]));
}

/** Seven bits a byte, the highest first. */
function* packedLengths(lengths: number[]): Generator<number[]> {
  for (const length of lengths) {
    const bytes = [length % 128];
    for (let rest = Math.floor(length / 128); rest > 0; rest = Math.floor(rest / 128))
      bytes.unshift(128 + (rest % 128));
    yield bytes;
  }
}

export function partsOf(setup: Setup, tile: Tile<EncodedBlock>, index: number): TilePart[] {
  return writePackets(tile, partKey(setup)).map(({ pieces, lengths }: PacketRun, number, { length: total }) => {
    const list = setup.index ? listSegments(MARKER.PLT, [], packedLengths(lengths)) : [];
    const length = SOT_BYTES + list.length + 2 + pieces.length;
    if (length > MOST_PART_BYTES)
      throw invalidOption("A tile of this file would pass 4 GiB. Set tile, or a smaller one.");
    const sot = segment(MARKER.SOT, [...u16(index), ...u32(length), number, total]);
    return {
      tile: index,
      following: total - 1 - number,
      header: [...sot, ...list, ...u16(MARKER.SOD)],
      packets: pieces,
    };
  });
}

/** The place of (x, y) on a Z-shaped curve, along which each aligned square of tiles is one stretch. */
function mortonOf(x: number, y: number): number {
  let place = 0;
  for (let bit = 15; bit >= 0; bit--) place = 4 * place + 2 * ((y >> bit) & 1) + ((x >> bit) & 1);
  return place;
}

/**
 * A view from afar needs the coarse parts of many tiles. So each coarse resolution comes for the whole picture before the
 * next, and a view takes one read of each. The fine parts, which are most of the file, follow tile by tile, so that a
 * reader of a stream can finish each row of tiles in turn.
 */
function coarseFirst(parts: TilePart[], across: number): TilePart[] {
  const placed = parts.map((part) => {
    const isFine = part.following < FINE_PARTS;
    const place = isFine ? part.tile : mortonOf(part.tile % across, Math.floor(part.tile / across));
    return { part, section: isFine ? 0 : part.following, place };
  });
  return placed.sort((a, b) => b.section - a.section || a.place - b.place).map(({ part }) => part);
}

/** All that follows the main header's other segments: TLM, and the tile-parts. */
export function writeTileParts(setup: Setup, inTileOrder: TilePart[]): Pieces[] {
  const goesByResolution = setup.order === ORDER.RPCL || setup.order === ORDER.RLCP;
  const parts = goesByResolution ? coarseFirst(inTileOrder, tileCounts(setup.canvas).across) : inTileOrder;
  const listed = setup.index ? parts : [];
  const entries = listed.map(({ tile, header, packets }) => [...u16(tile), ...u32(header.length + packets.length)]);
  return [
    new Pieces(listSegments(MARKER.TLM, [TLM_SIZES], entries)),
    ...parts.flatMap(({ header, packets }) => [new Pieces(header), packets]),
  ];
}
