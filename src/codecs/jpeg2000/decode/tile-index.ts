// Where each tile's data lies. A file may have 65,535 tiles, so a plain one takes a few numbers and no object.
import type { TileStyle } from "../stream/parameters.ts";

/** Where only some of a tile's packets are at hand, and of some only the header and a few code-blocks. */
export interface TileExcerpt {
  /** For each packet, its number in the tile, and its start and end in the file. */
  packets: number[];
  /** Where in the file each of the tile's `parts` starts. */
  offsets: number[];
  /** Why it lacks packets that were looked for. */
  damage: string | undefined;
}

export interface TileData {
  style: TileStyle;
  /** The start and end of each tile-part's packets, or of each range of an excerpt, in the bytes at hand. */
  parts: number[];
  /** The packet headers, if they are not with their packets. */
  packed: Uint8Array[] | undefined;
  excerpt?: TileExcerpt;
}

/** A tile-part's start, its end, and the place of the tile's part before it. */
const PART_FIELDS = 3;
const NONE = -1;
/** The JavaScript memory of a tile-part's numbers, of a view of packed headers, and of a style and each component in it. */
const BYTES = { part: 40, packed: 250, style: 2000, component: 500 };

export class TileIndex {
  /** An upper bound on the memory of one whose tiles have one part each, and no styles or packed headers. */
  static usualBytes(tiles: number): number {
    return tiles * (Int32Array.BYTES_PER_ELEMENT + BYTES.part);
  }

  /** That of a tile's own style, and of the header that it comes from. */
  static styleBytes({ components }: TileStyle): number {
    return BYTES.style + components.length * BYTES.component;
  }

  /** The tiles that have data. */
  size = 0;
  /** Of those that differ from the main header's. */
  readonly styles = new Map<number, TileStyle>();
  private readonly lastParts: Int32Array;
  private readonly parts: number[] = [];
  private readonly packed = new Map<number, Uint8Array[]>();

  /** `hold` is told of memory beyond `usualBytes` before it is taken. */
  constructor(
    tiles: number,
    private readonly mainStyle: TileStyle,
    private readonly hold: (bytes: number) => void,
  ) {
    this.lastParts = new Int32Array(tiles).fill(NONE);
  }

  add(tile: number, start: number, end: number, packed: Uint8Array[]): void {
    const before = this.lastParts[tile];
    if (before === NONE) this.size++;
    this.hold((before === NONE ? 0 : BYTES.part) + packed.length * BYTES.packed);
    this.lastParts[tile] = this.parts.length;
    this.parts.push(start, end, before);
    if (packed.length === 0) return;
    this.packed.getOrInsert(tile, []).push(...packed);
  }

  expectStyle(): void {
    this.hold(TileIndex.styleBytes(this.mainStyle));
  }

  /** Undefined for a tile that is missing. */
  get(tile: number): TileData | undefined {
    if (this.lastParts[tile] === NONE) return undefined;
    const parts: number[] = [];
    for (let at = this.lastParts[tile]; at !== NONE; at = this.parts[at + PART_FIELDS - 1])
      parts.push(this.parts[at + 1], this.parts[at]);
    return { style: this.styles.get(tile) ?? this.mainStyle, parts: parts.reverse(), packed: this.packed.get(tile) };
  }
}
