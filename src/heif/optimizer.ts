// Strips an AVIF or a HEIC by allow-list. The file is written anew from its images, so no other byte of the source is in it.
import { concat, latin1 } from "../core/bytes.ts";
import type { Optimizer, StripOptions } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { corrupt, unsupported } from "../errors.ts";
import { Input } from "../io/input.ts";
import { exifNotice, withTags } from "../metadata/exif.ts";
import { extractHeadroomExif } from "../metadata/strip/maker-note.ts";
import { type ByteRange, mergeRanges } from "../metadata/strip/ranges.ts";
import { warnOfRemovedData } from "../metadata/strip/removed-data.ts";
import { extractRenderingXmp } from "../metadata/strip/rendering-xmp.ts";
import { BOX_HEADER_BYTES, type Box, BoxReader, findBox, packBox, splitFile, u32 } from "./boxes.ts";
import { packMeta } from "./build.ts";
import { type Container, type Item, lengthOf, rangesOf, readContainer, readItem } from "./items.ts";
import { XMP_TYPE } from "./metadata.ts";
import { isAlpha } from "./picture.ts";
import { stripMovie } from "./strip-movie.ts";

const LABEL = "HEIF";
/** Coded images whose bitstreams hold no EXIF or XMP, and images derived from them, such as a gain map's "tmap". */
const IMAGE_TYPES = "av01 hvc1 lhv1 avc1 vvc1 unci mski grid iden iovl tmap sato".split(" ");
/** Those that affect decoding or display, beside any that is marked essential. */
const PROPERTY_TYPES =
  "av1C hvcC lhvC avcC vvcC uncC cmpd mskC ispe pixi colr pasp clap irot imir iscl auxC rloc a1op a1lx lsel oinf tols clli mdcv cclv amve reve ndwt cmin cmex".split(
    " ",
  );
/** Descriptions, times and vendors' data, which go even if they are marked essential. */
const DESCRIPTIVE_PROPERTY_TYPES = ["udes", "altt", "crtt", "mdft", "uuid"];
/** Alternatives, stereo pairs, pyramids and bursts. Their boxes hold only numbers. */
const GROUP_TYPES = ["altr", "ster", "pymd", "brst", "eqiv"];
const AV1_HIGH_BIT_DEPTH = 0x40;
const STRUCTURE_TYPES = ["ftyp", "meta", "mdat", "free", "skip"];

const isImage = ({ type }: Item): boolean => IMAGE_TYPES.includes(type);
const isXmp = ({ type, contentType }: Item): boolean => type === "mime" && contentType === XMP_TYPE;
const openContainer = (file: Uint8Array, job: Job): Promise<Container> =>
  readContainer(new Input(file, job), LABEL, job.account);

/** The items to keep, each with its new content if that is not the source's. */
async function selectItems(
  container: Container,
  options: StripOptions,
  job: Job,
): Promise<Map<Item, Uint8Array | undefined>> {
  const { items, primary } = container;
  const selection = new Map<Item, Uint8Array | undefined>();
  const readContent = async (item: Item): Promise<Uint8Array | undefined> => {
    await job.account.claim(2 * lengthOf(item, container));
    return readItem(item, container);
  };
  for (const item of items.values()) {
    if (isImage(item) && item.type !== "iden" && item.extents.length === 0)
      throw unsupported(LABEL, "image data outside the file or inside another item");
    if (isImage(item)) selection.set(item, undefined);
    const content = isXmp(item) || item.type === "jpeg" ? await readContent(item) : undefined;
    const stripped = content && (isXmp(item) ? extractRenderingXmp(content) : await options.stripEmbedded(content));
    if (stripped) selection.set(item, stripped);
  }
  // The item's own properties orient it, so its EXIF needs no orientation. Four bytes give the offset of the TIFF header.
  const exif = withTags(extractHeadroomExif(options.sourceExif), { notice: exifNotice(options.exif) });
  const replaced = [...items.values()].find((item) => (item.type === "Exif" || isXmp(item)) && !selection.has(item));
  if (exif && replaced) {
    const exifItem = { ...replaced, type: "Exif", references: new Map([["cdsc", [primary.id]]]) };
    selection.set(exifItem, concat([u32(0), exif]));
  }
  return selection;
}

/** `item` without descriptive properties, and without references to items other than `retainedIds`. */
function stripItem(item: Item, retainedIds: Set<number>): Item {
  const isRetained = (box: Box): boolean =>
    PROPERTY_TYPES.includes(box.type) ||
    (item.essentialProperties.has(box) && !DESCRIPTIVE_PROPERTY_TYPES.includes(box.type));
  const references = [...item.references].map(
    ([type, ids]) => [type, ids.filter((id) => retainedIds.has(id))] as const,
  );
  return {
    ...item,
    properties: item.properties.filter(isRetained),
    references: new Map(references.filter(([, ids]) => ids.length > 0)),
  };
}

/** Copies the union of `ranges` out of `source`, and changes their offsets to those in the copy, which starts at `start`. */
function relocateRanges(source: Uint8Array, ranges: ByteRange[], start: number): { parts: Uint8Array[]; end: number } {
  let end = start;
  const parts = mergeRanges(ranges).map(({ offset, length, members }) => {
    for (const member of members) member.offset += end - offset;
    end += length;
    return source.subarray(offset, offset + length);
  });
  if (end >= 2 ** 32) throw corrupt(LABEL, `its images claim ${end} bytes`);
  return { parts, end };
}

function packGroups(meta: Box): Uint8Array[] {
  const list = findBox(new BoxReader(meta, LABEL).full().children(), "grpl");
  const groups = list ? new BoxReader(list, LABEL).children().filter(({ type }) => GROUP_TYPES.includes(type)) : [];
  return groups.length > 0 ? [packBox("grpl", concat(groups.map(({ type, body }) => packBox(type, body))))] : [];
}

async function strip(file: Uint8Array, options: StripOptions, job: Job): Promise<Uint8Array> {
  const container = await openContainer(file, job);
  const allBoxes = splitFile(file);
  // Some phones append the clip of a motion photo as a whole MP4 file.
  const clipIndex = allBoxes.findIndex(({ type }, index) => index > 0 && type === "ftyp");
  const boxes = clipIndex < 0 ? allBoxes : allBoxes.slice(0, clipIndex);
  const structureByteCount = boxes.reduce(
    (sum, { type, bytes }) => sum + (type === "moov" || STRUCTURE_TYPES.includes(type) ? bytes.length : 0),
    0,
  );
  warnOfRemovedData(file.length - structureByteCount, LABEL, job);

  const [meta, movieBox] = [findBox(boxes, "meta"), findBox(boxes, "moov")];
  const hasItems = meta !== undefined && findBox(new BoxReader(meta, LABEL).full().children(), "pitm") !== undefined;
  const movie = movieBox && stripMovie(movieBox);
  const selection = hasItems ? await selectItems(container, options, job) : new Map<Item, undefined>();
  const retainedIds = new Set([...selection.keys()].map(({ id }) => id));
  const [items, copiedItems, newContents]: [Item[], Item[], Map<ByteRange, Uint8Array>] = [[], [], new Map()];
  for (const [source, content] of selection) {
    const extents = content ? [{ offset: 0, length: content.length }] : rangesOf(source, container);
    const item = { ...stripItem(source, retainedIds), extents, store: content ? undefined : source.store };
    items.push(item);
    if (content) newContents.set(extents[0], content);
    else copiedItems.push(item);
  }
  const listExtents = (isInStore: boolean): ByteRange[] =>
    copiedItems.flatMap(({ store, extents }) => (Boolean(store) === isInStore ? extents : []));
  const store = copiedItems.find((item) => item.store)?.store;
  const itemData = store ? [packBox("idat", concat(relocateRanges(store, listExtents(true), 0).parts))] : [];
  const packHeader = (): Uint8Array =>
    concat([
      boxes[0].bytes,
      ...(hasItems ? [packMeta(items, container.primary.id, [...packGroups(meta), ...itemData])] : []),
      ...(movie ? [movie.pack()] : []),
    ]);

  const dataBoxOffset = packHeader().length;
  let offset = dataBoxOffset + BOX_HEADER_BYTES;
  for (const extent of newContents.keys()) {
    extent.offset = offset;
    offset += extent.length;
  }
  // The ranges stay in order, so those that a truncated source lacks are the last here too.
  const { parts, end } = relocateRanges(file, [...listExtents(false), ...(movie?.chunks ?? [])], offset);
  return concat([packHeader(), u32(end - dataBoxOffset), latin1("mdat"), ...newContents.values(), ...parts]);
}

/** The writer has 8 bits, square pixels and no HDR light levels. It applies or converts the other properties. */
function isWrittenProperty({ type, body }: Box): boolean {
  if (type === "av1C") return (body[2] & AV1_HIGH_BIT_DEPTH) === 0;
  if (type === "pasp") return body.subarray(0, 4).toHex() === body.subarray(4).toHex();
  return ["ispe", "pixi", "colr", "clap", "irot", "imir", "auxC", "a1op", "a1lx", "lsel"].includes(type);
}

/** The writer stores one image, its alpha, its profile, EXIF and XMP, so `source` must have no more than those and thumbnails. */
async function restore(output: Uint8Array, source: Uint8Array, _: boolean, job: Job): Promise<Uint8Array | undefined> {
  const { items, primary } = await openContainer(source, job);
  const roots = [...items.values()].filter((item) => item === primary || isAlpha(item) || item.references.has("thmb"));
  const writtenIds = new Set(roots.flatMap(({ id, references }) => [id, ...(references.get("dimg") ?? [])]));
  const isWritten = (item: Item): boolean =>
    (writtenIds.has(item.id) || item.type === "Exif" || isXmp(item)) && item.properties.every(isWrittenProperty);
  const hasOnlyStructure = splitFile(source).every(({ type }) => STRUCTURE_TYPES.includes(type));
  return hasOnlyStructure && [...items.values()].every(isWritten) ? output : undefined;
}

async function isCutOff(file: Uint8Array, job: Job): Promise<boolean> {
  const { items } = await openContainer(file, job);
  return [...items.values()].some(
    ({ extents, store }) => !store && extents.some(({ offset, length }) => offset + length > file.length),
  );
}

export const optimizer: Optimizer = { strip, restore, isCutOff };
