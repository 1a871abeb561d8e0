// What a WebP holds, found from the heads of its chunks without reading their pixels.
import { dataView } from "../../core/bytes.ts";
import { corrupt } from "../../errors.ts";
import type { Input } from "../../io/input.ts";
import type { Metadata } from "../../types.ts";
import {
  CHUNK_HEADER_BYTES,
  type Chunk,
  FILE_HEADER_BYTES,
  FLAG,
  FRAME_FIELD_BYTES,
  LABEL,
  MAX_CHUNKS,
  METADATA_CHUNKS,
  metadataOf,
  readUint24,
  type Still,
  stillOf,
} from "./riff.ts";

/** Enough of any chunk to hold its fields. */
const FIELD_BYTES = 16;
const KNOWN = ["VP8X", "ANIM", "ANMF", "ALPH", "VP8 ", "VP8L", ...Object.values(METADATA_CHUNKS)];

export interface Outline {
  width: number;
  height: number;
  /** The first picture, with only the first bytes of its chunks, and its place on the canvas. */
  first: Still & { x: number; y: number };
  /** 0 for a still. */
  frames: number;
  loop: number;
  metadata: Metadata;
}

/** Whether anything that a header must tell lies behind the first picture. `head` is the start of the file. */
export function hasTrailers(head: Uint8Array): boolean {
  const flags = head[FILE_HEADER_BYTES + CHUNK_HEADER_BYTES];
  return head[FILE_HEADER_BYTES + 3] === "X".charCodeAt(0) && (flags & (FLAG.exif | FLAG.xmp | FLAG.animation)) !== 0;
}

export const HEAD_BYTES = FILE_HEADER_BYTES + CHUNK_HEADER_BYTES + 1;

/** Reads as far as the first picture's own header, or to the end if the file has trailers. */
export async function readOutline(input: Input): Promise<Outline> {
  const head = await input.peek(HEAD_BYTES);
  const [end, readsAll] = [CHUNK_HEADER_BYTES + dataView(head).getUint32(4, true), hasTrailers(head)];
  await input.skip(FILE_HEADER_BYTES);
  const chunks: Chunk[] = [];
  const has = (type: string): boolean => chunks.some((chunk) => chunk.type === type);
  let frames = 0;
  for (let count = 0; input.position + CHUNK_HEADER_BYTES <= end && count < MAX_CHUNKS; count++) {
    const bytes = await input.read(CHUNK_HEADER_BYTES);
    if (bytes.length < CHUNK_HEADER_BYTES) break;
    const type = String.fromCharCode(...bytes.subarray(0, 4));
    const length = Math.min(dataView(bytes).getUint32(4, true), end - input.position);
    let next = input.position + length + (length % 2);
    if (type === "ANMF" && ++frames === 1) next = input.position + FRAME_FIELD_BYTES; // Its own chunks come next.
    const isMetadata = Object.values<string>(METADATA_CHUNKS).includes(type);
    if (KNOWN.includes(type) && !has(type))
      chunks.push({ type, body: await (isMetadata ? input.copy(length) : input.read(Math.min(length, FIELD_BYTES))) });
    if (!readsAll && (type === "VP8 " || type === "VP8L")) break;
    await input.skip(next - input.position);
  }

  const body = (type: string): Uint8Array => chunks.find((chunk) => chunk.type === type)?.body ?? new Uint8Array(0);
  // The first frame's alpha comes before its colours. Any later one belongs to no picture.
  const coded = chunks.findIndex(({ type }) => type === "VP8 " || type === "VP8L");
  const still = stillOf(chunks.slice(0, coded + 1));
  const isAnimated = frames > 0 && has("VP8X");
  const [x, y] = [0, 3].map((at) => (isAnimated ? 2 * readUint24(body("ANMF"), at) : 0));
  const [width, height] = isAnimated
    ? [4, 7].map((at) => readUint24(body("VP8X"), at) + 1)
    : [still.width, still.height];
  if (x + still.width > width || y + still.height > height)
    throw corrupt(LABEL, "its first frame lies outside its canvas");
  const loop = body("ANIM")[4] | (body("ANIM")[5] << 8);
  return { width, height, first: { ...still, x, y }, frames, loop, metadata: metadataOf(chunks) };
}
