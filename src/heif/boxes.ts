// The boxes of ISO/IEC 14496-12, read and written. Numbers are big-endian.
import { concat, latin1 } from "../core/bytes.ts";
import { corrupt } from "../errors.ts";

export const BOX_HEADER_BYTES = 8;
/** A size of 1 says that 8 more bytes hold it, and 0 that the box runs to the end. */
export const SIZE = { toEnd: 0, large: 1 };
const MAX_BOXES = 65536;

export interface Box {
  type: string;
  body: Uint8Array;
}

/** Reads the fields of one box in order. */
export class BoxReader {
  /** Of a full box, once `full` has read them. */
  version = 0;
  flags = 0;
  private position = 0;

  constructor(
    private readonly box: Box,
    readonly label: string,
  ) {}

  get isAtEnd(): boolean {
    return this.position >= this.box.body.length;
  }

  full(): this {
    [this.version, this.flags] = [this.number(1), this.number(3)];
    return this;
  }

  bytes(count = this.box.body.length - this.position): Uint8Array {
    if (count < 0 || this.position + count > this.box.body.length)
      throw corrupt(this.label, `its ${JSON.stringify(this.box.type)} box is too short`);
    this.position += count;
    return this.box.body.subarray(this.position - count, this.position);
  }

  /** Unsigned, of 0 to 8 bytes. */
  number(count: number): number {
    return this.bytes(count).reduce((value, byte) => value * 256 + byte, 0);
  }

  fourLetters(): string {
    return String.fromCharCode(...this.bytes(4));
  }

  /** Up to a zero byte, or the end. */
  text(): string {
    const end = this.box.body.indexOf(0, this.position);
    return new TextDecoder().decode(this.bytes(end < 0 ? undefined : end + 1 - this.position)).replace("\0", "");
  }

  /** The boxes that fill the rest. */
  children(): Box[] {
    const boxes: Box[] = [];
    while (this.position + BOX_HEADER_BYTES <= this.box.body.length) {
      if (boxes.length === MAX_BOXES) throw corrupt(this.label, `it has more than ${MAX_BOXES} boxes in one`);
      const [start, stated, type] = [this.position, this.number(4), this.fourLetters()];
      const size = stated === SIZE.large ? this.number(8) : stated;
      boxes.push({ type, body: this.bytes(stated === SIZE.toEnd ? undefined : start + size - this.position) });
    }
    return boxes;
  }
}

/** The top-level boxes of `file`, each with its header in `bytes`. The last one may be truncated. */
export function splitFile(file: Uint8Array): (Box & { bytes: Uint8Array })[] {
  const boxes: (Box & { bytes: Uint8Array })[] = [];
  for (let offset = 0; offset + BOX_HEADER_BYTES <= file.length && boxes.length < MAX_BOXES;) {
    const fields = new BoxReader({ type: "file", body: file.subarray(offset) }, "file");
    const [declaredSize, type] = [fields.number(4), fields.fourLetters()];
    const headerBytes = (declaredSize === SIZE.large ? 2 : 1) * BOX_HEADER_BYTES;
    if (offset + headerBytes > file.length) break;
    const size = declaredSize === SIZE.large ? fields.number(8) : declaredSize || file.length - offset;
    if (size < headerBytes) break;
    const bytes = file.subarray(offset, offset + size);
    boxes.push({ type, body: bytes.subarray(headerBytes), bytes });
    offset += size;
  }
  return boxes;
}

export const findBox = (boxes: Box[], type: string): Box | undefined => boxes.find((box) => box.type === type);

export const u16 = (...values: number[]): Uint8Array => Uint8Array.from(values.flatMap((value) => [value >> 8, value]));
export const u32 = (...values: number[]): Uint8Array => u16(...values.flatMap((value) => [value >>> 16, value]));

export const packFullBox = (type: string, version: number, flags: number, ...parts: Uint8Array[]): Uint8Array =>
  packBox(type, u32((version << 24) | flags), ...parts);

export function packBox(type: string, ...parts: Uint8Array[]): Uint8Array<ArrayBuffer> {
  return concat([u32(parts.reduce((sum, { length }) => sum + length, BOX_HEADER_BYTES)), latin1(type), ...parts]);
}
