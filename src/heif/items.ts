// A HEIF file's items (ISO/IEC 23008-12): coded pictures, grids of them and metadata, with their properties and places.
import { concat, dataView } from "../core/bytes.ts";
import { corrupt, endsEarly, unsupported } from "../errors.ts";
import type { Input } from "../io/input.ts";
import type { Account } from "../memory/account.ts";
import { BOX_HEADER_BYTES, type Box, BoxReader, findBox, SIZE } from "./boxes.ts";
import { firstSampleOf } from "./track.ts";

const MAX_TOP_BOXES = 4096;
const MAX_EXTENTS = 4096;
/** What a byte of the boxes becomes as JavaScript objects. */
const OBJECT_BYTES_PER_BYTE = 16;
const METHOD = { file: 0, itemData: 1 };
const HIDDEN = 1;

export interface Item {
  id: number;
  type: string;
  /** For the type "mime". */
  contentType?: string;
  isHidden: boolean;
  /** In the order in which they apply. */
  properties: Box[];
  /** Those of `properties` that a reader must understand. */
  essentialProperties: Set<Box>;
  /** The items that it points to, by the kind of reference. */
  references: Map<string, number[]>;
  extents: { offset: number; length: number }[];
  /** What the extents lie in, if not the file. */
  store?: Uint8Array;
}

export interface Container {
  label: string;
  input: Input;
  items: Map<number, Item>;
  primary: Item;
  /** Of a sequence. */
  frames: number;
}

export function newItem(id: number, type: string): Item {
  return {
    id,
    type,
    isHidden: false,
    properties: [],
    essentialProperties: new Set(),
    references: new Map(),
    extents: [],
  };
}

function readInfos(box: Box, label: string): Map<number, Item> {
  const list = new BoxReader(box, label).full();
  list.number(list.version === 0 ? 2 : 4);
  const items = new Map<number, Item>();
  for (const entry of list.children().filter(({ type }) => type === "infe")) {
    const fields = new BoxReader(entry, label).full();
    if (fields.version < 2) continue;
    const [id] = [fields.number(fields.version === 2 ? 2 : 4), fields.number(2)];
    const item = { ...newItem(id, fields.fourLetters()), isHidden: (fields.flags & HIDDEN) !== 0 };
    fields.text();
    items.set(id, { ...item, contentType: fields.text() });
  }
  return items;
}

function readLocations(fields: BoxReader, items: Map<number, Item>, itemData: Uint8Array): void {
  const [offsetBytes, lengthBytes, baseBytes, indexBytes] = [...fields.bytes(2)].flatMap((byte) => [
    byte >> 4,
    byte & 15,
  ]);
  const idBytes = fields.version < 2 ? 2 : 4;
  for (let count = fields.number(idBytes); count > 0; count--) {
    const item = items.get(fields.number(idBytes));
    const method = fields.version > 0 ? fields.number(2) & 15 : METHOD.file;
    const [otherFile, base, extentCount] = [fields.number(2), fields.number(baseBytes), fields.number(2)];
    // Extents of no bytes cost the file nothing, so only one is believed.
    if (extentCount > (offsetBytes + lengthBytes > 0 ? MAX_EXTENTS : 1))
      throw corrupt(fields.label, `an item has ${extentCount} parts`);
    const extents = Array.from({ length: extentCount }, () => {
      fields.number(fields.version > 0 ? indexBytes : 0);
      return { offset: base + fields.number(offsetBytes), length: fields.number(lengthBytes) };
    });
    if (item && otherFile === 0 && method <= METHOD.itemData)
      Object.assign(item, { extents, store: method === METHOD.itemData ? itemData : undefined });
  }
}

function readProperties(box: Box, label: string, items: Map<number, Item>): void {
  const boxes = new BoxReader(box, label).children();
  const store = findBox(boxes, "ipco");
  const properties = store ? new BoxReader(store, label).children() : [];
  for (const map of boxes.filter(({ type }) => type === "ipma")) {
    const fields = new BoxReader(map, label).full();
    const indexBytes = fields.flags & 1 ? 2 : 1;
    for (let count = fields.number(4); count > 0; count--) {
      const item = items.get(fields.number(fields.version === 0 ? 2 : 4));
      const essentialBit = 2 ** (8 * indexBytes - 1);
      for (let associationCount = fields.number(1); associationCount > 0; associationCount--) {
        const association = fields.number(indexBytes);
        const property = properties[(association % essentialBit) - 1];
        if (property) item?.properties.push(property);
        if (property && association >= essentialBit) item?.essentialProperties.add(property);
      }
    }
  }
}

function readReferences(list: BoxReader, items: Map<number, Item>): void {
  const idBytes = list.version === 0 ? 2 : 4;
  for (const box of list.children()) {
    const fields = new BoxReader(box, list.label);
    const item = items.get(fields.number(idBytes));
    const targetIds = item?.references.getOrInsert(box.type, []);
    for (let count = fields.number(2); targetIds && count > 0; count--) targetIds.push(fields.number(idBytes));
  }
}

/** Nothing if it names no primary item. */
function readMeta(meta: Box, label: string): Pick<Container, "items" | "primary"> | undefined {
  const boxes = new BoxReader(meta, label).full().children();
  const [infos, locations, properties, references, primaryBox] = ["iinf", "iloc", "iprp", "iref", "pitm"].map((type) =>
    findBox(boxes, type),
  );
  if (!primaryBox) return undefined;
  if (!infos || !locations || !properties) throw corrupt(label, "its list of pictures is incomplete");
  const items = readInfos(infos, label);
  readLocations(new BoxReader(locations, label).full(), items, findBox(boxes, "idat")?.body ?? new Uint8Array(0));
  readProperties(properties, label, items);
  if (references) readReferences(new BoxReader(references, label).full(), items);
  const fields = new BoxReader(primaryBox, label).full();
  const primary = items.get(fields.number(fields.version === 0 ? 2 : 4));
  if (!primary) throw corrupt(label, "its main picture is missing");
  return { items, primary };
}

/** The boxes that describe the pictures. `input` can seek. */
async function readDescriptions(input: Input, label: string, account: Account): Promise<Box[]> {
  const boxes: Box[] = [];
  const end = input.length as number;
  for (let at = 0, count = 0; at + BOX_HEADER_BYTES <= end && count < MAX_TOP_BOXES; count++) {
    const head = await input.readAt(at, 2 * BOX_HEADER_BYTES);
    const [stated, type] = [dataView(head).getUint32(0), String.fromCharCode(...head.subarray(4, BOX_HEADER_BYTES))];
    const isLarge = stated === SIZE.large && head.length === 2 * BOX_HEADER_BYTES;
    const size = isLarge ? Number(dataView(head).getBigUint64(BOX_HEADER_BYTES)) : stated || end - at;
    const start = at + (isLarge ? 2 : 1) * BOX_HEADER_BYTES;
    at += size;
    if (at < start) break;
    if ((type !== "meta" && type !== "moov" && type !== "mini") || findBox(boxes, type)) continue;
    if (type === "mini") throw unsupported(label, "the minimised form of its container");
    if (at > end && boxes.length === 0) throw endsEarly(label);
    if (at > end) break;
    await account.claim((at - start) * (type === "meta" ? OBJECT_BYTES_PER_BYTE : 1));
    boxes.push({ type, body: await input.readAt(start, at - start) });
  }
  return boxes;
}

export async function readContainer(input: Input, label: string, account: Account): Promise<Container> {
  const boxes = await readDescriptions(input, label, account);
  const [meta, movie] = [findBox(boxes, "meta"), findBox(boxes, "moov")];
  const [still, sequence] = [meta && readMeta(meta, label), movie && firstSampleOf(movie, label)];
  const frames = sequence?.frames ?? 1;
  if (still) return { label, input, frames, ...still };
  if (!sequence) throw boxes.length > 0 ? corrupt(label, "it has no picture") : endsEarly(label);
  const primary = { ...newItem(1, sequence.type), properties: sequence.properties, extents: [sequence.extent] };
  return { label, input, frames, primary, items: new Map([[primary.id, primary]]) };
}

/** An extent of no length runs to the end. */
export function rangesOf({ extents, store }: Item, { input }: Container): Item["extents"] {
  const end = store?.length ?? (input.length as number);
  return extents.map(({ offset, length }) => ({ offset, length: length || Math.max(0, end - offset) }));
}

/** What `readItem` gives at most. */
export function lengthOf(item: Item, container: Container): number {
  const length = rangesOf(item, container).reduce((sum, range) => sum + range.length, 0);
  return Math.min(length, container.input.length as number);
}

/** Nothing if the file ends first. The caller counts the bytes. */
export async function readItem(item: Item, container: Container): Promise<Uint8Array | undefined> {
  const parts: Uint8Array[] = [];
  let room = lengthOf(item, container);
  for (const { offset, length } of rangesOf(item, container)) {
    room -= length;
    if (room < 0) return undefined;
    parts.push(item.store?.subarray(offset, offset + length) ?? (await container.input.readAt(offset, length)));
    if (parts.at(-1)?.length !== length) return undefined;
  }
  return parts.length === 1 ? parts[0] : concat(parts);
}
