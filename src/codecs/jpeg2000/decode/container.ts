// Reads the boxes of a JP2 or JPH file, up to the start of its codestream.

import { rommProfile } from "../../../color/code-points.ts";
import { dataView, hasText } from "../../../core/bytes.ts";
import { corrupt, endsEarly, unsupported } from "../../../errors.ts";
import type { Input } from "../../../io/input.ts";
import { densityFromMeters } from "../../../metadata/density.ts";
import type { Density, Metadata } from "../../../types.ts";
import { LABEL, MAX_DEPTH, MAX_HEADER_PARTS, requireAtMost } from "../limits.ts";
import { COLOR_METHOD, COLOR_SPACE, METADATA_UUID, SIGNATURE } from "../stream/boxes.ts";
import { FieldReader } from "../stream/fields.ts";

export interface PaletteColumn {
  depth: number;
  /** Without sign: signed entries are moved up by half their range. */
  entries: number[];
}

export interface Container {
  /** An enumerated colour space, if the first colour box that we can use has one. */
  colorSpace?: number;
  /** For CIELab, the range and the offset of each component, unless they are the default ones. */
  labParameters?: number[];
  palette?: PaletteColumn[];
  /** For each channel, its component, and its palette column if it has one. */
  mapping?: { component: number; column?: number }[];
  definitions?: { channel: number; type: number; association: number }[];
  metadata: Metadata;
}

const BOX_HEADER_BYTES = 8;
const MAX_PALETTE_ENTRIES = 1024;
const LAB_PARAMETERS = 6;
const RESOLUTION_BYTES = 10;
const WANTED = ["colr", "pclr", "cmap", "cdef", "resc", "resd", "uuid", "xml "];
const UUID_BYTES = 16;
const EXIF_PREFIX = "Exif\0\0";

const textOf = (bytes: Uint8Array): string => String.fromCharCode(...bytes);

function readPalette(box: FieldReader): PaletteColumn[] {
  const count = box.take(2);
  const formats = [...box.slice(box.take(1))];
  if (count < 1 || count > MAX_PALETTE_ENTRIES) throw corrupt(LABEL, `its palette has ${count} entries`);
  const columns = formats.map((format): PaletteColumn => ({ depth: (format & 0x7f) + 1, entries: [] }));
  if (columns.some(({ depth }) => depth > MAX_DEPTH))
    throw unsupported(LABEL, `a palette of more than ${MAX_DEPTH} bits`);
  for (let entry = 0; entry < count; entry++) {
    columns.forEach(({ depth, entries }, column) => {
      const offset = formats[column] & 0x80 ? 2 ** (depth - 1) : 0;
      entries.push((box.take(Math.ceil(depth / 8)) + offset) % 2 ** depth);
    });
  }
  return columns;
}

function readRecords<Item>(box: FieldReader, read: () => Item): Item[] {
  const records: Item[] = [];
  while (box.left > 0) requireAtMost(records.push(read()), MAX_HEADER_PARTS, "channels");
  return records;
}

/** Two ratios and then two powers of ten give the samples a metre, down and across. */
function readDensity(box: FieldReader): Density | undefined {
  if (box.left < RESOLUTION_BYTES) return undefined;
  const ratios = [box.take(2) / box.take(2), box.take(2) / box.take(2)];
  const [y, x] = ratios.map((ratio) => ratio * 10 ** ((box.take(1) << 24) >> 24));
  return densityFromMeters(x, y);
}

function readHeaderBox(type: string, box: FieldReader, container: Container): void {
  if (type === "colr" && container.colorSpace === undefined && !container.metadata.icc) {
    const [method] = box.slice(3);
    if (method === COLOR_METHOD.enumerated) container.colorSpace = box.take(4);
    else if (method === COLOR_METHOD.restrictedProfile || method === COLOR_METHOD.anyProfile)
      container.metadata.icc = box.slice().slice();
    if (container.colorSpace === COLOR_SPACE.romm) container.metadata.icc = rommProfile();
    if (container.colorSpace === COLOR_SPACE.lab && box.left >= 4 * LAB_PARAMETERS)
      container.labParameters = Array.from({ length: LAB_PARAMETERS }, () => box.take(4));
  } else if (type === "resd" || (type === "resc" && !container.metadata.density)) {
    container.metadata.density = readDensity(box) ?? container.metadata.density;
  } else if (type === "xml ") {
    container.metadata.xml ??= [];
    container.metadata.xml.push(box.slice().slice());
  } else if (type === "pclr") {
    container.palette ??= readPalette(box);
  } else if (type === "cmap") {
    container.mapping ??= readRecords(box, () => {
      const [component, indexed, column] = [box.take(2), box.take(1), box.take(1)];
      return indexed ? { component, column } : { component };
    });
  } else if (type === "cdef") {
    box.take(2); // Their number, which the box's length says too.
    container.definitions ??= readRecords(box, () => ({
      channel: box.take(2),
      type: box.take(2),
      association: box.take(2),
    }));
  }
}

function readUuidBox(content: Uint8Array, metadata: Metadata): void {
  const prefix = hasText(content, EXIF_PREFIX, UUID_BYTES) ? EXIF_PREFIX.length : 0;
  if (hasText(content, METADATA_UUID.exif)) metadata.exif ??= content.slice(UUID_BYTES + prefix);
  else if (hasText(content, METADATA_UUID.xmp)) metadata.xmp ??= content.slice(UUID_BYTES);
  else if (hasText(content, METADATA_UUID.iptc)) metadata.iptc ??= content.slice(UUID_BYTES);
}

function readBox(type: string, content: Uint8Array, container: Container): void {
  if (type === "uuid") readUuidBox(content, container.metadata);
  else readHeaderBox(type, new FieldReader(content, `${type} box`), container);
}

export async function readExactly(input: Input, count: number): Promise<Uint8Array> {
  const bytes = await input.read(count);
  if (bytes.length < count) throw endsEarly(LABEL);
  return bytes;
}

/** Metadata may follow the codestream. So may anything else, so what makes no sense just ends the search. */
async function readTrailer(input: Input, start: number, container: Container): Promise<void> {
  const back = input.position;
  for (let at = start, count = 0; count < MAX_HEADER_PARTS; count++) {
    const head = await input.readAt(at, BOX_HEADER_BYTES);
    const length = head.length < BOX_HEADER_BYTES ? 0 : dataView(head).getUint32(0);
    if (length < BOX_HEADER_BYTES || at + length > (input.length as number)) break;
    const type = textOf(head.subarray(4));
    if (type === "uuid" || type === "xml ") {
      input.seek(at + BOX_HEADER_BYTES);
      readBox(type, await input.copy(length - BOX_HEADER_BYTES), container);
    }
    at += length;
  }
  input.seek(back);
}

/** Returns undefined for a bare codestream. */
export async function readContainer(input: Input): Promise<Container | undefined> {
  if ((await input.peek(1))[0] === 0xff) return undefined;
  if (!hasText(await readExactly(input, SIGNATURE.length), SIGNATURE))
    throw corrupt(LABEL, "its signature box is wrong");
  const container: Container = { metadata: {} };
  for (let count = 1; ; count++) {
    requireAtMost(count, MAX_HEADER_PARTS, "boxes");
    const head = new FieldReader(await readExactly(input, BOX_HEADER_BYTES), "box");
    const [length, type] = [head.take(4), textOf(head.slice())];
    const size =
      length === 1 ? new FieldReader(await readExactly(input, 8), "box").take(8) - 16 : length - BOX_HEADER_BYTES;
    if (type === "jp2c") {
      if (input.canSeek && size > 0) await readTrailer(input, input.position + size, container);
      return container;
    }
    if (type === "ftbl") throw unsupported(LABEL, "a codestream in fragments (Part 2)");
    if (size < 0) throw corrupt(LABEL, length === 0 ? "it has no codestream" : `a box has the length ${length}`);
    // The boxes inside the header and resolution boxes are read as if they followed them.
    if (type === "jp2h" || type === "res ") continue;
    if (!WANTED.includes(type)) {
      if (!(await input.skip(size))) throw endsEarly(LABEL);
      continue;
    }
    const content = await input.copy(size);
    if (content.length < size) throw endsEarly(LABEL);
    readBox(type, content, container);
  }
}
