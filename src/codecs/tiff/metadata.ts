// A page's metadata. Its descriptive tags, and the camera's, become an EXIF block, which is itself a small TIFF.
import { concat, dataView } from "../../core/bytes.ts";
import { ignoreDamage } from "../../errors.ts";
import { iptcFromResources, iptcNotice } from "../../metadata/iptc.ts";
import { wantsMetadata } from "../../metadata/policy.ts";
import type { Density, Metadata } from "../../types.ts";
import { Directory, TAG } from "./directory.ts";

/** Description, make, model, orientation, software, date, artist and copyright. */
const DESCRIPTIVE_TAGS = [270, 271, 272, 274, 305, 306, 315, 33432];
/** The maker's note and the interoperability directory point into the file that they came from. */
const UNMOVABLE_TAGS = [37500, 40965];
const MAX_VALUES = 16384;
const LAST_CLASSIC_TYPE = 12;
const LONG = 4;
const [HEADER_BYTES, ENTRY_BYTES, FIELD_BYTES] = [8, 12, 4];
const UNITS_PER_INCH: Record<number, number> = { 2: 1, 3: 2.54 };

interface Field {
  tag: number;
  type: number;
  count: number;
  /** The stored values, or the fields of a directory that this one points to. */
  value: Uint8Array | Field[];
}

async function fieldsOf(directory: Directory | undefined, isKept: (tag: number) => boolean): Promise<Field[]> {
  const fields: Field[] = [];
  for (const [tag, { type, count }] of directory?.entries ?? []) {
    const value = isKept(tag) && type <= LAST_CLASSIC_TYPE && count <= MAX_VALUES && (await directory?.bytes(tag));
    if (value) fields.push({ tag, type, count, value });
  }
  return fields;
}

/** A directory that starts at `offset`, and after it all that it points to. */
function packDirectory(fields: Field[], offset: number, isLittle: boolean): Uint8Array {
  const table = new Uint8Array(2 + fields.length * ENTRY_BYTES + FIELD_BYTES);
  const [data, parts] = [dataView(table), [table] as Uint8Array[]];
  let end = offset + table.length;
  data.setUint16(0, fields.length, isLittle);
  for (const [index, { tag, type, count, value }] of fields.toSorted((a, b) => a.tag - b.tag).entries()) {
    const at = 2 + index * ENTRY_BYTES;
    data.setUint16(at, tag, isLittle);
    data.setUint16(at + 2, type, isLittle);
    data.setUint32(at + 4, count, isLittle);
    const bytes = Array.isArray(value) ? packDirectory(value, end, isLittle) : value;
    if (bytes.length <= FIELD_BYTES) table.set(bytes, at + 8);
    else {
      data.setUint32(at + 8, end, isLittle);
      parts.push(bytes, new Uint8Array(bytes.length % 2));
      end += bytes.length + (bytes.length % 2);
    }
  }
  return concat(parts);
}

async function readExif(directory: Directory): Promise<Uint8Array | undefined> {
  const { file } = directory;
  const fields = await fieldsOf(directory, (tag) => DESCRIPTIVE_TAGS.includes(tag));
  for (const tag of [TAG.exif, TAG.gps].filter((one) => directory.has(one))) {
    // A damaged directory of metadata must not cost the picture.
    const child = await Directory.read(file, await directory.number(tag)).catch(ignoreDamage);
    const value = await fieldsOf(child, (one) => !UNMOVABLE_TAGS.includes(one));
    if (value.length > 0) fields.push({ tag, type: LONG, count: 1, value });
  }
  if (fields.length === 0) return undefined;
  const header = file.isLittle
    ? [0x49, 0x49, 42, 0, HEADER_BYTES, 0, 0, 0]
    : [0x4d, 0x4d, 0, 42, 0, 0, 0, HEADER_BYTES];
  return concat([Uint8Array.from(header), packDirectory(fields, HEADER_BYTES, file.isLittle)]);
}

async function readDensity(directory: Directory): Promise<Density | undefined> {
  const unit = UNITS_PER_INCH[await directory.number(TAG.resolutionUnit, 2)];
  const [x, y] = [(await directory.number(TAG.xResolution)) * unit, (await directory.number(TAG.yResolution)) * unit];
  return Math.min(x, y) > 1 && Number.isFinite(x + y) ? { x, y } : undefined;
}

/** Some writers have all of it only among Photoshop's resources, which are long, and so are read only if it is to be kept. */
async function readIptc(directory: Directory): Promise<Uint8Array | undefined> {
  const own = await directory.bytes(TAG.iptc);
  if (iptcNotice(own) || !wantsMetadata(directory.file.job.options)) return own;
  const resources = await directory.bytes(TAG.photoshop);
  return (resources && iptcFromResources(resources)) ?? own;
}

export async function readMetadata(directory: Directory): Promise<Metadata> {
  const icc = await directory.bytes(TAG.icc);
  if (directory.has(TAG.icc) && !icc)
    directory.file.job.warn("color-profile-ignored", "This TIFF's colour profile is damaged, so it was ignored.", {
      source: "icc",
    });
  return {
    icc,
    exif: await readExif(directory),
    xmp: await directory.bytes(TAG.xmp),
    iptc: await readIptc(directory),
    density: await readDensity(directory).catch(ignoreDamage),
  };
}
