// Strips a WebP's chunks by allow-list, and carries them over to a file that was written again.
import { concat, dataView } from "../../core/bytes.ts";
import type { Optimizer, StripOptions } from "../../core/codec.ts";
import {
  CHUNK_HEADER_BYTES,
  type Chunk,
  chunksOfFile,
  FLAG,
  FRAME_FIELD_BYTES,
  fileHeader,
  isCutOff,
  METADATA_CHUNKS,
  packChunks,
  splitChunks,
  stillOf,
  surroundings,
} from "./riff.ts";

const BITSTREAM_TYPES = ["ALPH", "VP8 ", "VP8L"];
const IMAGE_TYPES = [METADATA_CHUNKS.icc, "ANIM", "ANMF", ...BITSTREAM_TYPES];
const FEATURES_TYPE = "VP8X";
const FEATURES_BYTES = 10;

/** A file of `chunks`, with `features` as its VP8X chunk if it needs one. A truncated last chunk keeps its declared length. */
function assembleFile(features: Uint8Array | undefined, chunks: Chunk[]): Uint8Array {
  const header =
    features && chunks.length > 1 ? [{ type: FEATURES_TYPE, body: features.slice(0, FEATURES_BYTES) }] : [];
  for (const { body } of header) {
    for (const name of ["exif", "xmp"] as const)
      body[0] = (body[0] & ~FLAG[name]) | (chunks.some(({ type }) => type === METADATA_CHUNKS[name]) ? FLAG[name] : 0);
  }
  const packed = packChunks([...header, ...chunks]);
  const { body, isCut } = chunks.at(-1) ?? {};
  if (!body || !isCut) return concat([fileHeader(packed.length), packed]);
  const end = packed.length - (body.length % 2);
  const declaredLength = new DataView(body.buffer).getUint32(body.byteOffset - 4, true);
  dataView(packed).setUint32(end - body.length - 4, declaredLength, true);
  return concat([fileHeader(end - body.length + declaredLength), packed.subarray(0, end)]);
}

function stripFrame(frame: Chunk): Chunk {
  if (frame.type !== "ANMF" || frame.isCut) return frame;
  const bitstream = splitChunks(frame.body.subarray(FRAME_FIELD_BYTES)).filter(({ type }) =>
    BITSTREAM_TYPES.includes(type),
  );
  return { type: frame.type, body: concat([frame.body.subarray(0, FRAME_FIELD_BYTES), packChunks(bitstream)]) };
}

const findFeatures = (chunks: Chunk[]): Uint8Array | undefined =>
  chunks.find(({ type }) => type === FEATURES_TYPE)?.body;

async function strip(file: Uint8Array, { exif }: StripOptions): Promise<Uint8Array> {
  const chunks = chunksOfFile(file);
  const features = findFeatures(chunks);
  const retained = chunks.filter(({ type }) => IMAGE_TYPES.includes(type)).map(stripFrame);
  if (features && exif)
    retained.splice(retained.at(-1)?.isCut ? -1 : retained.length, 0, { type: METADATA_CHUNKS.exif, body: exif });
  return assembleFile(features, retained);
}

async function restore(output: Uint8Array, source: Uint8Array, isSameImage: boolean): Promise<Uint8Array> {
  const isFromOutput = ({ type }: Chunk): boolean =>
    IMAGE_TYPES.includes(type) || (!isSameImage && (type === METADATA_CHUNKS.exif || type === METADATA_CHUNKS.xmp));
  const outputChunks = chunksOfFile(output);
  const carried = chunksOfFile(source).filter((chunk) => !isFromOutput(chunk) && chunk.type !== FEATURES_TYPE);
  const createFeatures = (): Uint8Array => {
    const still = stillOf(outputChunks);
    return surroundings(still, still.hasAlpha ? FLAG.alpha : 0, {})[0][0].body;
  };
  const file = assembleFile(findFeatures(outputChunks) ?? createFeatures(), [
    ...outputChunks.filter(isFromOutput),
    ...carried,
  ]);
  return concat([file, source.subarray(CHUNK_HEADER_BYTES + dataView(source).getUint32(4, true))]);
}

export const optimizer: Optimizer = {
  strip,
  restore,
  isCutOff,
  isWrittenAgain: (_, { isLossless }) => isLossless === true,
};
