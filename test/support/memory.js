// Measures what a job really holds, by the runtime's own figures rather than the job's count.
import assert from "node:assert/strict";
import { heapStatus, renewHeap } from "../../dist/backends/wasm/heap.js";
import { MemoryBudget } from "../../dist/index.js";
import { foreignBytes, foreignHeaps } from "../../dist/memory/foreign.js";
import { memoryBytes } from "../../dist/memory/need.js";

export const MIB = 2 ** 20;

/** Dead buffers are freed in the background after a collection, and the next one waits for that. */
export function liveJavaScriptBytes() {
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** Leaves the heaps as a new process has them. */
export function freshHeaps() {
  for (const heap of foreignHeaps()) heap.drop();
  renewHeap();
}

/** The most that `run(options)` asks its budget for. */
export async function statedBytes(run) {
  let stated = 0;
  const budget = new MemoryBudget(2 ** 31);
  budget.lease = (onExpiry) => {
    const lease = MemoryBudget.prototype.lease.call(budget, onExpiry);
    const growTo = (need) => {
      stated = Math.max(stated, memoryBytes(need));
      return lease.growTo(need);
    };
    return { ...lease, growTo, advanceTo: growTo };
  };
  await run({ budget, threads: 1, backend: "simd" });
  return Math.ceil(stated);
}

/** The heaps' sizes and the live JavaScript memory of `run(options)` together, half way through each stage and at the end. */
export async function measuredBytes(run, memoryBytes) {
  freshHeaps();
  const [emptyHeap, before] = [heapStatus().size, liveJavaScriptBytes()];
  const seen = new Set();
  let [live, foreign] = [0, 0];
  const onProgress = ({ stage, fraction }) => {
    foreign = Math.max(foreign, foreignBytes());
    const point = `${stage} ${Math.floor(2 * fraction)}`;
    if (fraction >= 0.5 && !seen.has(point)) live = Math.max(live, liveJavaScriptBytes() - before);
    seen.add(point);
  };
  await run({ onProgress, limits: { memoryBytes }, threads: 1, backend: "simd" });
  return heapStatus().size - emptyHeap + Math.max(foreign, foreignBytes()) + live;
}

/** A job that is held to what it states fails if it takes more. One that is given less is refused. */
export async function expectWithinStatement(run) {
  const stated = await statedBytes(run);
  const within = (memoryBytes) => run({ limits: { memoryBytes }, threads: 1, backend: "simd" });
  await within(stated);
  await assert.rejects(within(stated / 20), { code: "too-large" });
}
