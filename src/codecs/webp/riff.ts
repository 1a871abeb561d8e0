// WebP's container: the chunks around the coded picture.
import { concat, dataView, latin1 } from "../../core/bytes.ts";
import { corrupt, endsEarly } from "../../errors.ts";
import type { Metadata } from "../../types.ts";

export const LABEL = "WebP";
export const FILE_HEADER_BYTES = 12;
export const CHUNK_HEADER_BYTES = 8;
/** An ANMF chunk's place, size, duration and flags, before its own chunks. */
export const FRAME_FIELD_BYTES = 16;
export const FRAME_FLAG = { replaces: 2, clears: 1 };
export const MAX_CHUNKS = 100000;
export const FLAG = { icc: 0x20, alpha: 0x10, exif: 0x08, xmp: 0x04, animation: 0x02 };
export const METADATA_CHUNKS = { icc: "ICCP", exif: "EXIF", xmp: "XMP " } as const;

export interface Chunk {
  type: string;
  body: Uint8Array;
  /** Whether the file ends inside it. */
  isCut?: boolean;
}

/** A still picture: its VP8 or VP8L chunk, after an ALPH one if it has that. */
export interface Still {
  chunks: Chunk[];
  width: number;
  height: number;
  hasAlpha: boolean;
  isLossless: boolean;
}

export const readUint24 = (bytes: Uint8Array, at: number): number =>
  bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16);

export function splitChunks(bytes: Uint8Array): Chunk[] {
  const chunks: Chunk[] = [];
  for (let at = 0; at + CHUNK_HEADER_BYTES <= bytes.length && chunks.length < MAX_CHUNKS;) {
    const length = dataView(bytes).getUint32(at + 4, true);
    const body = bytes.subarray(at + CHUNK_HEADER_BYTES, at + CHUNK_HEADER_BYTES + length);
    chunks.push({ type: String.fromCharCode(...bytes.subarray(at, at + 4)), body, isCut: body.length < length });
    at += CHUNK_HEADER_BYTES + length + (length % 2);
  }
  return chunks;
}

export function chunksOfFile(file: Uint8Array): Chunk[] {
  return splitChunks(file.subarray(FILE_HEADER_BYTES, CHUNK_HEADER_BYTES + dataView(file).getUint32(4, true)));
}

export const isCutOff = (file: Uint8Array): boolean =>
  file.length < CHUNK_HEADER_BYTES + dataView(file).getUint32(4, true);

export function metadataOf(chunks: Chunk[]): Metadata {
  const [icc, exif, xmp] = Object.values(METADATA_CHUNKS).map((name) => chunks.find(({ type }) => type === name)?.body);
  // Some writers keep JPEG's prefix.
  return { icc, exif: exif?.[0] === "E".charCodeAt(0) ? exif.subarray(6) : exif, xmp };
}

export function stillOf(chunks: Chunk[]): Still {
  const coded = chunks.find(({ type }) => type === "VP8 " || type === "VP8L");
  if (!coded || coded.body.length < (coded.type === "VP8L" ? 5 : 10)) throw endsEarly(LABEL);
  const data = dataView(coded.body);
  if (coded.type === "VP8L") {
    const fields = data.getUint32(1, true);
    const [width, height] = [(fields & 0x3fff) + 1, ((fields >> 14) & 0x3fff) + 1];
    return { chunks: [coded], width, height, hasAlpha: ((fields >> 28) & 1) === 1, isLossless: true };
  }
  const alpha = chunks.find(({ type }) => type === "ALPH");
  const [width, height] = [6, 8].map((at) => data.getUint16(at, true) & 0x3fff);
  if (width === 0 || height === 0) throw corrupt(LABEL, `its size is ${width} x ${height}`);
  return { chunks: alpha ? [alpha, coded] : [coded], width, height, hasAlpha: alpha !== undefined, isLossless: false };
}

function uint32(value: number): Uint8Array {
  return Uint8Array.of(value, value >> 8, value >> 16, value >> 24);
}

export const uint24s = (...values: number[]): Uint8Array => concat(values.map((value) => uint32(value).subarray(0, 3)));

export function packChunks(chunks: Chunk[]): Uint8Array {
  return concat(
    chunks.flatMap(({ type, body }) => [latin1(type), uint32(body.length), body, new Uint8Array(body.length % 2)]),
  );
}

/** The chunks that go before the pictures and after them. `flags` are those that the metadata does not give. */
export function surroundings(
  { width, height }: Pick<Still, "width" | "height">,
  flags: number,
  metadata: Metadata,
): [Chunk[], Chunk[]] {
  const optional = (name: keyof typeof METADATA_CHUNKS): Chunk[] =>
    metadata[name] ? [{ type: METADATA_CHUNKS[name], body: metadata[name] }] : [];
  const all = (["icc", "exif", "xmp"] as const).reduce((sum, name) => sum + (metadata[name] ? FLAG[name] : 0), flags);
  const features = { type: "VP8X", body: concat([uint32(all), uint24s(width - 1, height - 1)]) };
  return [
    [features, ...optional("icc")],
    [...optional("exif"), ...optional("xmp")],
  ];
}

/** What comes before chunks of `length` bytes in all. */
export const fileHeader = (length: number): Uint8Array => concat([latin1("RIFF"), uint32(4 + length), latin1("WEBP")]);

export function buildFile(still: Still, metadata: Metadata = {}): Uint8Array<ArrayBuffer> {
  const [before, after] = surroundings(still, still.hasAlpha ? FLAG.alpha : 0, metadata);
  const all = [...before, ...still.chunks, ...after];
  // A picture of one chunk needs no list of features.
  const chunks = packChunks(all.length === 2 ? still.chunks : all);
  return concat([fileHeader(chunks.length), chunks]);
}
