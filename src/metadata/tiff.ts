// The TIFF structure that holds EXIF: directories of tagged values. What is damaged counts as absent, as in viewers.
// Edits never move what is there, because makers' notes point into it by absolute offsets.
import { concat, dataView, hasText, latin1 } from "../core/bytes.ts";

export const TYPE = { ascii: 2, short: 3, long: 4, rational: 5 };
/** By type. */
const VALUE_BYTES = [0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4];
const HEADER_BYTES = 8;
const FIRST_DIRECTORY_AT = 4;
const ENTRY_BYTES = 12;
const LINK_BYTES = 4;
const MAX_ENTRIES = 65535;
/** A longer value is stored elsewhere, and the entry holds its offset. */
const INLINE_BYTES = 4;
const EMPTY = "MM\0*\0\0\0\x08\0\0\0\0\0\0";

export interface Entry {
  tag: number;
  type: number;
  /** Where the entry itself is. */
  at: number;
  /** A view of its values, wherever they are. */
  bytes: Uint8Array;
}

/** A value to store: text, or a ratio's two numbers, or one number. */
export interface Field {
  tag: number;
  type: number;
  value: Uint8Array | number[];
}

export class Tiff {
  /** Undefined if `bytes` are no TIFF structure. Edits write to them. */
  static over(bytes: Uint8Array | undefined): Tiff | undefined {
    const isTiff = bytes && bytes.length >= HEADER_BYTES && (hasText(bytes, "II") || hasText(bytes, "MM"));
    return isTiff ? new Tiff(bytes) : undefined;
  }

  static empty(): Tiff {
    return new Tiff(latin1(EMPTY));
  }

  private readonly isLittle: boolean;

  private constructor(public bytes: Uint8Array) {
    this.isLittle = hasText(bytes, "II");
  }

  get firstDirectory(): number {
    return this.long(FIRST_DIRECTORY_AT);
  }

  /** Offset 0 is no directory. */
  entries(directory: number | undefined): Entry[] {
    if (!directory || directory + 2 > this.bytes.length) return [];
    const count = Math.min(this.short(directory), Math.floor((this.bytes.length - directory - 2) / ENTRY_BYTES));
    return Array.from({ length: count }, (_, index) => {
      const at = directory + 2 + index * ENTRY_BYTES;
      const type = this.short(at + 2);
      const length = this.long(at + 4) * (VALUE_BYTES[type] ?? 0);
      const start = length > INLINE_BYTES ? this.long(at + 8) : at + 8;
      const end = start + length > this.bytes.length ? start : start + length;
      return { tag: this.short(at), type, at, bytes: this.bytes.subarray(start, end) };
    });
  }

  find(directory: number | undefined, tag: number): Entry | undefined {
    return this.entries(directory).find((entry) => entry.tag === tag && entry.bytes.length > 0);
  }

  /** The first value of a tag that holds whole numbers or ratios. */
  number(directory: number | undefined, tag: number): number | undefined {
    const entry = this.find(directory, tag);
    if (!entry) return undefined;
    const data = dataView(entry.bytes);
    if (entry.type === TYPE.rational) return data.getUint32(0, this.isLittle) / data.getUint32(4, this.isLittle);
    if (VALUE_BYTES[entry.type] === 4) return data.getUint32(0, this.isLittle);
    return VALUE_BYTES[entry.type] === 2 ? data.getUint16(0, this.isLittle) : undefined;
  }

  /** Changes a whole number, if the tag is there. */
  replace(directory: number | undefined, tag: number, value: number): void {
    const entry = this.find(directory, tag);
    if (!entry) return;
    const type = entry.type === TYPE.long || value > 0xffff ? TYPE.long : TYPE.short;
    this.bytes.set(this.entryOf({ tag, type, value: [value] }, 0).entry, entry.at);
  }

  /** Cuts the chain of directories after the first. Returns the offset of the one that followed, or 0. */
  unlinkAfterFirst(): number {
    const linkAt = this.firstDirectory + 2 + this.entries(this.firstDirectory).length * ENTRY_BYTES;
    if (linkAt + LINK_BYTES > this.bytes.length) return 0;
    const next = this.long(linkAt);
    this.bytes.fill(0, linkAt, linkAt + LINK_BYTES);
    return next;
  }

  /** Adds or replaces tags of the first directory, by writing it anew at the end. */
  store(fields: Field[]): void {
    const old = this.entries(this.firstDirectory);
    const kept = old.filter(({ tag }) => !fields.some((field) => field.tag === tag));
    const entries = kept
      .slice(0, MAX_ENTRIES - fields.length)
      .map(({ tag, at }) => ({ tag, entry: this.bytes.subarray(at, at + ENTRY_BYTES) }));
    const parts = [this.bytes.length === EMPTY.length ? this.bytes.subarray(0, HEADER_BYTES) : this.bytes];
    let length = parts[0].length;
    const append = (part: Uint8Array): void => {
      parts.push(part);
      length += part.length;
    };
    // Everything starts at an even offset.
    append(new Uint8Array(length % 2));
    const directory = length;
    const values: Uint8Array[] = [];
    let valuesAt = directory + 2 + (entries.length + fields.length) * ENTRY_BYTES + LINK_BYTES;
    for (const field of fields) {
      const { entry, outside } = this.entryOf(field, valuesAt);
      entries.push({ tag: field.tag, entry });
      values.push(outside, new Uint8Array(outside.length % 2));
      valuesAt += outside.length + (outside.length % 2);
    }
    append(this.encoded([entries.length], 2));
    for (const { entry } of entries.sort((a, b) => a.tag - b.tag)) append(entry);
    this.bytes = concat([...parts, new Uint8Array(LINK_BYTES), ...values]);
    this.bytes.set(this.encoded([directory], 4), FIRST_DIRECTORY_AT);
  }

  private entryOf({ tag, type, value }: Field, offset: number): { entry: Uint8Array; outside: Uint8Array } {
    const bytes = value instanceof Uint8Array ? value : this.encoded(value, type === TYPE.short ? 2 : 4);
    const isInline = bytes.length <= INLINE_BYTES;
    const entry = new Uint8Array(ENTRY_BYTES);
    entry.set(concat([this.encoded([tag, type], 2), this.encoded([bytes.length / VALUE_BYTES[type]], 4)]));
    entry.set(isInline ? bytes : this.encoded([offset], 4), 8);
    return { entry, outside: isInline ? new Uint8Array() : bytes };
  }

  private encoded(numbers: number[], size: 2 | 4): Uint8Array {
    const bytes = new Uint8Array(numbers.length * size);
    numbers.forEach((number, index) => {
      dataView(bytes)[size === 2 ? "setUint16" : "setUint32"](index * size, number, this.isLittle);
    });
    return bytes;
  }

  private short(at: number): number {
    return dataView(this.bytes).getUint16(at, this.isLittle);
  }

  private long(at: number): number {
    return dataView(this.bytes).getUint32(at, this.isLittle);
  }
}
