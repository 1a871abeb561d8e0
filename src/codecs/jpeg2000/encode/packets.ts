// Writes packet headers (T.800 B.10), and lists the bytes that follow each.
import { heightOf, indexIn, widthOf } from "../box.ts";
import type { Tile } from "../stream/layout.ts";
import { type Precinct, type PrecinctBand, packetsOf, precinctsOf } from "../stream/progression.ts";
import { numbersOf, TagTree } from "../stream/tag-tree.ts";
import type { EncodedBlock } from "./band-encoder.ts";

/** A part of a file: bytes of headers, each run followed by ranges of the heap. */
export class Pieces {
  /** Three numbers for each range: the header bytes before it, its address and its length. */
  readonly ranges: number[] = [];
  private rangeBytes = 0;

  constructor(readonly headers: number[] = []) {}

  get length(): number {
    return this.headers.length + this.rangeBytes;
  }

  addRange(address: number, length: number): void {
    this.ranges.push(this.headers.length, address, length);
    this.rangeBytes += length;
  }
}

/** A codestream. */
export class Chain {
  constructor(readonly links: Pieces[]) {}

  get length(): number {
    return this.links.reduce((sum, { length }) => sum + length, 0);
  }

  get headerBytes(): number {
    return this.links.reduce((sum, { headers }) => sum + headers.length, 0);
  }
}

const FIRST_LENGTH_BITS = 3;
const bitLength = (value: number): number => 32 - Math.clz32(value);

/** High bit first. A byte after 0xFF has seven. */
class HeaderWriter {
  private pending = 0;
  private count = 0;
  private width = 8;

  constructor(private readonly bytes: number[]) {}

  /** Up to 24 bits. */
  put(value: number, count: number): void {
    this.pending = (this.pending << count) | value;
    this.count += count;
    while (this.count >= this.width) {
      this.count -= this.width;
      const byte = this.pending >> this.count;
      this.bytes.push(byte);
      this.pending &= (1 << this.count) - 1;
      this.width = byte === 0xff ? 7 : 8;
    }
  }

  end(): void {
    if (this.count > 0 || this.width === 7) this.put(0, this.width - this.count);
  }

  putPassCount(passes: number): void {
    if (passes === 1) this.put(0, 1);
    else if (passes === 2) this.put(0b10, 2);
    else if (passes < 6) this.put(0b1100 + passes - 3, 4);
    else if (passes < 37) this.put((0b1111 << 5) + passes - 6, 9);
    else this.put((0x1ff << 7) + passes - 37, 16);
  }
}

/** What the headers so far have said about a precinct's share of a subband. */
class ShareWriter {
  private readonly blocks: (EncodedBlock | undefined)[];
  /** 0 until a block is included. */
  private readonly lengthBits: ReturnType<typeof numbersOf>;
  private readonly across: number;
  private readonly inclusion: TagTree;
  private readonly zeroPlanes: TagTree;
  private readonly planes: number;

  constructor({ band, grid }: PrecinctBand<EncodedBlock>) {
    this.across = widthOf(grid);
    this.planes = band.planes;
    this.blocks = new Array(this.across * heightOf(grid));
    this.inclusion = new TagTree(this.across, heightOf(grid));
    this.zeroPlanes = new TagTree(this.across, heightOf(grid));
    for (let y = 0; y < heightOf(grid); y++) {
      for (let x = 0, row = indexIn(band.grid, grid.x0, grid.y0 + y); x < this.across; x++) {
        const block = band.blocks[row + x];
        this.blocks[y * this.across + x] = block;
        if (!block || block.passes[block.passes.length - 1] === 0) continue;
        let firstLayer = 0;
        while (block.passes[firstLayer] === 0) firstLayer++;
        this.inclusion.set(x, y, firstLayer);
        this.zeroPlanes.set(x, y, band.planes - block.planes);
      }
    }
    this.lengthBits = numbersOf(this.blocks.length, 0);
  }

  hasPasses(layer: number): boolean {
    return this.blocks.some((block) => block && block.passes[layer] > (layer > 0 ? block.passes[layer - 1] : 0));
  }

  /** Adds a range to `body` for each block with bytes in the layer. */
  write(layer: number, header: HeaderWriter, body: Pieces): void {
    const { blocks, lengthBits, across } = this;
    for (let index = 0; index < blocks.length; index++) {
      const block = blocks[index];
      const x = index % across;
      const y = (index - x) / across;
      const passes = block ? block.passes[layer] - (layer > 0 ? block.passes[layer - 1] : 0) : 0;
      if (lengthBits[index] > 0) header.put(passes > 0 ? 1 : 0, 1);
      else this.inclusion.write(x, y, layer + 1, header);
      if (!block || passes === 0) continue;
      if (lengthBits[index] === 0) this.zeroPlanes.write(x, y, this.planes + 1, header);
      header.putPassCount(passes);
      const start = layer > 0 ? block.ends[layer - 1] : 0;
      const length = block.ends[layer] - start;
      const width = (lengthBits[index] || FIRST_LENGTH_BITS) + bitLength(passes) - 1;
      const more = Math.max(0, bitLength(length) - width);
      header.put((2 << more) - 2, more + 1);
      header.put(length, width + more);
      lengthBits[index] = (lengthBits[index] || FIRST_LENGTH_BITS) + more;
      body.addRange(block.address + start, length);
    }
  }
}

/** The packets of one tile-part. */
export interface PacketRun {
  pieces: Pieces;
  lengths: number[];
}

const MOST_RUNS = 255;

/** A new run starts wherever `keyOf` changes, as long as a tile may have more parts. */
export function writePackets(
  tile: Tile<EncodedBlock>,
  keyOf: (precinct: Precinct<unknown>, layer: number) => number,
): PacketRun[] {
  const runs: PacketRun[] = [{ pieces: new Pieces(), lengths: [] }];
  const shares = new Map<Precinct<EncodedBlock>, ShareWriter[]>();
  let lastKey: number | undefined;
  for (const { precinct, layer } of packetsOf(tile, precinctsOf(tile))) {
    const key = keyOf(precinct, layer);
    if (key !== (lastKey ?? key) && runs.length < MOST_RUNS) runs.push({ pieces: new Pieces(), lengths: [] });
    lastKey = key;
    const { pieces, lengths } = runs[runs.length - 1];
    const [header, start] = [new HeaderWriter(pieces.headers), pieces.length];
    const writers = shares.get(precinct) ?? precinct.bands.map((share) => new ShareWriter(share));
    if (layer + 1 < tile.style.layers) shares.set(precinct, writers);
    const firstRange = pieces.ranges.length;
    const isEmpty = !writers.some((writer) => writer.hasPasses(layer));
    header.put(isEmpty ? 0 : 1, 1);
    if (!isEmpty) for (const writer of writers) writer.write(layer, header, pieces);
    header.end();
    // The whole header comes before the first of them.
    for (let at = firstRange; at < pieces.ranges.length; at += 3) pieces.ranges[at] = pieces.headers.length;
    lengths.push(pieces.length - start);
  }
  return runs;
}
