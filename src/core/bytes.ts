// Small helpers for binary headers.
import { invalidOption } from "../errors.ts";

export function concat(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

export function dataView(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** One byte a character. */
export function latin1(text: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(text, (character) => character.charCodeAt(0));
}

/** Whether `bytes` has the Latin-1 `text` at `offset`. */
export function hasText(bytes: Uint8Array, text: string, offset = 0): boolean {
  for (let index = 0; index < text.length; index++) {
    if (bytes[offset + index] !== text.charCodeAt(index)) return false;
  }
  return true;
}

export function roundUp(value: number, step: number): number {
  return Math.ceil(value / step) * step;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}

/** A buffer that was transferred to another thread is empty, and no view can be made of it. */
export function requireAttached(bytes: ArrayBuffer | ArrayBufferView, name: string): void {
  try {
    new DataView(ArrayBuffer.isView(bytes) ? bytes.buffer : bytes, 0, 0);
  } catch {
    throw invalidOption(`The buffer of the ${name} is detached, as after a transfer to a worker. Pass a copy instead.`);
  }
}
