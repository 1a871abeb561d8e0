// The one linear memory that all modules share, and its first-fit allocator.
// Linear memory never shrinks, so it grows by exactly the pages that a block needs.
import { HEAP_BASE } from "#wasm";
import { BlockwaveError } from "../../errors.ts";

const PAGE_BYTES = 65536;
const ALIGNMENT = 64;
/** Follows every block, so that a vector load may run past the end of one. Its content is unspecified. */
export const SLACK_BYTES = 64;
/** Addresses stay below 2^31, where JavaScript and WebAssembly agree on their sign. */
const MAX_PAGES = 32768;
export const HEAP_CAPACITY = MAX_PAGES * PAGE_BYTES - HEAP_BASE;

const newMemory = (): WebAssembly.Memory =>
  new WebAssembly.Memory({ initial: HEAP_BASE / PAGE_BYTES, maximum: MAX_PAGES });

export let memory = newMemory();
/** Whoever has blocks in this memory, or kernels that are bound to it. */
export const heapUsers = new Set<object>();

/** Free ranges below `top`, in address order. No two touch. */
const gaps: { start: number; end: number }[] = [];
let top = HEAP_BASE;
/** Memory from here up has never been handed out, so it is still zero. */
let untouched = HEAP_BASE;

/** The heap bytes that a block of `bytes` takes. */
export function footprint(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT + SLACK_BYTES;
}

/** The same for several blocks. */
export function footprints(sizes: number[]): number {
  return sizes.reduce((sum, bytes) => sum + footprint(bytes), 0);
}

function takeGap(size: number): number | undefined {
  const index = gaps.findIndex((gap) => gap.end - gap.start >= size);
  if (index < 0) return undefined;
  const gap = gaps[index];
  gap.start += size;
  if (gap.start === gap.end) gaps.splice(index, 1);
  return gap.start - size;
}

function takeTop(size: number, mayGrowTo: (bytes: number) => boolean): number {
  const missing = top + size - memory.buffer.byteLength;
  if (missing > 0 && !mayGrowTo(top + size))
    throw new BlockwaveError("busy", "Other jobs hold the memory that this one needs. Try again shortly.");
  try {
    if (missing > 0) memory.grow(Math.ceil(missing / PAGE_BYTES));
  } catch (cause) {
    const message = `WebAssembly memory cannot grow to ${top + size} bytes. Use a smaller picture or run fewer jobs at once.`;
    throw new BlockwaveError("too-large", message, { cause });
  }
  top += size;
  return top - size;
}

/** Returns `size` zeroed bytes, so that no job sees another's pixels. `size` comes from `footprint`. */
export function allocate(size: number, mayGrowTo: (bytes: number) => boolean): number {
  const address = takeGap(size) ?? takeTop(size, mayGrowTo);
  new Uint8Array(memory.buffer).fill(0, address, Math.min(address + size, untouched));
  untouched = Math.max(untouched, address + size);
  return address;
}

export function release(address: number, size: number): void {
  const freed = { start: address, end: address + size };
  let index = gaps.findIndex((gap) => gap.start > address);
  if (index < 0) index = gaps.length;
  if (gaps[index]?.start === freed.end) freed.end = gaps.splice(index, 1)[0].end;
  if (gaps[index - 1]?.end === freed.start) freed.start = gaps.splice(--index, 1)[0].start;
  if (freed.end === top) top = freed.start;
  else gaps.splice(index, 0, freed);
}

export const isHeapIdle = (): boolean => heapUsers.size === 0 && top === HEAP_BASE;

/** Replaces an idle memory with a small one. Kernels are bound to it when they are next loaded. */
export function renewHeap(): void {
  memory.grow(0); // Ends the views that anyone has kept.
  memory = newMemory();
  untouched = HEAP_BASE;
}

/** `size` is all linear memory. `used` is what live jobs hold. */
export function heapStatus(): { size: number; used: number } {
  const free = gaps.reduce((sum, gap) => sum + gap.end - gap.start, 0);
  return { size: memory.buffer.byteLength, used: top - HEAP_BASE - free };
}

/** Typed views of the heap. A view dies when memory grows: keep none across an allocation or an `await`. */
export const view = {
  u8: (address: number, length: number) => new Uint8Array(memory.buffer, address, length),
  u16: (address: number, length: number) => new Uint16Array(memory.buffer, address, length),
  i16: (address: number, length: number) => new Int16Array(memory.buffer, address, length),
  u32: (address: number, length: number) => new Uint32Array(memory.buffer, address, length),
  i32: (address: number, length: number) => new Int32Array(memory.buffer, address, length),
  f32: (address: number, length: number) => new Float32Array(memory.buffer, address, length),
  f64: (address: number, length: number) => new Float64Array(memory.buffer, address, length),
};

export function bytesOf(data: ArrayBufferView): Uint8Array {
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

/** Copies within the heap. The ranges may overlap. */
export function move(target: number, source: number, bytes: number): void {
  new Uint8Array(memory.buffer).copyWithin(target, source, source + bytes);
}
