// Memory that no job has reserved but that is still there: WebAssembly heaps stay as large as they have ever been.
// The only way to shrink one is to replace it.
import { pool } from "../backends/threads/pool.ts";
import { heapStatus, isHeapIdle, renewHeap } from "../backends/wasm/heap.ts";
import { foreignHeaps } from "./foreign.ts";
import { dropIndexes, indexesBytes } from "./indexes.ts";
import { type Memory, memoryBytes } from "./need.ts";

interface Surplus {
  bytes: number;
  /** Absent while jobs work in that heap. */
  drop?(): void;
}

function surpluses(reserved: Memory): Surplus[] {
  const { size, used } = heapStatus();
  const main = { bytes: size - Math.max(used, reserved.heap), drop: isHeapIdle() ? renewHeap : undefined };
  const foreign = foreignHeaps().map((heap) => ({
    bytes: heap.size - (reserved.foreign[heap.name] ?? 0),
    drop: () => heap.drop(),
  }));
  const threads = pool.idle.map((hand) => ({ bytes: hand.bytes, drop: () => hand.shrink() }));
  const indexes = { bytes: indexesBytes(), drop: dropIndexes };
  return [main, indexes, ...foreign, ...threads].filter(({ bytes }) => bytes > 0).sort((a, b) => b.bytes - a.bytes);
}

const sumOf = (list: Surplus[]): number => list.reduce((sum, { bytes }) => sum + bytes, 0);

/** Whether `reserved`, with the surplus that cannot be dropped now, stays within `ceiling`. */
export function hasRoom(reserved: Memory, ceiling: number): boolean {
  return memoryBytes(reserved) + sumOf(surpluses(reserved).filter(({ drop }) => !drop)) <= ceiling;
}

/** Drops heaps, the most wasteful first, until `reserved` and the surplus that is left stay within `ceiling`. */
export function makeRoom(reserved: Memory, ceiling: number): void {
  const all = surpluses(reserved);
  let excess = memoryBytes(reserved) + sumOf(all) - ceiling;
  for (const { bytes, drop } of all) {
    if (excess <= 0 || !drop) continue;
    drop();
    excess -= bytes;
  }
}
