import { constants, deflateSync, inflateSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { view } from "../../dist/backends/wasm/heap.js";
import { Job } from "../../dist/core/job.js";
import { Deflater, Inflater } from "../../dist/io/zlib.js";

function generator(seed) {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return (state >>> 8) % limit;
  };
}

const next = generator(7);
const words = Array.from({ length: 300 }, () => Buffer.from(Array.from({ length: 2 + next(9) }, () => 97 + next(26))));
const far = Buffer.from(Array.from({ length: 32768 }, () => next(256)));
const INPUTS = {
  nothing: Buffer.alloc(0),
  "one byte": Buffer.of(5),
  zeros: Buffer.alloc(700_000),
  noise: Buffer.from(Array.from({ length: 300_000 }, () => next(256))),
  words: Buffer.concat(Array.from({ length: 60_000 }, () => words[next(1 + next(300))])),
  "short periods": Buffer.concat(
    Array.from({ length: 400 }, (_, index) => Buffer.alloc(900, far.subarray(index, index + 1 + (index % 20)))),
  ),
  "the longest distance": Buffer.concat([far, far, far, far, far, far]),
  // Counts that halve from symbol to symbol ask for codes of more than 15 bits.
  skewed: Buffer.from(Array.from({ length: 400_000 }, () => Math.clz32(next(1 << 24)) * 8 + next(8))),
};

async function inJob(backend, work) {
  const job = new Job({ backend });
  try {
    return await work(job);
  } finally {
    await job[Symbol.asyncDispose]();
  }
}

function inflateAll(inflater, bytes, step) {
  const parts = [];
  inflater.restart();
  for (let at = 0; at < bytes.length && inflater.state === "open"; at += step) {
    inflater.push(bytes.subarray(at, at + step));
    for (let span = inflater.pull(); span; span = inflater.pull())
      parts.push(view.u8(span.address, span.length).slice());
  }
  return Buffer.concat(parts);
}

function deflateAll(deflater, bytes, level, step) {
  const parts = [];
  for (let at = 0; at === 0 || at < bytes.length; at += step)
    parts.push(deflater.push(bytes.subarray(at, at + step), level, at + step >= bytes.length));
  return Buffer.concat(parts);
}

describe.each(["reference", "simd"])("zlib streams on %s", (backend) => {
  test.each(Object.keys(INPUTS))("reads what zlib writes of %s", (name) =>
    inJob(backend, async (job) => {
      const inflater = await Inflater.open(job);
      const ways = [
        { level: 0 },
        { level: 1 },
        { level: 9 },
        { strategy: constants.Z_FIXED },
        { strategy: constants.Z_HUFFMAN_ONLY },
        { memLevel: 1 },
      ];
      for (const way of ways)
        for (const step of [7, 4099, 1 << 20]) {
          expect(inflateAll(inflater, deflateSync(INPUTS[name], way), step).equals(INPUTS[name])).toBe(true);
          expect(inflater.state).toBe("ended");
        }
    }),
  );

  test.each(Object.keys(INPUTS))("zlib reads what it writes of %s", (name) =>
    inJob(backend, async (job) => {
      const deflater = await Deflater.open(job);
      for (const level of [0, 2, 3, 6, 9])
        for (const step of [5003, 1 << 20])
          expect(inflateSync(deflateAll(deflater, INPUTS[name], level, step)).equals(INPUTS[name])).toBe(true);
      expect(deflateAll(deflater, INPUTS[name], 6, 1 << 20).length).toBeLessThan(
        1.05 * deflateSync(INPUTS[name]).length + 64,
      );
    }),
  );

  test("an earlier stream does not change the bytes", () =>
    inJob(backend, async (job) => {
      const deflater = await Deflater.open(job);
      const first = deflateAll(deflater, INPUTS.words, 4, 50_000);
      deflateAll(deflater, INPUTS.skewed, 7, 70_000);
      expect(deflateAll(deflater, INPUTS.words, 4, 50_000).equals(first)).toBe(true);
    }));

  test("a damaged stream ends where zlib's does, with zlib's bytes", () =>
    inJob(backend, async (job) => {
      const inflater = await Inflater.open(job);
      const whole = deflateSync(INPUTS.words.subarray(0, 3000));
      let refusals = 0;
      for (let at = 2; at < 400; at++) {
        const bytes = Buffer.from(whole.subarray(0, -4));
        bytes[at] ^= 1 << (at % 8);
        const ours = inflateAll(inflater, bytes, 50);
        let theirs;
        try {
          theirs = inflateSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH });
        } catch {
          expect(inflater.state).not.toBe("open");
          refusals += inflater.state === "damaged";
          continue;
        }
        expect(ours.equals(theirs)).toBe(true);
      }
      expect(refusals).toBeGreaterThan(30);
    }));
});
