// Where a decoding gets its coded bytes: from a whole file, from ranges of one, or from a stream as it comes.
import type { Scope } from "../../../memory/arena.ts";
import type { TileStyle } from "../stream/parameters.ts";
import type { TileData } from "./tile-index.ts";

/** The tiles' data, as far as a decoding needs it. */
export interface Tiles {
  /** What their places point into. */
  bytes: Uint8Array;
  tiles: { get(tile: number): TileData | undefined };
  /** Why the tile-parts stop before the end marker, if that has been reported. */
  damage: string | undefined;
  hasEndMarker: boolean;
  /** For a stream: waits for a tile, which then has bytes of its own until `scope` is released. */
  arrive?(tile: number, scope: Scope): Promise<Omit<Tiles, "arrive">>;
}

export interface Supply {
  /** Those of the tiles that differ from the main header's. Undefined while only that is known. */
  readonly styles: TileStyle[] | undefined;
  /** No fewer than the coded bytes that will be at hand at once. */
  readonly codedBytes: number;
  /** The JavaScript memory that it will take. It refuses a file that is over the limits. */
  heldBytes(): number;
  prepare(): Promise<void>;
  open(partial: boolean): Promise<Tiles>;
}
