// Strips a TIFF by allow-list. Its parts are addressed by offset, so those that stay keep their offsets, and all other
// bytes become zero. That includes the old directories that editors leave behind.
import { dataView } from "../../core/bytes.ts";
import type { Optimizer, StripOptions } from "../../core/codec.ts";
import type { Job } from "../../core/job.ts";
import { unsupported } from "../../errors.ts";
import { Input } from "../../io/input.ts";
import { type ByteRange, mergeRanges } from "../../metadata/strip/ranges.ts";
import { readContents, readDirectory } from "./contents.ts";
import { Directory, LABEL, openTiff, segmentTags, TAG } from "./directory.ts";

const COPYRIGHT_TAG = 33432;
/** The tags of TIFF 6.0, its technical notes, GDAL and LERC that describe the samples, their layout and their colours. */
const IMAGE_TAGS = [
  ...[
    254, 255, 256, 257, 258, 259, 262, 263, 266, 273, 274, 277, 278, 279, 280, 281, 282, 283, 284, 290, 291, 292, 293,
  ],
  ...[296, 297, 301, 317, 318, 319, 320, 321, 322, 323, 324, 325, 330, 332, 334, 336, 338, 339, 340, 341, 342, 347],
  ...[529, 530, 531, 532, 32995, 32996, 32997, 32998, TAG.icc, 42113, 50674],
];
const COMPRESSION = { none: 1, oldJpeg: 6, jpeg: 7 };
const JPEG_MARKER = { end: 0xffd9, scan: 0xffda, jfif: 0xffe0, adobe: 0xffee, comment: 0xfffe };
const RANGE_OBJECT_BYTES = 128;

/** Zeroes the comments and the application segments, except JFIF's and Adobe's, before the first scan of `jpeg`. */
function eraseJpegMetadata(jpeg: Uint8Array): void {
  const view = dataView(jpeg);
  for (let offset = 2; offset + 4 <= jpeg.length;) {
    const [marker, end] = [view.getUint16(offset), offset + 2 + view.getUint16(offset + 2)];
    if (marker < 0xff00 || marker === JPEG_MARKER.scan || marker === JPEG_MARKER.end) return;
    if (marker > JPEG_MARKER.jfif && marker <= JPEG_MARKER.comment && marker !== JPEG_MARKER.adobe)
      jpeg.fill(0, offset + 4, end);
    offset = end;
  }
}

/** The ranges of the strips or tiles. */
async function listSegments(directory: Directory, fileByteCount: number): Promise<ByteRange[]> {
  const tags = segmentTags(directory);
  const offsets = await directory.numbers(tags.offsets, fileByteCount);
  await directory.file.job.account.claim(RANGE_OBJECT_BYTES * offsets.length);
  const lengths = await directory.numbers(tags.lengths, offsets.length);
  const [width, height, sampleCount, bitDepth, compression] = await Promise.all(
    [TAG.width, TAG.height, TAG.samplesPerPixel, TAG.bitsPerSample, TAG.compression].map((tag) =>
      directory.number(tag, 1),
    ),
  );
  // Readers ignore the byte counts of a single strip that lacks them, or that has too few for its uncompressed samples.
  const rawByteCount = Math.ceil((width * sampleCount * bitDepth) / 8) * height;
  const isRawStrip = compression === COMPRESSION.none && offsets.length === 1 && !directory.has(TAG.ycbcrSubsampling);
  const defaultLength = compression === COMPRESSION.none ? rawByteCount : fileByteCount;
  return offsets.map((offset, index) => ({
    offset,
    length: isRawStrip ? Math.max(rawByteCount, lengths[0] ?? 0) : (lengths[index] ?? defaultLength),
  }));
}

async function strip(source: Uint8Array, { keepsCopyright }: StripOptions, job: Job): Promise<Uint8Array> {
  const file = await openTiff(new Input(source, job), job);
  const ranges: ByteRange[] = [{ offset: 0, length: file.isBig ? 16 : 8 }];
  const jpegRanges: ByteRange[] = [];
  const tables = new Map<number, Uint8Array>();
  const pendingOffsets = new Set([file.firstDirectory]);
  for (const offset of pendingOffsets) {
    const directory = offset > 0 ? await Directory.read(file, offset) : undefined;
    if (!directory) continue;
    await job.account.claim(directory.heldBytes);
    const compression = await directory.number(TAG.compression);
    if (compression === COMPRESSION.oldJpeg) throw unsupported(LABEL, "the old form of JPEG compression");
    const tags = [...directory.entries.keys()].filter(
      (tag) => IMAGE_TAGS.includes(tag) || (keepsCopyright && tag === COPYRIGHT_TAG),
    );
    tables.set(offset, directory.serialize(tags));
    for (const tag of tags) {
      const range = directory.placeOf(tag);
      if (range) ranges.push(range);
      if (range && tag === TAG.jpegTables) jpegRanges.push(range);
    }
    for (const range of await listSegments(directory, source.length)) {
      ranges.push(range);
      if (compression === COMPRESSION.jpeg) jpegRanges.push(range);
    }
    for (const child of [directory.next, ...(await directory.numbers(TAG.subDirectories, source.length))])
      pendingOffsets.add(child);
    await job.pause();
  }

  const output = new Uint8Array(source.length);
  let end = 0;
  const copyToOutput = (bytes: Uint8Array, offset: number): void => {
    if (offset < output.length) output.set(bytes.subarray(0, output.length - offset), offset);
    end = Math.max(end, offset + bytes.length);
  };
  for (const { offset, length } of mergeRanges(ranges)) copyToOutput(source.subarray(offset, offset + length), offset);
  for (const [offset, table] of tables) copyToOutput(table, offset);
  for (const { offset, length } of jpegRanges) eraseJpegMetadata(output.subarray(offset, offset + length));
  return output.slice(0, end);
}

async function isCutOff(source: Uint8Array, job: Job): Promise<boolean> {
  const file = await openTiff(new Input(source, job), job);
  for (const { main } of await readContents(file)) {
    const directory = await readDirectory(file, main);
    const tags = segmentTags(directory);
    const offsets = await directory.list(tags.offsets, source.length);
    const lengths = await directory.list(tags.lengths, offsets.length);
    for (let index = 0; index < lengths.length; index++)
      if (offsets.at(index) + lengths.at(index) > source.length) return true;
  }
  return false;
}

export const optimizer: Optimizer = { strip, isCutOff };
