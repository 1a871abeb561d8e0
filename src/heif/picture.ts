// What the items of a HEIF file come to: a picture's tiles, its alpha, and how it is cropped and turned.
import { hasText } from "../core/bytes.ts";
import type { Job } from "../core/job.ts";
import { clockwiseTurn, followedBy, NO_TURN, rectBefore, type Size, type Turn, turnedSize } from "../core/turn.ts";
import { corrupt, endsEarly, unsupported } from "../errors.ts";
import type { Need } from "../memory/need.ts";
import type { Channels, Rect, Shape } from "../types.ts";
import { type Box, BoxReader, findBox } from "./boxes.ts";
import { type Container, type Item, lengthOf, readItem } from "./items.ts";

const ALPHA_URNS = ["urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", "urn:mpeg:hevc:2015:auxid:1"];
const MAX_GRID_BYTES = 64;
const MAX_SIDE = 2 ** 31 - 1;
const OTHER_CODINGS: Record<string, string> = {
  av01: "AV1 coding",
  avc1: "H.264 coding",
  hvc1: "HEVC coding",
  iovl: "overlaid pictures",
  j2k1: "JPEG 2000 coding",
  jpeg: "JPEG coding",
  unci: "uncompressed samples",
  vvc1: "VVC coding",
};

export interface Samples {
  depth: number;
  isGrey: boolean;
}

/** Pixels in JavaScript's reach, with `stride` bytes from row to row. */
export interface DecodedTile extends Shape {
  data: Uint8Array;
  stride: number;
}

/** What AVIF and HEIC differ in. */
export interface TileCodec {
  format: "avif" | "heic";
  label: string;
  itemType: string;
  configurationType: string;
  samplesOf(configuration: BoxReader): Samples;
  /** For one tile of `bytes` in the file. */
  need(size: Size, samples: Samples, bytes: number): Need;
  /** Decodes a file of one coded picture, and lends `take` its pixels. Returns false if it is damaged. */
  decode(file: Uint8Array, samples: Samples, job: Job, take: (tile: DecodedTile) => void): Promise<boolean>;
}

/** Coded pictures of one size, in rows. A plain picture is a grid of one. */
export interface Grid extends Size, Samples {
  tiles: Item[];
  columns: number;
  tileSize: Size;
  /** Its own properties, and then those of its first tile. */
  properties: Box[];
}

export interface Picture {
  item: Item;
  color: Grid;
  alpha?: Grid;
  isPremultiplied: boolean;
  /** The part that shows, and what stands it upright. */
  crop: Rect;
  turn: Turn;
  shape: Shape;
}

export function isAlpha({ properties }: Item): boolean {
  const auxiliaryType = findBox(properties, "auxC");
  return auxiliaryType !== undefined && ALPHA_URNS.some((urn) => hasText(auxiliaryType.body, urn, 4));
}

export class PictureReader {
  /** By the id of the picture that each is the alpha of. */
  private readonly alphas = new Map<number, Item>();

  constructor(
    private readonly container: Container,
    private readonly codec: TileCodec,
  ) {
    for (const item of container.items.values()) {
      if (!isAlpha(item)) continue;
      for (const id of item.references.get("auxl") ?? []) this.alphas.set(id, item);
    }
  }

  async picture(item: Item): Promise<Picture> {
    const color = await this.grid(item);
    const alpha = await this.alphaOf(item, color);
    const { crop, turn } = this.geometry(item, color);
    const channels = ((color.isGrey ? 1 : 3) + (alpha ? 1 : 0)) as Channels;
    const shape = { width: crop.width, height: crop.height, channels, depth: color.depth };
    return { item, color, alpha, isPremultiplied: item.references.has("prem"), crop, turn, shape };
  }

  private fields(box: Box): BoxReader {
    return new BoxReader(box, this.codec.label);
  }

  private damaged(cause: string): Error {
    return corrupt(this.codec.label, cause);
  }

  /** Early encoders left it out of alpha. */
  private sizeOf({ properties }: Item, fallback?: Size): Size {
    const box = findBox(properties, "ispe");
    if (!box && fallback) return { width: fallback.width, height: fallback.height };
    if (!box) throw this.damaged("a picture has no size");
    const fields = this.fields(box).full();
    const [width, height] = [fields.number(4), fields.number(4)];
    if (Math.min(width, height) < 1 || Math.max(width, height) > MAX_SIDE)
      throw this.damaged(`its size is ${width} x ${height}`);
    return { width, height };
  }

  private samplesOf(tile: Item): Samples {
    const { label, itemType, configurationType } = this.codec;
    if (tile.type !== itemType)
      throw unsupported(label, OTHER_CODINGS[tile.type] ?? `pictures of type ${JSON.stringify(tile.type)}`);
    const configuration = findBox(tile.properties, configurationType);
    if (!configuration) throw this.damaged("a picture lacks its decoder's configuration");
    return this.codec.samplesOf(this.fields(configuration));
  }

  private gridOf(item: Item, tiles: Item[], columns: number, size: Size, tileSize: Size): Grid {
    const samples = this.samplesOf(tiles[0]);
    if (columns * tileSize.width < size.width || (tiles.length / columns) * tileSize.height < size.height)
      throw this.damaged("its tiles do not cover it");
    if (tiles.some((tile) => this.samplesOf(tile).depth !== samples.depth))
      throw this.damaged("its tiles differ in depth");
    return { ...size, ...samples, tiles, columns, tileSize, properties: [...item.properties, ...tiles[0].properties] };
  }

  private async grid(item: Item, fallback?: Size): Promise<Grid> {
    const { container } = this;
    if (item.type !== "grid")
      return this.gridOf(item, [item], 1, this.sizeOf(item, fallback), this.sizeOf(item, fallback));
    if (lengthOf(item, container) > MAX_GRID_BYTES) throw this.damaged("its grid is malformed");
    const body = await readItem(item, container);
    if (!body) throw endsEarly(container.label);
    const fields = this.fields({ type: "grid", body });
    const [, flags, rows, columns] = [fields.number(1), fields.number(1), fields.number(1) + 1, fields.number(1) + 1];
    const [width, height] = [fields.number(flags & 1 ? 4 : 2), fields.number(flags & 1 ? 4 : 2)];
    const tiles = (item.references.get("dimg") ?? []).flatMap((id) => container.items.get(id) ?? []);
    if (tiles.length !== rows * columns) throw this.damaged(`it has ${tiles.length} of its ${rows * columns} tiles`);
    if (Math.min(width, height) < 1 || Math.max(width, height) > MAX_SIDE)
      throw this.damaged(`its size is ${width} x ${height}`);
    return this.gridOf(item, tiles, columns, { width, height }, this.sizeOf(tiles[0]));
  }

  /** It belongs to the picture, or to each of its tiles. */
  private async alphaOf(item: Item, color: Grid): Promise<Grid | undefined> {
    const [whole, parts] = [this.alphas.get(item.id), color.tiles.flatMap(({ id }) => this.alphas.get(id) ?? [])];
    if (!whole && parts.length < color.tiles.length) return undefined;
    const { width, height } = color;
    const alpha = whole
      ? await this.grid(whole, color)
      : this.gridOf(item, parts, color.columns, { width, height }, color.tileSize);
    if (alpha.width !== width || alpha.height !== height)
      throw unsupported(this.codec.label, "alpha of another size than its colours");
    return { ...alpha, isGrey: true };
  }

  /** The clean aperture's size, and its centre's offset from that of `size`, as four fractions. */
  private aperture(box: Box, size: Size): Rect {
    const fields = this.fields(box);
    const [width, height, right, down] = [0, 1, 2, 3].map(() => (fields.number(4) | 0) / fields.number(4));
    // An edge between two pixels is rounded as libheif does.
    const [x, y] = [Math.floor(right + (size.width - width) / 2), Math.round(down + (size.height - height) / 2)];
    const rect = { x, y, width: Math.round(width), height: Math.round(height) };
    if (x >= 0 && y >= 0 && width >= 1 && height >= 1 && x + rect.width <= size.width && y + rect.height <= size.height)
      return rect;
    throw this.damaged("its crop lies outside it");
  }

  private geometry({ properties }: Item, { width, height }: Size): Pick<Picture, "crop" | "turn"> {
    let [crop, turn] = [{ x: 0, y: 0, width, height }, NO_TURN];
    for (const box of properties) {
      // A rotation counts quarter turns anticlockwise, and mirror 0 swaps top and bottom.
      if (box.type === "irot") turn = followedBy(turn, clockwiseTurn(90 * (-this.fields(box).number(1) & 3)));
      if (box.type === "imir")
        turn = followedBy(turn, { ...NO_TURN, [this.fields(box).number(1) & 1 ? "flipX" : "flipY"]: true });
      if (box.type !== "clap") continue;
      const shown = turnedSize(crop, turn);
      const inner = rectBefore(this.aperture(box, shown), shown, turn);
      crop = { ...inner, x: crop.x + inner.x, y: crop.y + inner.y };
    }
    return { crop, turn };
  }
}
