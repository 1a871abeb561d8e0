// The directories of a TIFF or BigTIFF, read by ranges. A value that lies outside its directory is read only when asked for.
import { dataView, hasText } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import { corrupt, endsEarly } from "../../errors.ts";
import type { Input } from "../../io/input.ts";

export const LABEL = "TIFF";
export const TAG = {
  subfileType: 254,
  width: 256,
  height: 257,
  bitsPerSample: 258,
  compression: 259,
  photometric: 262,
  fillOrder: 266,
  stripOffsets: 273,
  orientation: 274,
  samplesPerPixel: 277,
  rowsPerStrip: 278,
  stripByteCounts: 279,
  xResolution: 282,
  yResolution: 283,
  planarConfiguration: 284,
  t4Options: 292,
  resolutionUnit: 296,
  predictor: 317,
  colorMap: 320,
  tileWidth: 322,
  tileLength: 323,
  tileOffsets: 324,
  tileByteCounts: 325,
  subDirectories: 330,
  inkSet: 332,
  extraSamples: 338,
  sampleFormat: 339,
  jpegTables: 347,
  ycbcrCoefficients: 529,
  ycbcrSubsampling: 530,
  referenceBlackWhite: 532,
  xmp: 700,
  iptc: 33723,
  photoshop: 34377,
  exif: 34665,
  icc: 34675,
  gps: 34853,
  dngVersion: 50706,
};

const BIG_VERSION = 43;
const MAX_ENTRIES = 4096;
/** What stands for an entry in JavaScript. */
const ENTRY_OBJECT_BYTES = 128;

type ReadValue = (data: DataView, at: number, isLittle: boolean) => number;
const byte: ReadValue = (data, at) => data.getUint8(at);
const short: ReadValue = (data, at, isLittle) => data.getUint16(at, isLittle);
const long: ReadValue = (data, at, isLittle) => data.getUint32(at, isLittle);
const long8: ReadValue = (data, at, isLittle) => Number(data.getBigUint64(at, isLittle));
const ratio: ReadValue = (data, at, isLittle) => long(data, at, isLittle) / long(data, at + 4, isLittle);
const float: ReadValue = (data, at, isLittle) => data.getFloat32(at, isLittle);
const double: ReadValue = (data, at, isLittle) => data.getFloat64(at, isLittle);

/** By type, a value's bytes and how to read it. No tag that is read here is negative, so signed types count as unsigned. */
const TYPES: Record<number, [bytes: number, read: ReadValue]> = {
  1: [1, byte],
  2: [1, byte],
  3: [2, short],
  4: [4, long],
  5: [8, ratio],
  6: [1, byte],
  7: [1, byte],
  8: [2, short],
  9: [4, long],
  10: [8, ratio],
  11: [4, float],
  12: [8, double],
  13: [4, long],
  16: [8, long8],
  17: [8, long8],
  18: [8, long8],
};

export interface TiffFile {
  input: Input;
  job: Job;
  isLittle: boolean;
  isBig: boolean;
  firstDirectory: number;
}

export interface Entry {
  type: number;
  count: number;
  /** The values if they fit, or else their offset. */
  field: Uint8Array;
}

export async function openTiff(input: Input, job: Job): Promise<TiffFile> {
  const head = await input.readAt(0, 16);
  if (head.length < 16) throw endsEarly(LABEL);
  const isLittle = hasText(head, "II");
  const isBig = short(dataView(head), 2, isLittle) === BIG_VERSION;
  const firstDirectory = isBig ? long8(dataView(head), 8, isLittle) : long(dataView(head), 4, isLittle);
  return { input, job, isLittle, isBig, firstDirectory };
}

export class Directory {
  readonly entries = new Map<number, Entry>();
  /** The offset of the one that follows, or 0. */
  next = 0;

  private constructor(readonly file: TiffFile) {}

  /** Nothing if the file ends before it does. */
  static async read(file: TiffFile, offset: number): Promise<Directory | undefined> {
    const { input, isLittle, isBig } = file;
    const [countBytes, wordBytes, readCount, readWord] = isBig ? [8, 8, long8, long8] : [2, 4, short, long];
    const entryBytes = 4 + 2 * wordBytes;
    const head = await input.readAt(offset, countBytes);
    if (head.length < countBytes) return undefined;
    const count = readCount(dataView(head), 0, isLittle);
    if (count > MAX_ENTRIES) throw corrupt(LABEL, `a directory claims ${count} entries`);
    const bytes = await input.readAt(offset + countBytes, count * entryBytes + wordBytes);
    if (bytes.length < count * entryBytes) return undefined;

    const [directory, data] = [new Directory(file), dataView(bytes)];
    for (let at = 0; at < count * entryBytes; at += entryBytes) {
      const [tag, type] = [short(data, at, isLittle), short(data, at + 2, isLittle)];
      const entry = {
        type,
        count: readWord(data, at + 4, isLittle),
        field: bytes.slice(at + 4 + wordBytes, at + entryBytes),
      };
      if (TYPES[type] && entry.count > 0 && !directory.entries.has(tag)) directory.entries.set(tag, entry);
    }
    if (bytes.length === count * entryBytes + wordBytes) directory.next = readWord(data, count * entryBytes, isLittle);
    return directory;
  }

  /** What a directory that is kept holds. */
  get heldBytes(): number {
    return this.entries.size * ENTRY_OBJECT_BYTES;
  }

  has(tag: number): boolean {
    return this.entries.has(tag);
  }

  /** Where a tag's values lie, unless they fit in its entry. */
  placeOf(tag: number): { offset: number; length: number } | undefined {
    const { type, count, field } = this.entries.get(tag) as Entry;
    const length = count * TYPES[type][0];
    if (length <= field.length) return undefined;
    return { offset: (this.file.isBig ? long8 : long)(dataView(field), 0, this.file.isLittle), length };
  }

  /** This directory with only the entries of `tags`, as it is stored. */
  serialize(tags: number[]): Uint8Array {
    const { isLittle, isBig } = this.file;
    const [countBytes, wordBytes] = isBig ? [8, 8] : [2, 4];
    const entryBytes = 4 + 2 * wordBytes;
    const bytes = new Uint8Array(countBytes + tags.length * entryBytes + wordBytes);
    const data = dataView(bytes);
    const setWord = (offset: number, value: number): void =>
      isBig ? data.setBigUint64(offset, BigInt(value), isLittle) : data.setUint32(offset, value, isLittle);
    if (isBig) setWord(0, tags.length);
    else data.setUint16(0, tags.length, isLittle);
    for (const [index, tag] of tags.entries()) {
      const [{ type, count, field }, offset] = [this.entries.get(tag) as Entry, countBytes + index * entryBytes];
      data.setUint16(offset, tag, isLittle);
      data.setUint16(offset + 2, type, isLittle);
      setWord(offset + 4, count);
      bytes.set(field, offset + 4 + wordBytes);
    }
    setWord(bytes.length - wordBytes, this.next);
    return bytes;
  }

  /** The stored bytes of a tag's first `most` values, claimed. Nothing if it is absent, or passes the end of the file. */
  async bytes(tag: number, most = Number.POSITIVE_INFINITY): Promise<Uint8Array | undefined> {
    const { input, job } = this.file;
    const entry = this.entries.get(tag);
    if (!entry) return undefined;
    const length = Math.min(most, entry.count) * TYPES[entry.type][0];
    const offset = this.placeOf(tag)?.offset;
    if (offset === undefined) return entry.field.subarray(0, length);
    if (offset + length > (input.length as number)) return undefined;
    await job.account.claim(length);
    return (await input.readAt(offset, length)).slice();
  }

  /** A tag's first `most` values, which are converted as they are asked for. */
  async list(tag: number, most: number): Promise<{ length: number; at(index: number): number }> {
    const bytes = await this.bytes(tag, most);
    if (!bytes && this.has(tag)) throw endsEarly(LABEL);
    const [valueBytes, read] = TYPES[this.entries.get(tag)?.type ?? 1];
    const data = dataView(bytes ?? new Uint8Array(0));
    return { length: data.byteLength / valueBytes, at: (index) => read(data, index * valueBytes, this.file.isLittle) };
  }

  /** For short lists. Empty if the tag is absent. */
  async numbers(tag: number, most: number): Promise<number[]> {
    const list = await this.list(tag, most);
    return Array.from({ length: list.length }, (_, index) => list.at(index));
  }

  async number(tag: number, fallback = 0): Promise<number> {
    return (await this.numbers(tag, 1))[0] ?? fallback;
  }
}

/** Those that say where the strips or tiles lie. Some writers list tiles under the tags of strips. */
export const segmentTags = (directory: Directory): { offsets: number; lengths: number } =>
  directory.has(TAG.tileOffsets)
    ? { offsets: TAG.tileOffsets, lengths: TAG.tileByteCounts }
    : { offsets: TAG.stripOffsets, lengths: TAG.stripByteCounts };
