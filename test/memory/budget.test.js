import { expect, onTestFinished, test, vi } from "vitest";
import { heapStatus } from "../../dist/backends/wasm/heap.js";
import { decode, encode, MemoryBudget, thumbnail } from "../../dist/index.js";
import { foreignBytes } from "../../dist/memory/foreign.js";
import { freshHeaps, MIB, statedBytes } from "../support/memory.js";
import { chunked, drawn, synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const leases = (budget, count) => Array.from({ length: count }, () => budget.lease(() => {}));

/** Puts this test on a clock that only the test moves. */
function withFakeClock() {
  vi.useFakeTimers();
  onTestFinished(vi.useRealTimers);
}

test("waiters go in order, and the queue is bounded", async () => {
  const budget = new MemoryBudget(100, { maxWaiting: 2 });
  const [holder, first, second, extra] = leases(budget, 4);
  const order = [];
  await holder.growTo(60);
  const waiting = [first, second].map((lease, index) => lease.growTo(45).then(() => order.push(index)));
  await expect(extra.growTo(50)).rejects.toMatchObject(failure("busy", /Too many/));
  holder.release();
  await Promise.all(waiting);
  expect([order, budget.status]).toEqual([[0, 1], { reservedBytes: 90, waiting: 0 }]);
});

test("small jobs pass a waiting large one, and after a while only if they leave it room", async () => {
  withFakeClock();
  const budget = new MemoryBudget(100);
  const [holder, large, early, late, tiny] = leases(budget, 5);
  await holder.growTo(50);
  const waiting = large.growTo(90);
  expect(early.tryToGrowTo({ held: 20 })).toBe(true);
  early.release();
  await vi.advanceTimersByTimeAsync(1000);
  expect([late.tryToGrowTo({ held: 20 }), tiny.tryToGrowTo({ held: 3 })]).toEqual([false, true]);
  holder.release();
  await Promise.all([waiting, vi.advanceTimersByTimeAsync(20)]);
  expect(budget.status.reservedBytes).toBe(93);
});

test("large jobs leave room for a small one", async () => {
  const [first, second, small] = leases(new MemoryBudget(160), 3);
  await first.growTo(80);
  expect([second.tryToGrowTo({ held: 80 }), small.tryToGrowTo({ held: 10 })]).toEqual([false, true]);
});

test("a job whose source stalls keeps its memory until another waits for it, and then fails at once", async () => {
  const { bytes } = await encode(synthetic(900, 700), { quality: 95 });
  const budget = new MemoryBudget(3 * MIB);
  const options = { budget, threads: 1 };
  await decode(bytes, options);
  withFakeClock();
  let isCancelled = false;
  const source = new ReadableStream({
    start: (stream) => stream.enqueue(bytes.slice(0, 100_000)),
    cancel: () => {
      isCancelled = true;
    },
  });
  const stalled = decode(source, options).catch((error) => error);
  while (budget.status.reservedBytes === 0) await vi.advanceTimersByTimeAsync(1);
  await vi.advanceTimersByTimeAsync(30_000);
  expect(budget.status.reservedBytes).toBeGreaterThan(2 * MIB);
  const next = decode(bytes, options);
  while (!isCancelled) await vi.advanceTimersByTimeAsync(100);
  expect(await stalled).toMatchObject(failure("busy", /source stalled/));
  expect((await next).width).toBe(900);
});

test.each(["htj2k", "webp", "bmp", "vq"])(
  "streamed %s jobs queue, whether or not their length is known",
  async (format) => {
    const { bytes } = await encode(synthetic(500, 400), {
      format,
      ...(format === "vq" ? { codewords: 16 } : { lossless: true }),
    });
    const needed = await statedBytes((common) => decode(chunked(bytes, 8192), common));
    for (const size of [undefined, bytes.length]) {
      const budget = new MemoryBudget(1.1 * needed, { maxWaitMs: 100_000 });
      const source = () => Object.assign(chunked(bytes, 8192), { size });
      const images = await Promise.all(Array.from({ length: 8 }, () => decode(source(), { budget })));
      expect([images.length, budget.status]).toEqual([8, { reservedBytes: 0, waiting: 0 }]);
    }
  },
);

test("heaps that have grown are dropped when their room is needed", async () => {
  const options = { budget: new MemoryBudget(40 * MIB), threads: 1 };
  const large = () =>
    thumbnail(
      drawn(3600, 2700, 3, () => 9),
      { rotate: 90, effort: 0, quality: 1, ...options },
    );
  freshHeaps();
  await large();
  expect(heapStatus().size).toBeGreaterThan(27 * MIB);
  await encode(synthetic(640, 480, 4), { format: "webp", ...options });
  expect([heapStatus().size < 4 * MIB, foreignBytes() >= 16 * MIB]).toEqual([true, true]);
  await large();
  expect(heapStatus().size + foreignBytes()).toBeLessThan(options.budget.heapCeiling);
});

test("two jobs that each wait for the other's memory do not both fail", async () => {
  const budget = new MemoryBudget(100);
  const both = leases(budget, 2);
  for (const lease of both) await lease.growTo(45);
  const outcomes = await Promise.allSettled(both.map((lease) => lease.growTo(80).finally(lease.release)));
  expect(outcomes.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
});

test("a job that is abandoned loses its memory, and cannot touch it if it wakes", async () => {
  const budget = new MemoryBudget(2 ** 24, { leaseMs: 60_000 });
  const { bytes } = await encode(synthetic(900, 700), { quality: 95 });
  let source;
  const abandoned = decode(
    new ReadableStream({
      start: (stream) => {
        source = stream;
        stream.enqueue(bytes.slice(0, 100_000));
      },
    }),
    { budget },
  );
  await expect.poll(() => heapStatus().used, { timeout: 30_000 }).toBeGreaterThan(0);
  vi.setSystemTime(Date.now() + 60_001);
  onTestFinished(vi.useRealTimers);
  expect([budget.status.reservedBytes, heapStatus().used]).toEqual([0, 0]);
  source.enqueue(bytes.slice(100_000));
  await expect(abandoned).rejects.toMatchObject(failure("busy", /longer than 60000 ms/));
});
