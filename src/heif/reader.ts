// The reader of AVIF and HEIC, which share a container. A stream is gathered first, since an item may lie anywhere.
import type { Open, Reader, ReadRequest } from "../core/codec.ts";
import { extendedTo, extendingBytes, isScaledCopy, sizeAt, within } from "../core/edges.ts";
import { libraryOf } from "../core/optional.ts";
import { orientationFor } from "../core/turn.ts";
import { ignoreDamage } from "../errors.ts";
import { sumNeeds } from "../memory/need.ts";
import type { Rect } from "../types.ts";
import { type Container, type Item, readContainer } from "./items.ts";
import { describe } from "./metadata.ts";
import { type Picture, PictureReader, type TileCodec } from "./picture.ts";
import { type Decoding, pictureNeed, pictureRows } from "./rows.ts";

const MAX_THUMBNAILS = 4;

/** The pictures that stand by themselves, the main one first. */
function pagesOf({ items, primary }: Container, { itemType }: TileCodec): Item[] {
  const all = [...items.values()];
  const parts = new Set(all.flatMap(({ references }) => references.get("dimg") ?? []));
  const isPage = (item: Item): boolean =>
    [itemType, "grid"].includes(item.type) &&
    !(
      item === primary ||
      item.isHidden ||
      parts.has(item.id) ||
      item.references.has("thmb") ||
      item.references.has("auxl")
    );
  return [primary, ...all.filter(isPage)];
}

/** By scale: the picture itself, and each thumbnail of it that has its proportions, its turn and its kind of pixel. */
async function copiesOf(item: Item, pictures: PictureReader, { items }: Container): Promise<Map<number, Picture>> {
  const main = await pictures.picture(item);
  const copies = new Map([[1, main]]);
  const thumbnails = [...items.values()].filter(({ references }) => references.get("thmb")?.includes(item.id));
  for (const thumbnail of thumbnails.slice(0, MAX_THUMBNAILS)) {
    const copy = await pictures.picture(thumbnail).catch(ignoreDamage);
    if (copy?.shape.channels !== main.shape.channels || copy.shape.depth !== main.shape.depth) continue;
    if (copy.isPremultiplied !== main.isPremultiplied) continue;
    const scale = copy.shape.width / main.shape.width;
    const isTurnedAlike = orientationFor(copy.turn) === orientationFor(main.turn);
    if (scale < 1 && isTurnedAlike && isScaledCopy(copy.shape, main.shape, scale)) copies.set(scale, copy);
  }
  return copies;
}

async function openPage(pages: Item[], number: number, pictures: PictureReader, decoding: Decoding): Promise<Reader> {
  const { container, codec, job } = decoding;
  const copies = await copiesOf(pages[number], pictures, container);
  const main = copies.get(1) as Picture;
  const { tileSize, tiles } = main.color;

  function select({ scale, region }: ReadRequest): { picture: Picture; wanted: Rect; rect: Rect } {
    const picture = copies.get(scale) as Picture;
    const wanted = region ?? { x: 0, y: 0, ...sizeAt(main.shape, scale) };
    const part = within(picture.shape, wanted);
    for (const grid of [picture.color, picture.alpha ?? picture.color])
      job.requirePixels(`tile of the ${codec.label}`, grid.tileSize.width, grid.tileSize.height);
    return { picture, wanted, rect: { ...part, x: picture.crop.x + part.x, y: picture.crop.y + part.y } };
  }

  return {
    header: {
      ...main.shape,
      ...(await describe(main, container, job)),
      format: codec.format,
      frames: Math.max(pages.length, container.frames),
      isLossless: false,
      details: tiles.length > 1 ? { tile: tileSize } : undefined,
    },
    // A thumbnail stands in only where it is to be shrunk further.
    nativeScale: (wanted, use) =>
      use === "filter" ? Math.min(1, ...[...copies.keys()].filter((scale) => scale >= wanted)) : 1,
    need(request) {
      const { picture, wanted, rect } = select(request);
      const edges = request.scale < 1 ? extendingBytes({ ...main.shape, ...wanted }) : 0;
      return sumNeeds([pictureNeed(picture, rect, decoding), { heap: edges }]);
    },
    async rows(request) {
      const { picture, wanted, rect } = select(request);
      const rows = await pictureRows(picture, rect, request.partial, decoding);
      return { ...extendedTo(rows, { width: wanted.width, height: wanted.height }, job), origin: wanted };
    },
    page: pages.length > container.frames ? (index) => openPage(pages, index, pictures, decoding) : undefined,
  };
}

export function heifOpener(codec: TileCodec): Open {
  return async (input, job) => {
    libraryOf(codec.format);
    if (!input.canSeek) await input.gather();
    const container = await readContainer(input, codec.label, job.account);
    return openPage(pagesOf(container, codec), 0, new PictureReader(container, codec), { container, codec, job });
  };
}
