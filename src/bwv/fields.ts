// The numbers inside a chunk: 7 bits a byte, lowest first, with the top bit set on all bytes but the last.
import { corrupt } from "../errors.ts";

export const MAX_NUMBER_BYTES = 5;

export function numbers(...values: number[]): Uint8Array {
  const bytes: number[] = [];
  for (let value of values) {
    for (; value > 127; value >>>= 7) bytes.push(128 | (value & 127));
    bytes.push(value);
  }
  return Uint8Array.from(bytes);
}

/** Reads a chunk's payload from the front. Anything missing or out of range is `corrupt-input`. */
export class Fields {
  position = 0;

  constructor(
    private readonly payload: Uint8Array,
    readonly label: string,
  ) {}

  number(name: string, min: number, max: number): number {
    let value = 0;
    for (let index = 0; index < MAX_NUMBER_BYTES; index++) {
      if (this.position >= this.payload.length) throw corrupt(this.label, `its ${name} is cut short`);
      const byte = this.payload[this.position++];
      value += (byte & 127) * 128 ** index;
      if (byte > 127) continue;
      if (value >= min && value <= max) return value;
      break;
    }
    throw corrupt(this.label, `its ${name} is not from ${min} to ${max}`);
  }

  choice<T extends number>(name: string, choices: readonly T[]): T {
    const value = this.number(name, 0, 2 ** 31) as T;
    if (!choices.includes(value))
      throw corrupt(this.label, `its ${name} is ${value}, not one of ${choices.join(", ")}`);
    return value;
  }

  bytes(name: string, count: number): Uint8Array {
    if (this.position + count > this.payload.length) throw corrupt(this.label, `its ${name} is cut short`);
    this.position += count;
    return this.payload.subarray(this.position - count, this.position);
  }

  rest(): Uint8Array {
    return this.bytes("data", this.payload.length - this.position);
  }
}
