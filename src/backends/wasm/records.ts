// What the generated `#kernels/<module>` files build on to read and write the records of assembly/.
import type { RecordType } from "#kernels/index";
import { memory } from "./heap.ts";

/** Empty once memory has grown. */
let bytes = new Uint8Array(0);
let fields = new DataView(bytes.buffer);

function heap(): DataView {
  if (bytes.length === 0) [bytes, fields] = [new Uint8Array(memory.buffer), new DataView(memory.buffer)];
  return fields;
}

export function recordType<Fields>(
  size: number,
  set: RecordType<Fields>["set"],
  get: (view: DataView, offset: number) => Required<Fields>,
): RecordType<Fields> {
  return {
    bytes: size,
    set,
    write(address, values) {
      set(heap(), address, values);
      return address;
    },
    read: (address) => get(heap(), address),
    update: (address, values) => set(heap(), address, Object.assign(get(heap(), address), values) as Fields),
  };
}

/** A kernel takes a record's address, or its fields. Those go to `area`, where they last only for that call. */
export function passed<Fields>(type: RecordType<Fields>, record: Fields | number, area: number): number {
  return typeof record === "number" ? record : type.write(area, record);
}
