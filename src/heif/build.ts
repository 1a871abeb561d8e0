// Writes a HEIF file: the one that we make, and the one-picture files that an outside decoder is handed.
import { concat, latin1 } from "../core/bytes.ts";
import { BOX_HEADER_BYTES, type Box, packBox, packFullBox, u16, u32 } from "./boxes.ts";
import { type Item, newItem } from "./items.ts";

/** A reader must understand these to show the picture. */
const ESSENTIAL = ["av1C", "hvcC", "a1op", "lsel", "irot", "imir"];
/** Offsets and lengths have four bytes, and there is no base. */
const FIELD_SIZES = 0x4400;
const MAX_SHORT_ID = 0xffff;
const MAX_SHORT_PROPERTY_INDEX = 0x7f;

export interface NewItem {
  type: string;
  contentType?: string;
  data: Uint8Array;
  properties: Box[];
  /** How it relates to the first item, such as "auxl" for alpha or "cdsc" for metadata. */
  role?: string;
}

function packProperties(items: Item[], hasLongIds: boolean): Uint8Array {
  const indexes = new Map<Box, number>();
  for (const { properties } of items)
    for (const property of properties) indexes.getOrInsert(property, indexes.size + 1);
  const hasLongIndexes = indexes.size > MAX_SHORT_PROPERTY_INDEX;
  const associations = items
    .filter(({ properties }) => properties.length > 0)
    .map(({ id, properties, essentialProperties }) => {
      const essentialBit = hasLongIndexes ? 0x8000 : 0x80;
      const values = properties.map(
        (box) => (indexes.get(box) as number) | (essentialProperties.has(box) ? essentialBit : 0),
      );
      return concat([
        (hasLongIds ? u32 : u16)(id),
        Uint8Array.of(values.length),
        hasLongIndexes ? u16(...values) : Uint8Array.from(values),
      ]);
    });
  return packBox(
    "iprp",
    packBox("ipco", concat([...indexes.keys()].map(({ type, body }) => packBox(type, body)))),
    packFullBox("ipma", Number(hasLongIds), Number(hasLongIndexes), u32(associations.length), concat(associations)),
  );
}

/**
 * The `meta` box of `items` (ISO/IEC 14496-12, 8.11), followed inside it by `extraBoxes`. The extents of an item with a
 * `store` are offsets in an `idat` box among those. Its size does not depend on the values of the extents.
 */
export function packMeta(items: Item[], primaryId: number, extraBoxes: Uint8Array[] = []): Uint8Array {
  const hasLongIds = items.length > MAX_SHORT_ID || items.some(({ id }) => id > MAX_SHORT_ID);
  const [packId, idVersion] = [hasLongIds ? u32 : u16, Number(hasLongIds)];
  const locationVersion = hasLongIds ? 2 : Number(items.some(({ store }) => store));
  const locations = items
    .filter(({ extents }) => extents.length > 0)
    .map(({ id, extents, store }) =>
      concat([
        packId(id),
        locationVersion > 0 ? u16(store ? 1 : 0, 0, extents.length) : u16(0, extents.length),
        ...extents.map(({ offset, length }) => u32(offset, length)),
      ]),
    );
  const infos = items.map(({ id, type, contentType, isHidden }) =>
    packFullBox(
      "infe",
      2 + idVersion,
      Number(isHidden),
      packId(id),
      u16(0),
      latin1(`${type}\0${type === "mime" ? `${contentType}\0` : ""}`),
    ),
  );
  const references = items.flatMap(({ id, references }) =>
    [...references].map(([type, targetIds]) =>
      packBox(type, packId(id), u16(targetIds.length), concat(targetIds.map((target) => packId(target)))),
    ),
  );
  return packFullBox(
    "meta",
    0,
    0,
    packFullBox("hdlr", 0, 0, u32(0), latin1("pict"), u32(0, 0, 0), new Uint8Array(1)),
    packFullBox("pitm", idVersion, 0, packId(primaryId)),
    packFullBox("iloc", locationVersion, 0, u16(FIELD_SIZES), packId(locations.length), concat(locations)),
    packFullBox("iinf", idVersion, 0, packId(items.length), concat(infos)),
    ...(references.length > 0 ? [packFullBox("iref", idVersion, 0, concat(references))] : []),
    packProperties(items, hasLongIds),
    ...extraBoxes,
  );
}

/** The first item is the picture. */
export function buildHeif(brand: string, newItems: NewItem[]): Uint8Array<ArrayBuffer> {
  const fileType = packBox("ftyp", latin1(brand), u32(0), latin1(`${brand}mif1miaf`));
  const items = newItems.map(
    ({ type, contentType, data, properties, role }, index): Item => ({
      ...newItem(index + 1, type),
      contentType,
      properties,
      essentialProperties: new Set(properties.filter((box) => ESSENTIAL.includes(box.type))),
      references: new Map(role ? [[role, [1]]] : []),
      extents: [{ offset: 0, length: data.length }],
    }),
  );
  const dataOffset = fileType.length + packMeta(items, 1).length + BOX_HEADER_BYTES;
  let offset = dataOffset;
  for (const extent of items.flatMap(({ extents }) => extents)) {
    extent.offset = offset;
    offset += extent.length;
  }
  const dataHeader = [u32(BOX_HEADER_BYTES + offset - dataOffset), latin1("mdat")];
  return concat([fileType, packMeta(items, 1), ...dataHeader, ...newItems.map(({ data }) => data)]);
}
