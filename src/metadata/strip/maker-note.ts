// What stripping and rewriting must know about EXIF maker notes.
import { concat, dataView, hasText, latin1 } from "../../core/bytes.ts";
import { Tiff, TYPE } from "../tiff.ts";

const TAG = { exifDirectory: 0x8769, makerNote: 0x927c };
const TYPE_UNDEFINED = 7;
const TYPE_SIGNED_RATIONAL = 10;
/** A big-endian directory follows, with offsets from the start of the note. */
const APPLE_HEADER = "Apple iOS\0\0\x01MM";
/** HDRHeadroom and HDRGain, from which viewers compute the strength of an Apple gain map. */
const APPLE_HEADROOM_TAGS = [0x21, 0x30];
const ENTRY_BYTES = 12;
const RATIONAL_BYTES = 8;

export function findMakerNote(exif: Uint8Array | undefined): Uint8Array | undefined {
  const tiff = Tiff.over(exif);
  return tiff?.find(tiff.number(tiff.firstDirectory, TAG.exifDirectory), TAG.makerNote)?.bytes;
}

/** A big-endian directory with no successor. Each entry is a tag, a type, a count and an offset. */
function packDirectory(entries: number[][]): Uint8Array {
  const bytes = new Uint8Array(2 + entries.length * ENTRY_BYTES + 4);
  const view = dataView(bytes);
  view.setUint16(0, entries.length);
  for (const [index, [tag, type, count, offset]] of entries.entries()) {
    const start = 2 + index * ENTRY_BYTES;
    view.setUint16(start, tag);
    view.setUint16(start + 2, type);
    view.setUint32(start + 4, count);
    view.setUint32(start + 8, offset);
  }
  return bytes;
}

/** EXIF with nothing but the headroom tags of the Apple maker note in `exif`, or `undefined` if it has none. */
export function extractHeadroomExif(exif: Uint8Array | undefined): Uint8Array | undefined {
  const note = findMakerNote(exif);
  if (!note || !hasText(note, APPLE_HEADER)) return undefined;
  // With a byte-order mark at its start, the note reads as a TIFF structure.
  const tiff = Tiff.over(concat([latin1("MM"), note.subarray(2)])) as Tiff;
  const entries = tiff
    .entries(APPLE_HEADER.length)
    .filter(({ tag, type }) => APPLE_HEADROOM_TAGS.includes(tag) && type === TYPE_SIGNED_RATIONAL)
    .filter(({ bytes }) => bytes.length === RATIONAL_BYTES);
  if (entries.length === 0) return undefined;

  const getDirectoryBytes = (entryCount: number): number => 6 + entryCount * ENTRY_BYTES;
  const valuesOffset = APPLE_HEADER.length + getDirectoryBytes(entries.length);
  const reducedNote = concat([
    latin1(APPLE_HEADER),
    packDirectory(entries.map(({ tag, type }, index) => [tag, type, 1, valuesOffset + index * RATIONAL_BYTES])),
    ...entries.map(({ bytes }) => bytes),
  ]);
  const header = latin1("MM\0*\0\0\0\x08");
  return concat([
    header,
    packDirectory([[TAG.exifDirectory, TYPE.long, 1, header.length + getDirectoryBytes(1)]]),
    packDirectory([[TAG.makerNote, TYPE_UNDEFINED, reducedNote.length, header.length + 2 * getDirectoryBytes(1)]]),
    reducedNote,
  ]);
}
