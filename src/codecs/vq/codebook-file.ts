// The file of a shared codebook (docs/bwv.md), and the hash by which pictures name it.

import { tooNew } from "../../bwv/container.ts";
import { dataView, hasText, latin1 } from "../../core/bytes.ts";
import { crc32 } from "../../core/crc32.ts";
import { corrupt, invalidOption } from "../../errors.ts";
import { BLOCK_SIZES, type Codebook, MAX_CODEWORDS, wordCount } from "./blocks.ts";

const LABEL = "codebook";
const MAGIC = "\x89BWC";
const VERSION = 1;
const HEADER_BYTES = 9;
const CHECKSUM_BYTES = 4;
export const HASH_BYTES = 8;

export function writeCodebook(book: Codebook): Uint8Array {
  const bytes = new Uint8Array(HEADER_BYTES + book.words.byteLength + CHECKSUM_BYTES);
  const fields = dataView(bytes);
  bytes.set([...latin1(MAGIC), VERSION, book.side, Number(book.means)]);
  fields.setUint16(7, wordCount(book), true);
  for (const [at, sample] of book.words.entries()) fields.setInt16(HEADER_BYTES + 2 * at, sample, true);
  fields.setUint32(bytes.length - CHECKSUM_BYTES, crc32(bytes.subarray(0, -CHECKSUM_BYTES)), true);
  return bytes;
}

export const isCodebook = (head: Uint8Array): boolean => hasText(head, MAGIC);

export function readCodebook(bytes: Uint8Array): Codebook {
  if (!isCodebook(bytes)) throw invalidOption("codebook is not a codebook file. Make one with blockwave train.");
  const fields = dataView(bytes);
  const end = bytes.length - CHECKSUM_BYTES;
  if (end < HEADER_BYTES || fields.getUint32(end, true) !== crc32(bytes.subarray(0, end)))
    throw corrupt(LABEL, "it fails its checksum");
  const [version, side, means] = bytes.subarray(MAGIC.length);
  if (version !== VERSION) throw tooNew(LABEL, `version ${version} of its format`);
  const count = fields.getUint16(7, true);
  const isSound = BLOCK_SIZES.some((size) => size === side) && means < 2 && count > 0 && count <= MAX_CODEWORDS;
  if (!isSound || end !== HEADER_BYTES + 2 * count * side ** 2)
    throw corrupt(LABEL, `it does not hold ${count} words of ${side} x ${side}`);
  const words = new Int16Array(count * side ** 2).map((_, at) => fields.getInt16(HEADER_BYTES + 2 * at, true));
  if (words.some((sample) => Math.abs(sample) > 255)) throw corrupt(LABEL, "a sample lies outside -255 to 255");
  return { side, means: means === 1, words };
}

/** The start of the file's SHA-256. */
export async function hashOf(bytes: Uint8Array): Promise<Uint8Array> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", new Uint8Array(bytes)), 0, HASH_BYTES);
}

/** The codebook that a picture names by `hash`, from the caller's `bytes`. */
export async function namedCodebook(hash: Uint8Array, bytes: Uint8Array | undefined): Promise<Codebook> {
  const needs = `This VQ file needs the shared codebook whose SHA-256 starts with ${hash.toHex()}`;
  if (!bytes) throw invalidOption(`${needs}. Pass that file as codebook.`);
  const book = readCodebook(bytes);
  const given = (await hashOf(bytes)).toHex();
  if (given !== hash.toHex())
    throw invalidOption(`${needs}, not ${given}. Pass the codebook that it was encoded with.`);
  return book;
}
