// Reads a PNG's chunks up to its pixels.
import { dataView, hasText } from "../../core/bytes.ts";
import { crc32 } from "../../core/crc32.ts";
import type { Job } from "../../core/job.ts";
import { corrupt, endsEarly, unsupported } from "../../errors.ts";
import type { Input } from "../../io/input.ts";
import { orientationOf } from "../../metadata/exif.ts";
import { wantsMetadata } from "../../metadata/policy.ts";
import type { Metadata } from "../../types.ts";
import { COLOR_TYPES, LABEL, PALETTE_TYPE, SIGNATURE } from "./format.ts";
import { type Chunk, KEYWORD_BYTES, MAX_METADATA_BYTES, readMetadata, roleOf } from "./metadata.ts";
import { LATE_TYPES, readTrailer } from "./trailer.ts";

const MAX_CHUNKS = 65536;
const MAX_SIDE = 2 ** 31 - 1;
/** Of a colour type. */
const COLOR_BIT = 2;
const CRC_BYTES = 4;
const STRUCTURE = ["IHDR", "PLTE", "tRNS", "acTL", "fcTL"];

const isCritical = (type: string): boolean => /^[A-Z]/.test(type);

export interface ChunkHead {
  type: string;
  length: number;
  /** Of the type, to be continued over the data. */
  crc: number;
}

export interface Png {
  width: number;
  height: number;
  depth: number;
  colorType: number;
  interlaced: boolean;
  palette?: Uint8Array;
  transparency?: Uint8Array;
  frames: number;
  /** Absent for a still. */
  loop?: number;
  /** The first frame's control chunk, if the default picture is that frame. */
  firstControl?: Uint8Array;
  metadata: Metadata;
  firstData: ChunkHead;
}

export async function readChunkHead(input: Input): Promise<ChunkHead | undefined> {
  const head = await input.read(8);
  if (head.length < 8) return undefined;
  const type = head.subarray(4);
  return { type: String.fromCharCode(...type), length: dataView(head).getUint32(0), crc: crc32(type) };
}

function parseHeader(
  body: Uint8Array | undefined,
): Pick<Png, "width" | "height" | "depth" | "colorType" | "interlaced"> {
  if (body?.length !== 13) throw corrupt(LABEL, "its header is missing or malformed");
  const [width, height] = [dataView(body).getUint32(0), dataView(body).getUint32(4)];
  const [depth, colorType, compression, filtering, interlacing] = body.subarray(8);
  if (Math.min(width, height) < 1 || Math.max(width, height) > MAX_SIDE)
    throw corrupt(LABEL, `its size is ${width} x ${height}`);
  if (!COLOR_TYPES[colorType]?.depths.includes(depth))
    throw corrupt(LABEL, `colour type ${colorType} has no depth ${depth}`);
  if (compression !== 0 || filtering !== 0 || interlacing > 1)
    throw corrupt(LABEL, "its header names an unknown method");
  return { width, height, depth, colorType, interlaced: interlacing === 1 };
}

/** Reads a chunk into `chunks` if it is the first in a role that is wanted, and otherwise passes over it. False if the file ends. */
async function takeChunk(input: Input, head: ChunkHead, chunks: Map<string, Chunk>, job: Job): Promise<boolean> {
  const { type, length } = head;
  const role = STRUCTURE.includes(type) ? type : roleOf(type, await input.peek(Math.min(length, KEYWORD_BYTES)));
  if (!role || chunks.has(role) || length > MAX_METADATA_BYTES) {
    if (role && !chunks.has(role))
      job.warn("metadata-not-read", `This PNG's ${type} chunk is too long, so it was ignored.`, { label: LABEL });
    return input.skip(length + CRC_BYTES);
  }
  const bytes = await input.copy(length + CRC_BYTES);
  if (bytes.length < length + CRC_BYTES) return false;
  const body = bytes.subarray(0, length);
  if (crc32(body, head.crc) === dataView(bytes).getUint32(length)) chunks.set(role, { type, body });
  else if (isCritical(type)) throw corrupt(LABEL, `its ${type} chunk fails its checksum`);
  else job.warn("input-malformed", `This PNG's ${type} chunk fails its checksum, so it was ignored.`, { label: LABEL });
  return true;
}

/** After the pixels of a stream, reads on and warns of metadata that came too late to be used. */
export async function warnOfTrailer(input: Input, known: Metadata, job: Job): Promise<void> {
  const chunks = new Map<string, Chunk>();
  let head = await readChunkHead(input);
  for (let count = 0; head && head.type !== "IEND" && count < MAX_CHUNKS; head = await readChunkHead(input), count++)
    await (LATE_TYPES.includes(head.type) ? takeChunk(input, head, chunks, job) : input.skip(head.length + CRC_BYTES));
  const { exif, xmp, iptc } = await readMetadata(chunks, false, job);
  const isWanted = wantsMetadata(job.options);
  const advice = "after its pixels, which is too late in a stream. Pass its bytes or a Blob.";
  if (!known.exif && orientationOf(exif) !== 1)
    job.warn("orientation-not-applied", `This PNG was not turned upright: its orientation comes ${advice}`, {
      label: LABEL,
    });
  else if (isWanted && ((exif && !known.exif) || (xmp && !known.xmp) || (iptc && !known.iptc)))
    job.warn("metadata-not-read", `This PNG's metadata was not read: it comes ${advice}`, { label: LABEL });
}

export async function readChunks(input: Input, job: Job): Promise<Png> {
  const signature = await input.read(SIGNATURE.length);
  if (signature.length < SIGNATURE.length) throw endsEarly(LABEL);
  if (!hasText(signature, SIGNATURE)) throw corrupt(LABEL, "its signature was altered, as by a transfer in text mode");
  const chunks = new Map<string, Chunk>();
  let head = await readChunkHead(input);
  for (let count = 0; head && head.type !== "IDAT"; head = await readChunkHead(input), count++) {
    const { type } = head;
    if (!/^[A-Za-z]{4}$/.test(type)) throw corrupt(LABEL, "a chunk has an impossible name");
    if (type === "IEND" || count > MAX_CHUNKS) throw corrupt(LABEL, "it has no pixel data");
    if (isCritical(type) && !STRUCTURE.includes(type)) throw unsupported(LABEL, `the chunk ${type}`);
    if (!(await takeChunk(input, head, chunks, job))) throw endsEarly(LABEL);
  }
  if (!head) throw endsEarly(LABEL);
  if (input.canSeek) await readTrailer(input, head.length, chunks, job);

  const header = parseHeader(chunks.get("IHDR")?.body);
  const [palette, animation] = [chunks.get("PLTE")?.body, chunks.get("acTL")?.body];
  if (header.colorType === PALETTE_TYPE && !palette) throw corrupt(LABEL, "its palette is missing");
  const frames = animation?.length === 8 ? Math.max(1, dataView(animation).getUint32(0)) : 1;
  return {
    ...header,
    palette,
    transparency: chunks.get("tRNS")?.body,
    frames,
    loop: animation?.length === 8 ? dataView(animation).getUint32(4) : undefined,
    firstControl: chunks.get("fcTL")?.body,
    metadata: await readMetadata(chunks, (header.colorType & COLOR_BIT) === 0, job),
    firstData: head,
  };
}
