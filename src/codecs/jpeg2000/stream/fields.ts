// Big-endian fields of a marker segment or a box.
import { corrupt } from "../../../errors.ts";
import { LABEL } from "../limits.ts";

export class FieldReader {
  private at = 0;

  /** `name` completes "its ... is too short". */
  constructor(
    private readonly bytes: Uint8Array,
    private readonly name: string,
  ) {}

  get left(): number {
    return this.bytes.length - this.at;
  }

  /** An unsigned number of `size` bytes. */
  take(size: number): number {
    this.require(size);
    let value = 0;
    for (const end = this.at + size; this.at < end; this.at++) value = value * 256 + this.bytes[this.at];
    return value;
  }

  slice(size = this.left): Uint8Array {
    this.require(size);
    this.at += size;
    return this.bytes.subarray(this.at - size, this.at);
  }

  private require(size: number): void {
    if (size > this.left) throw corrupt(LABEL, `its ${this.name} is too short`);
  }
}

export const u16 = (value: number): number[] => [(value >> 8) & 255, value & 255];
export const u32 = (value: number): number[] => [...u16(value >>> 16), ...u16(value)];
export const segment = (marker: number, content: number[]): number[] => [
  ...u16(marker),
  ...u16(content.length + 2),
  ...content,
];
