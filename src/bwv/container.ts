// The .bwv container (docs/bwv.md): a fixed header, then typed chunks. Each checksum covers all that came before it.

import { concat, dataView, latin1 } from "../core/bytes.ts";
import { crc32 } from "../core/crc32.ts";
import { BlockwaveError, corrupt, endsEarly, unsupported } from "../errors.ts";
import type { Input } from "../io/input.ts";
import type { Channels, Metadata } from "../types.ts";
import { Fields, MAX_NUMBER_BYTES, numbers } from "./fields.ts";
import { MAGIC } from "./signature.ts";

const CONTAINER_VERSION = 1;
const HEADER_BYTES = 17;
const CHECKSUM_BYTES = 4;
/** Beside its length and its payload: the type and the checksum. */
export const CHUNK_OVERHEAD = 1 + CHECKSUM_BYTES;
const MAX_SIDE = 2 ** 30;

/** A reader must know a chunk whose type is a capital letter. It skips any other that it does not know. */
export const CHUNK = { method: "M", plane: "P", alpha: "A", group: "G", end: "Z" } as const;
export const METADATA_CHUNKS = { icc: "i", exif: "e", xmp: "x" } as const;
const METADATA_KINDS = Object.keys(METADATA_CHUNKS) as (keyof typeof METADATA_CHUNKS)[];

export interface Method {
  /** 1 VQ, 2 fractal, 3 contourlet, 4 3D DCT. */
  id: number;
  /** The one that is written, and the newest that is read. */
  version: number;
  /** For messages: "This VQ file is damaged". */
  label: string;
}

export interface Geometry {
  width: number;
  height: number;
  channels: Channels;
  /** 1 if chroma has half the width and height, otherwise 0. */
  chromaShift: number;
}

export interface Chunk {
  type: string;
  payload: Uint8Array;
}

export function metadataChunks(metadata: Metadata): Chunk[] {
  return METADATA_KINDS.flatMap((kind) =>
    metadata[kind] ? [{ type: METADATA_CHUNKS[kind], payload: metadata[kind] }] : [],
  );
}

/** Makes a file's pieces, in order. */
export class ContainerWriter {
  private sum = 0;

  /** The header, and the first chunks. */
  start(method: Method, geometry: Geometry, chunks: Chunk[]): Uint8Array {
    const header = new Uint8Array(HEADER_BYTES);
    header.set([
      ...latin1(MAGIC),
      CONTAINER_VERSION,
      method.id,
      method.version,
      geometry.channels,
      geometry.chromaShift,
    ]);
    dataView(header).setUint32(9, geometry.width, true);
    dataView(header).setUint32(13, geometry.height, true);
    return concat([...this.sealed(header), ...chunks.flatMap((chunk) => this.partsOf(chunk))]);
  }

  chunk(type: string, payload: Uint8Array = new Uint8Array(0)): Uint8Array {
    return concat(this.partsOf({ type, payload }));
  }

  private partsOf({ type, payload }: Chunk): Uint8Array[] {
    return this.sealed(latin1(type), numbers(payload.length), payload);
  }

  private sealed(...covered: Uint8Array[]): Uint8Array[] {
    for (const part of covered) this.sum = crc32(part, this.sum);
    return [...covered, Uint8Array.of(this.sum, this.sum >>> 8, this.sum >>> 16, this.sum >>> 24)];
  }
}

/** The whole file. It adds the chunk that ends it. */
export function writeContainer(method: Method, geometry: Geometry, chunks: Chunk[]): Uint8Array {
  return new ContainerWriter().start(method, geometry, [...chunks, { type: CHUNK.end, payload: new Uint8Array(0) }]);
}

export function tooNew(label: string, what: string): BlockwaveError {
  const message = `This ${label} uses ${what}, which this version of Blockwave does not read. Update Blockwave.`;
  return new BlockwaveError("unsupported-format", message);
}

export interface FileHeader extends Geometry {
  method: number;
  methodVersion: number;
}

/** Reads a file from the front. */
export class ContainerReader {
  readonly metadata: Metadata = {};
  private sum = 0;

  constructor(
    readonly input: Input,
    private readonly label: string,
  ) {}

  /** The checksum is tested first, and lies in the same place in every version, so damage is not taken for news. */
  async header(): Promise<FileHeader> {
    const bytes = await this.input.read(HEADER_BYTES);
    if (!(await this.verify("header", [bytes]))) throw endsEarly(this.label);
    const [version, method, methodVersion, channels, chromaShift] = bytes.subarray(MAGIC.length);
    if (version > CONTAINER_VERSION) throw tooNew(this.label, `version ${version} of the .bwv container`);
    const [width, height] = [9, 13].map((offset) => dataView(bytes).getUint32(offset, true));
    if (version === 0 || methodVersion === 0) throw corrupt(this.label, "its version is 0");
    if (channels < 1 || channels > 4 || chromaShift > (channels > 2 ? 1 : 0))
      throw corrupt(this.label, `it has ${channels} channels with a chroma shift of ${chromaShift}`);
    if (Math.min(width, height) < 1 || Math.max(width, height) > MAX_SIDE)
      throw corrupt(this.label, `its size is ${width} x ${height}`);
    return { method, methodVersion, width, height, channels: channels as Channels, chromaShift };
  }

  /** The payload of the next required chunk, which must be of this `type`. Undefined if the file ends first. */
  async next(type: string): Promise<Uint8Array | undefined> {
    // Metadata counts only before the method's chunk, and only the first of each kind.
    const kindOf = (found: string): keyof typeof METADATA_CHUNKS | undefined =>
      METADATA_KINDS.find((name) => METADATA_CHUNKS[name] === found && type === CHUNK.method && !this.metadata[name]);
    const isWanted = (found: string): boolean => found === type || kindOf(found) !== undefined;
    for (let chunk = await this.chunk(isWanted); chunk; chunk = await this.chunk(isWanted)) {
      const { type: found, payload } = chunk;
      if (found === type) return payload;
      if (Object.values<string>(CHUNK).includes(found))
        throw corrupt(this.label, `it has a chunk of type ${found} where ${type} belongs`);
      if (/[A-Z]/.test(found)) throw unsupported(this.label, `a required chunk of type ${found}`);
      const kind = kindOf(found);
      if (kind) this.metadata[kind] = payload;
    }
    return undefined;
  }

  /** Whether the next required chunk is of this `type`. It passes over others before that. */
  async isAt(type: string): Promise<boolean> {
    for (;;) {
      const found = String.fromCharCode(...(await this.input.peek(1)));
      if (/[A-Z]/.test(found) || !(await this.chunk(() => false))) return found === type;
    }
  }

  /**
   * Goes past the next chunk, if it is whole and of this `type`, and gives its first bytes. The rest is neither read nor tested:
   * its checksum is taken as it stands, for the next one to go on from.
   */
  async skip(type: string): Promise<Uint8Array | undefined> {
    const head = (await this.isAt(type)) && (await this.head());
    if (!head) return undefined;
    const start = (await this.input.peek(Math.min(head.length, MAX_NUMBER_BYTES))).slice();
    const stored = (await this.input.skip(head.length)) && (await this.input.read(CHECKSUM_BYTES));
    if (!stored || stored.length < CHECKSUM_BYTES) return undefined;
    this.sum = dataView(stored).getUint32(0, true);
    return start;
  }

  /** Whether the file has its last chunk. */
  async finish(): Promise<boolean> {
    if (!(await this.next(CHUNK.end))) return false;
    if ((await this.input.peek(1)).length > 0) throw corrupt(this.label, "bytes follow its end");
    return true;
  }

  /** Reads up to a chunk's payload. */
  private async head(): Promise<{ type: string; length: number; name: string } | undefined> {
    const start = await this.input.peek(1 + MAX_NUMBER_BYTES);
    if (start.length <= MAX_NUMBER_BYTES) return undefined; // Even an empty chunk is longer.
    const fields = new Fields(start.subarray(1), this.label);
    const length = fields.number("chunk length", 0, 2 ** 31 - 1);
    const head = await this.input.read(1 + fields.position);
    const type = String.fromCharCode(head[0]);
    const name = `chunk at byte ${this.input.position - head.length}`;
    this.sum = crc32(head, this.sum);
    return { type, length, name };
  }

  /** The payload of a chunk that is not wanted is checked in passing, and comes back empty. */
  async chunk(isWanted: (type: string) => boolean): Promise<Chunk | undefined> {
    const head = await this.head();
    if (!head) return undefined;
    const { type, length, name } = head;
    if (isWanted(type)) {
      // Planes are read from a file that has been gathered. Anything else is kept, so it is copied.
      const payload = await (type === CHUNK.plane || type === CHUNK.alpha
        ? this.input.read(length)
        : this.input.copy(length));
      return (await this.verify(name, [payload])) ? { type, payload } : undefined;
    }
    for (let left = length; left > 0;) {
      const piece = await this.input.chunk(left);
      if (piece.length === 0) return undefined;
      this.sum = crc32(piece, this.sum);
      left -= piece.length;
    }
    return (await this.verify(name, [])) ? { type, payload: new Uint8Array(0) } : undefined;
  }

  /** Reads the checksum that follows `covered`. Returns false if the file ends first. */
  private async verify(name: string, covered: Uint8Array[]): Promise<boolean> {
    const stored = await this.input.read(CHECKSUM_BYTES);
    if (stored.length < CHECKSUM_BYTES) return false;
    for (const part of covered) this.sum = crc32(part, this.sum);
    if (dataView(stored).getUint32(0, true) !== this.sum) throw corrupt(this.label, `its ${name} fails its checksum`);
    return true;
  }
}
