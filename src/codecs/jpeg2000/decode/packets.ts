// Reads a tile's packet headers (T.800 B.10, T.814 annex B), and notes where each code-block's bytes lie.
import { concat } from "../../../core/bytes.ts";
import { unsupported } from "../../../errors.ts";
import { heightOf, indexIn, widthOf } from "../box.ts";
import { LABEL, MAX_BIT_PLANES } from "../limits.ts";
import type { Band, Tile } from "../stream/layout.ts";
import { BLOCK_STYLE, MARKER } from "../stream/parameters.ts";
import { type Precinct, type PrecinctBand, packetsOf, precinctsOf } from "../stream/progression.ts";
import { TagTree } from "../stream/tag-tree.ts";
import type { TileData, TileExcerpt } from "./tile-index.ts";

export interface CodedBlock {
  /** The bit-planes from its first coded one down. */
  planes: number;
  passes: number;
  /** The block style. Of a mixed one, what is left once the block has shown its coder. */
  style: number;
  lengthBits: number;
  /** Whether an HT block has had only placeholder passes. */
  waiting: boolean;
  /** PIECE_FIELDS numbers for each run of bytes: its first pass, its passes, its offset and its length. */
  pieces: number[];
}

export const PIECE_FIELDS = 4;
const FIRST_LENGTH_BITS = 3;
const MAX_LENGTH_BITS = 32;
const SOP_BYTES = 6;
/** With bypass, the first ten passes are one segment. */
const LAST_UNBROKEN_PASS = 9;

/** Stops the reading of a tile. */
export class Damage extends Error {}
export const RUNS_OUT = "a tile's data ends inside a packet";
export class TruncatedPacket extends Damage {
  override readonly message = RUNS_OUT;
}
const WRONG_LENGTH = "its index (PLT) does not match its packets";

/** Pass 0 is a cleanup; then come significance, refinement and cleanup in turn. */
export function endsSegment(pass: number, style: number): boolean {
  if (style & BLOCK_STYLE.highThroughput) return pass % 3 !== 1;
  if (style & BLOCK_STYLE.terminateAll) return true;
  return (style & BLOCK_STYLE.bypass) !== 0 && pass >= LAST_UNBROKEN_PASS && pass % 3 !== 1;
}

/** Some encoders count T.800 passes below the last bit-plane. They hold nothing, and OpenJPEG passes over them. */
const passEndOf = ({ planes, style }: CodedBlock): number => 3 * planes - (style & BLOCK_STYLE.highThroughput ? 0 : 2);

const log2 = (value: number): number => 31 - Math.clz32(value);

/** A place in a list of byte ranges. No packet lies in more than one. */
class Cursor {
  at = 0;
  end = 0;
  private next = 0;
  private byte = 0;
  private bitsLeft = 0;

  constructor(
    private readonly bytes: Uint8Array,
    private readonly ranges: number[],
  ) {}

  /** Moves on from a range that is used up. False at the end of them all. */
  hasMore(): boolean {
    for (; this.at >= this.end && this.next < this.ranges.length; this.next += 2)
      [this.at, this.end] = [this.ranges[this.next], this.ranges[this.next + 1]];
    return this.at < this.end;
  }

  skipMarker(marker: number, size: number): void {
    if (this.at + size <= this.end && this.bytes[this.at] * 256 + this.bytes[this.at + 1] === marker) this.at += size;
  }

  /** High bit first. A byte after 0xFF has seven. */
  bit(): number {
    if (this.bitsLeft === 0) {
      if (this.at >= this.end) throw new TruncatedPacket();
      this.bitsLeft = this.byte === 0xff ? 7 : 8;
      this.byte = this.bytes[this.at++];
    }
    return (this.byte >> --this.bitsLeft) & 1;
  }

  bits(count: number): number {
    let value = 0;
    for (let index = 0; index < count; index++) value = 2 * value + this.bit();
    return value;
  }

  endHeader(): void {
    if (this.byte === 0xff) this.at++;
    this.byte = this.bitsLeft = 0;
    this.skipMarker(MARKER.EPH, 2);
  }
}

function readPassCount(header: Cursor): number {
  if (!header.bit()) return 1;
  if (!header.bit()) return 2;
  const few = header.bits(2);
  if (few < 3) return 3 + few;
  const more = header.bits(5);
  return more < 31 ? 6 + more : 37 + header.bits(7);
}

/** Reads headers. A precinct's must come in the order of their layers. */
export class PacketReader {
  hasExtraPasses = false;
  /** What the last header has announced. */
  readonly announced: { block: CodedBlock; first: number; passes: number; length: number }[] = [];
  private header = new Cursor(new Uint8Array(0), []);
  private readonly trees = new Map<PrecinctBand<CodedBlock>, [inclusion: TagTree, zeroPlanes: TagTree]>();

  readHeader(header: Cursor, precinct: Precinct<CodedBlock>, layer: number): void {
    this.header = header;
    this.announced.length = 0;
    if (header.bit()) for (const share of precinct.bands) this.readBand(share, layer);
    header.endHeader();
  }

  /** Of the packet that starts `bytes`. Returns its length. */
  readHeaderIn(bytes: Uint8Array, precinct: Precinct<CodedBlock>, layer: number): number {
    const cursor = new Cursor(bytes, [0, bytes.length]);
    cursor.hasMore();
    cursor.skipMarker(MARKER.SOP, SOP_BYTES);
    this.readHeader(cursor, precinct, layer);
    return cursor.at;
  }

  private readBand(share: PrecinctBand<CodedBlock>, layer: number): void {
    const { band, grid } = share;
    const [across, down] = [widthOf(grid), heightOf(grid)];
    const trees = this.trees.get(share) ?? [new TagTree(across, down), new TagTree(across, down)];
    this.trees.set(share, trees);
    for (let y = 0; y < down; y++) {
      const row = indexIn(band.grid, grid.x0, grid.y0 + y);
      for (let x = 0; x < across; x++) {
        let block = band.blocks[row + x];
        if (block ? !this.header.bit() : trees[0].read(x, y, layer + 1, this.header) > layer) continue;
        block ??= newBlock(band, trees[1].read(x, y, band.planes + 1, this.header));
        band.blocks[row + x] = block;
        this.readContribution(block);
      }
    }
  }

  private readContribution(block: CodedBlock): void {
    const end = block.passes + readPassCount(this.header);
    while (this.header.bit()) block.lengthBits++;
    if (block.lengthBits > MAX_LENGTH_BITS) throw new Damage("a packet header has an impossible length");
    if (block.waiting) this.readFirstCleanup(block, end - block.passes);
    while (block.passes < end) {
      let passes = 1;
      while (block.passes + passes < end && !endsSegment(block.passes + passes - 1, block.style)) passes++;
      this.announce(block, passes, this.header.bits(block.lengthBits + log2(passes)));
    }
    // An HT block may end with empty refinement passes below the last plane.
    if (block.style & BLOCK_STYLE.highThroughput && end > 3 * block.planes)
      throw new Damage("a code-block has more passes than bit-planes");
    this.hasExtraPasses ||= end > passEndOf(block);
  }

  /**
   * Until an HT block has had bytes, a length covers the passes up to the last that could be a cleanup; if it is zero
   * they are all placeholders. In a mixed stream an HT block's length has a spare top bit, and any other is T.800's.
   */
  private readFirstCleanup(block: CodedBlock, added: number): void {
    const upToCleanup = added - ((block.passes + added - 1) % 3);
    const width = upToCleanup > 0 ? block.lengthBits + log2(upToCleanup) : 0;
    const length = this.header.bits(width);
    const isMixed = (block.style & BLOCK_STYLE.mixed) !== 0;
    if (length > 0 && (!isMixed || (block.lengthBits > FIRST_LENGTH_BITS && length > 1 && length < 2 ** (width - 1)))) {
      block.waiting = false;
      this.announce(block, upToCleanup, length);
      return;
    }
    const more = block.lengthBits + log2(added) - width;
    const whole = length * 2 ** more + this.header.bits(more);
    if (whole > 0 && !isMixed) throw new Damage("a placeholder pass has bytes");
    if (whole > 0) {
      block.waiting = false;
      block.style &= ~(BLOCK_STYLE.highThroughput | BLOCK_STYLE.mixed);
    }
    this.announce(block, added, whole);
  }

  private announce(block: CodedBlock, passes: number, length: number): void {
    this.announced.push({ block, first: block.passes, passes, length });
    block.passes += passes;
  }
}

function newBlock(band: Band<CodedBlock>, zeroPlanes: number): CodedBlock {
  const planes = band.planes - zeroPlanes;
  const style = band.style.coding.blockStyle;
  if (planes < (style & BLOCK_STYLE.highThroughput ? 1 : 0)) throw new Damage("a code-block has no bit-planes");
  if (planes > MAX_BIT_PLANES) throw unsupported(LABEL, `coefficients of more than ${MAX_BIT_PLANES} bits`);
  const waiting = (style & BLOCK_STYLE.highThroughput) !== 0;
  return { planes, passes: 0, style, lengthBits: FIRST_LENGTH_BITS, waiting, pieces: [] };
}

function addPiece({ block, first, passes, length }: PacketReader["announced"][number], place: number): void {
  if (first < passEndOf(block)) block.pieces.push(first, Math.min(passes, passEndOf(block) - first), place, length);
}

/** Reads the tile's next packet, and keeps its pieces if it is `wanted`. False if there is no more. */
type NextPacket = (precinct: Precinct<CodedBlock>, layer: number, wanted: boolean) => boolean;

function packetsInParts(reader: PacketReader, bytes: Uint8Array, { parts, packed }: TileData): NextPacket {
  const body = new Cursor(bytes, parts);
  const headers = packed && concat(packed);
  const header = headers ? new Cursor(headers, [0, headers.length]) : body;
  return (precinct, layer, wanted) => {
    body.hasMore();
    if (!header.hasMore()) return false;
    body.skipMarker(MARKER.SOP, SOP_BYTES);
    reader.readHeader(header, precinct, layer);
    for (const piece of reader.announced) {
      if (body.at + piece.length > body.end) throw new TruncatedPacket();
      if (wanted) addPiece(piece, body.at);
      body.at += piece.length;
    }
    return true;
  };
}

function packetsInExcerpt(reader: PacketReader, bytes: Uint8Array, parts: number[], excerpt: TileExcerpt): NextPacket {
  const { packets, offsets } = excerpt;
  let [ordinal, next, range] = [-1, 0, 0];
  /** How many bytes are at hand from `offset` of the file on, and where. Offsets must not go back. */
  const find = (offset: number): { place: number; length: number } => {
    while (offsets[range + 1] <= offset) range++;
    const place = parts[2 * range] + offset - offsets[range];
    return { place, length: offset >= offsets[range] ? Math.max(0, parts[2 * range + 1] - place) : 0 };
  };
  return (precinct, layer, wanted) => {
    ordinal++;
    if (!wanted) return true;
    while (packets[next] < ordinal) next += 3;
    if (packets[next] !== ordinal) return false;
    const [start, end] = [packets[next + 1], packets[next + 2]];
    const { place, length } = find(start);
    let at = start + reader.readHeaderIn(bytes.subarray(place, place + Math.min(length, end - start)), precinct, layer);
    if (reader.announced.reduce((sum, piece) => sum + piece.length, at) !== end) throw new Damage(WRONG_LENGTH);
    for (const piece of reader.announced) {
      const held = find(at);
      if (held.length >= piece.length) addPiece(piece, piece.length > 0 ? held.place : 0);
      at += piece.length;
    }
    return true;
  };
}

/**
 * Fills in the blocks of `tile`, and stops after the last packet that `isWanted`.
 * Returns what is wrong, or else whether the data had all of those packets.
 */
export function readPackets(
  tile: Tile<CodedBlock>,
  bytes: Uint8Array,
  data: TileData,
  isWanted: (precinct: Precinct<CodedBlock>) => boolean,
): { damage?: string; complete: boolean; hasExtraPasses?: boolean } {
  const { excerpt } = data;
  const reader = new PacketReader();
  const next = excerpt ? packetsInExcerpt(reader, bytes, data.parts, excerpt) : packetsInParts(reader, bytes, data);
  const precincts = precinctsOf(tile);
  const wanted = new Set(precincts.filter(isWanted));
  let left = wanted.size * tile.style.layers;
  let complete = true;
  try {
    for (const { precinct, layer } of packetsOf(tile, precincts)) {
      if (left === 0 || !complete) break;
      if (wanted.has(precinct)) left--;
      complete = next(precinct, layer, wanted.has(precinct));
    }
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    return { damage: error.message, complete: false };
  }
  if (excerpt?.damage) return { damage: excerpt.damage, complete: false };
  return { complete, hasExtraPasses: reader.hasExtraPasses };
}
