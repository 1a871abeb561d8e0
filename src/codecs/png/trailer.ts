// Metadata after a PNG's pixels, where ImageMagick puts EXIF.
import { dataView } from "../../core/bytes.ts";
import { crc32 } from "../../core/crc32.ts";
import type { Job } from "../../core/job.ts";
import type { Input } from "../../io/input.ts";
import { type Chunk, MAX_METADATA_BYTES, roleOf, TEXT_TYPES } from "./metadata.ts";

/** A chunk's length and type, and its checksum. */
const [HEAD_BYTES, CRC_BYTES] = [8, 4];
/** Of a file that is read by ranges, this much of the end is searched. The largest EXIF that a JPEG could have had fits. */
const TAIL_BYTES = 66 * 1024;
/** Checksums that may fail before the search gives up, so that a hostile file cannot make it slow. */
const MAX_MISSES = 8;
export const LATE_TYPES = ["eXIf", ...TEXT_TYPES];
const LETTER_X = 0x58;

const typeAt = (bytes: Uint8Array, at: number): string =>
  String.fromCharCode(...bytes.subarray(at + 4, at + HEAD_BYTES));

function intactChunk(bytes: Uint8Array, at: number): Chunk | undefined {
  const end = at + HEAD_BYTES + dataView(bytes).getUint32(at);
  if (end + CRC_BYTES > bytes.length || end - at > MAX_METADATA_BYTES) return undefined;
  if (crc32(bytes.subarray(at + 4, end)) !== dataView(bytes).getUint32(end)) return undefined;
  return { type: typeAt(bytes, at), body: bytes.subarray(at + HEAD_BYTES, end) };
}

/** The first place in `tail` where a chunk of metadata starts. Each of their types has an X as its second or third letter. */
function findStart(tail: Uint8Array): number | undefined {
  for (
    let x = tail.indexOf(LETTER_X, 6), misses = 0;
    x >= 0 && misses < MAX_MISSES;
    x = tail.indexOf(LETTER_X, x + 1)
  ) {
    const at = [x - 5, x - 6].find((start) => LATE_TYPES.includes(typeAt(tail, start)));
    if (at !== undefined && intactChunk(tail, at)) return at;
    if (at !== undefined) misses++;
  }
  return undefined;
}

/** Adds them to `chunks` by their roles, without moving `input`, which is at the start of `firstLength` bytes of pixel data. */
export async function readTrailer(
  input: Input,
  firstLength: number,
  chunks: Map<string, Chunk>,
  job: Job,
): Promise<void> {
  const [start, length] = [input.position + firstLength + CRC_BYTES, input.length as number];
  const offset = input.isResident ? start : Math.max(start, length - TAIL_BYTES);
  const bytes = await input.readAt(offset, length - offset);
  let at = offset === start ? 0 : (findStart(bytes) ?? bytes.length);
  for (
    ;
    at + HEAD_BYTES <= bytes.length && typeAt(bytes, at) !== "IEND";
    at += HEAD_BYTES + dataView(bytes).getUint32(at) + CRC_BYTES
  ) {
    const type = typeAt(bytes, at);
    const role = LATE_TYPES.includes(type) ? roleOf(type, bytes.subarray(at + HEAD_BYTES)) : undefined;
    const chunk = role && !chunks.has(role) && intactChunk(bytes, at);
    if (!chunk) continue;
    await job.account.claim(chunk.body.length);
    chunks.set(role, { type, body: chunk.body.slice() });
  }
}
