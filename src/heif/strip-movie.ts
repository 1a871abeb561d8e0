// Strips the `moov` box of an image sequence (ISO/IEC 14496-12, section 8) by allow-list.
import { concat } from "../core/bytes.ts";
import { corrupt, unsupported } from "../errors.ts";
import type { ByteRange } from "../metadata/strip/ranges.ts";
import { type Box, BoxReader, findBox, packBox, packFullBox, u32 } from "./boxes.ts";

const LABEL = "HEIF";
const CHILD_TYPES: Record<string, string[] | undefined> = {
  moov: ["mvhd", "trak"],
  trak: ["tkhd", "tref", "edts", "mdia"],
  edts: ["elst"],
  mdia: ["mdhd", "hdlr", "minf"],
  minf: ["vmhd", "smhd", "nmhd", "dinf", "stbl"],
  stbl: ["stsd", "stts", "ctts", "cslg", "stsc", "stsz", "stco", "co64", "stss", "sdtp", "sgpd", "sbgp"],
};
/** Timed metadata, which can be a GPS track, has other handlers. */
const MEDIA_HANDLERS = ["pict", "vide", "auxv", "soun"];
/** These start with the times of creation and modification. */
const DATED_TYPES = ["mvhd", "tkhd", "mdhd"];
const VISUAL_ENTRY_TYPES = ["av01", "hvc1", "hev1", "avc1", "vvc1"];
const COMPRESSOR_NAME = { start: 42, end: 74 };
const HANDLER = { type: 8, end: 12, reservedAndNameBytes: 13 };

const getChildren = (box: Box): Box[] => new BoxReader(box, LABEL).children();
const findNested = (box: Box | undefined, ...path: string[]): Box | undefined =>
  path.reduce((parent, type) => parent && findBox(getChildren(parent), type), box);

function isMediaTrack(track: Box): boolean {
  const handler = findNested(track, "mdia", "hdlr")?.body.subarray(HANDLER.type, HANDLER.end) ?? [];
  return MEDIA_HANDLERS.includes(String.fromCharCode(...handler));
}

/** The range of each chunk of the sample table `table`. */
function listChunks(table: Box): ByteRange[] {
  const boxes = getChildren(table);
  const offsetBox = findBox(boxes, "stco") ?? findBox(boxes, "co64");
  const [offsets, runs, sizes] = [offsetBox, findBox(boxes, "stsc"), findBox(boxes, "stsz")].map((box) => {
    if (!box) throw corrupt(LABEL, "a track lacks its stco, stsc or stsz box");
    return new BoxReader(box, LABEL).full();
  });
  const [chunkCount, , commonSize] = [offsets.number(4), runs.number(4), sizes.number(4), sizes.number(4)];
  const readFirstChunk = (): number => (runs.isAtEnd ? Infinity : runs.number(4));
  const chunks: ByteRange[] = [];
  for (let [nextRunStart, sampleCount] = [readFirstChunk(), 0]; chunks.length < chunkCount;) {
    while (chunks.length + 1 >= nextRunStart)
      [sampleCount, , nextRunStart] = [runs.number(4), runs.number(4), readFirstChunk()];
    let length = commonSize * sampleCount;
    for (let sample = 0; commonSize === 0 && sample < sampleCount; sample++) length += sizes.number(4);
    chunks.push({ offset: offsets.number(offsetBox?.type === "co64" ? 8 : 4), length });
  }
  return chunks;
}

/** The body of the `stsd` box, without the free text in its visual sample entries. */
function eraseCompressorNames({ type, body }: Box): Uint8Array {
  const copy = body.slice();
  for (const entry of getChildren({ type, body: copy.subarray(8) }))
    if (VISUAL_ENTRY_TYPES.includes(entry.type)) entry.body.fill(0, COMPRESSOR_NAME.start, COMPRESSOR_NAME.end);
  return copy;
}

export interface StrippedMovie {
  /** The caller moves these by changing their offsets. */
  chunks: ByteRange[];
  /** The box, with the current offsets of `chunks`. */
  pack(): Uint8Array;
}

export function stripMovie(movie: Box): StrippedMovie {
  if (findNested(movie, "mvex")) throw unsupported(LABEL, "movie fragments");
  const chunkLists: ByteRange[][] = [];
  const stripBox = (box: Box, parent: Box): (() => Uint8Array) => {
    const { type, body } = box;
    const childTypes = CHILD_TYPES[type];
    if (childTypes) {
      const children = getChildren(box).filter(
        (child) => childTypes.includes(child.type) && (child.type !== "trak" || isMediaTrack(child)),
      );
      const packers = children.map((child) => stripBox(child, box));
      return () => packBox(type, concat(packers.map((pack) => pack())));
    }
    if (type === "stco" || type === "co64") {
      const chunks = listChunks(parent);
      chunkLists.push(chunks);
      return () => packFullBox("stco", 0, 0, u32(chunks.length), concat(chunks.map(({ offset }) => u32(offset))));
    }
    if (type === "hdlr")
      return () => packBox(type, body.subarray(0, HANDLER.end), new Uint8Array(HANDLER.reservedAndNameBytes));
    if (type === "stsd") return () => packBox(type, eraseCompressorNames(box));
    // One data reference, whose flag says that the samples are in this file.
    if (type === "dinf") return () => packBox(type, packFullBox("dref", 0, 0, u32(1), packFullBox("url ", 0, 1)));
    return () => packBox(type, DATED_TYPES.includes(type) ? body.slice().fill(0, 4, body[0] === 1 ? 20 : 12) : body);
  };
  const pack = stripBox(movie, movie);
  return { chunks: chunkLists.flat(), pack };
}
