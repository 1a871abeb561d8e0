// Values on their way between threads. Typed arrays travel as bare buffers, since Deno visits every element of one
// that is in a message, and large buffers are handed over rather than copied.

import { bytesOf } from "../wasm/heap.ts";
import type { Transferred } from "./port.ts";

const VIEWS = {
  Uint8ClampedArray,
  Uint16Array,
  Int16Array,
  Uint32Array,
  Int32Array,
  Float32Array,
  Float64Array,
  Uint8Array,
};
/** A smaller buffer is copied, as it may be a constant that its module goes on using. */
const HAND_OVER_BYTES = 64 * 1024;

interface PackedView {
  viewType: keyof typeof VIEWS;
  buffer: ArrayBufferLike;
  offset: number;
  length: number;
}

/** A copy of arrays and plain objects, however deep. `replace` sees each object first, and may return what stands for it. */
export function mapObjects(value: unknown, replace: (object: object, key?: string) => unknown, key?: string): unknown {
  if ((typeof value !== "object" && typeof value !== "function") || value === null) return value;
  const replaced = replace(value, key);
  if (replaced !== undefined) return replaced;
  if (Array.isArray(value)) return value.map((item) => mapObjects(item, replace));
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, mapObjects(item, replace, name)]));
}

/** With copies of its arrays. A Buffer's own `slice` would not make one. */
export const copied = <T>(value: T): T =>
  mapObjects(value, (object) => {
    if (!ArrayBuffer.isView(object)) return undefined;
    return object instanceof Uint8Array ? new Uint8Array(object) : (object as Uint16Array).slice();
  }) as T;

/** With `givesAway`, a large array that has its buffer to itself is empty once the parcel is sent. */
export function pack(value: unknown, givesAway: boolean): [parcel: unknown, transfer: Transferred[]] {
  const transfer = new Set<Transferred>();
  const parcel = mapObjects(value, (object): PackedView | undefined => {
    if (object instanceof MessagePort) transfer.add(object);
    if (!ArrayBuffer.isView(object)) return undefined;
    const names = Object.keys(VIEWS) as (keyof typeof VIEWS)[];
    const viewType = names.find((name) => object instanceof VIEWS[name]) as keyof typeof VIEWS;
    const { buffer, byteOffset, byteLength, length } = object as Uint8Array;
    if (!(buffer instanceof ArrayBuffer)) return { viewType, buffer, offset: byteOffset, length };
    const isGiven = givesAway && byteLength === buffer.byteLength && byteLength >= HAND_OVER_BYTES;
    const own = isGiven ? buffer : bytesOf(object).slice().buffer;
    transfer.add(own);
    return { viewType, buffer: own, offset: 0, length };
  });
  return [parcel, [...transfer]];
}

export function unpack(parcel: unknown): unknown {
  return mapObjects(parcel, (object) => {
    if (!("viewType" in object)) return undefined;
    const { viewType, buffer, offset, length } = object as PackedView;
    return new VIEWS[viewType](buffer as ArrayBuffer, offset, length);
  });
}

/** A page has shared memory only if it is cross-origin isolated. */
export const canShareMemory = (): boolean =>
  typeof SharedArrayBuffer === "function" && globalThis.crossOriginIsolated !== false;

/** `bytes` in a form that many threads can be sent without a copy each, where the platform has one. */
export function sharable(bytes: Uint8Array): Uint8Array {
  if (!canShareMemory()) return bytes;
  const copy = new Uint8Array(new SharedArrayBuffer(bytes.length));
  copy.set(bytes);
  return copy;
}
