// Whole jobs on other threads.
import { getEventListeners } from "node:events";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { Pool, pool } from "../../dist/backends/threads/pool.js";
import {
  compare,
  decode,
  decodeFrames,
  decodePlanes,
  dispose,
  encode,
  MemoryBudget,
  thumbnail,
} from "../../dist/index.js";
import { openFile } from "../../dist/node/index.js";
import { inTempFolder, ROOT, run } from "../support/files.js";
import { chunked, synthetic } from "../support/pictures.js";
import { counted, warm } from "../support/pool.js";
import { failure } from "../support/tools.js";
import { withCores } from "./support.js";

withCores(2);

const image = synthetic(640, 480);
const photo = (await encode(image, { threads: 1 })).bytes;
const simd = { backend: "simd" };
const atOnce = (count, call) => Promise.all(Array.from({ length: count }, (_, index) => call(index)));

/** Runs `call` beside a job that waits for its source, and with a thread idle, which sends it there. */
async function away(call) {
  let release;
  const coming = new Promise((_, reject) => {
    release = reject;
  });
  await warm();
  const company = decode({ size: 100, read: () => coming }).catch(() => undefined);
  const { result, jobs } = await counted(() => Promise.allSettled([call()]));
  release(new Error("It never comes."));
  await company;
  expect(jobs).toBe(1);
  if (result[0].status === "rejected") throw result[0].reason;
  return result[0].value;
}

test("one small call starts no thread, nor do many in turn, nor any with threads: 1", async () => {
  await dispose();
  const { started } = await counted(async () => {
    for (let round = 0; round < 30; round++) await thumbnail(photo, { width: 100 });
    await atOnce(20, () => encode(image, { format: "webp", effort: 0, threads: 1 }));
  });
  expect(started).toBe(0);
});

test("calls made at once run on a thread a core, with the results that they have alone", async () => {
  await dispose();
  const options = (index) => ({ width: 100 + index, metadata: "keep", ...simd });
  const { result, started, jobs } = await counted(() => atOnce(40, (index) => thumbnail(photo, options(index))));
  expect([started, jobs]).toEqual([2, 40]);
  expect(result).toEqual(await atOnce(40, (index) => thumbnail(photo, { ...options(index), threads: 1 })));
});

describe("on another thread", () => {
  const large = synthetic(900, 700, 4, { depth: 16 });

  test.each([
    ["a Buffer", () => Buffer.from(photo)],
    ["an ArrayBuffer", () => photo.slice().buffer],
    ["a Blob", () => new Blob([photo])],
    ["a stream", () => chunked(photo, 1000)],
    ["a ByteSource", () => ({ size: photo.length, read: async (at, length) => photo.subarray(at, at + length) })],
    ["an ImageData", () => Object.create({ width: 640, height: 360, data: new Uint8ClampedArray(image.data.buffer) })],
  ])("%s is read as it is here", async (_, make) =>
    expect(await away(() => thumbnail(make(), { width: 300, ...simd }))).toEqual(
      await thumbnail(make(), { width: 300, threads: 1, ...simd }),
    ),
  );

  test("the caller's arrays stay the caller's", async () => {
    const { bytes } = await away(() => encode(large, { format: "png", effort: 0 }));
    expect(large.data).toHaveLength(900 * 700 * 4);
    expect(await away(() => compare(large, bytes))).toMatchObject({ maxError: 0 });
    expect((await away(() => decodePlanes(bytes))).planes[3].data[5]).toBe(large.data[23]);
  });

  test("frames, pieces and progress reach the caller", async () => {
    const [pieces, stages] = [[], new Set()];
    const options = { format: "png", effort: 0 };
    await away(() =>
      encode(image, { ...options, sink: (piece) => pieces.push(piece), onProgress: ({ stage }) => stages.add(stage) }),
    );
    expect([Buffer.concat(pieces).equals((await encode(image, options)).bytes), stages.has("encode")]).toEqual([
      true,
      true,
    ]);
    const frames = await away(async () => {
      for await (const frame of decodeFrames(photo)) return [frame];
    });
    expect(Buffer.compare(frames[0].data, (await decode(photo)).data)).toBe(0);
  });

  test("images, frames and planes may be of any class, with fields of their own", async () => {
    class Own {
      self = this;
      draw = () => undefined;
      constructor(fields) {
        Object.assign(this, fields);
      }
    }
    const small = synthetic(200, 150);
    const frames = [70, 30].map((durationMs) => ({ ...small, durationMs }));
    const plane = {
      width: 200,
      height: 150,
      depth: 8,
      signed: true,
      dx: 2,
      dy: 1,
      data: new Int32Array(30_000).fill(-3),
    };
    const tangled = { ...small };
    tangled.self = tangled;
    for (const [own, plain, format] of [
      [tangled, small, "gif"],
      [{ frames: frames.map((frame) => new Own(frame)) }, { frames }, "gif"],
      [{ frames: frames.map((frame) => new Own(frame)).values() }, { frames }, "gif"],
      [{ planes: [new Own(plane)] }, { planes: [plane] }, "jpeg2000"],
    ])
      expect(await away(() => encode(own, { format, ...simd }))).toEqual(await encode(plain, { format, threads: 1 }));
  });

  test("errors keep their codes, and the caller's own come back as they are", async () => {
    await expect(away(() => decode(photo.subarray(0, 9000)))).rejects.toMatchObject(
      failure("corrupt-input", /ends early/),
    );
    const own = new Error("mine");
    const onProgress = () => {
      throw own;
    };
    await expect(away(() => decode(photo, { onProgress }))).rejects.toBe(own);
    async function* breaking() {
      yield photo.subarray(0, 9000);
      throw own;
    }
    await expect(away(() => decode(breaking()))).rejects.toMatchObject({ code: "io", cause: own });
    function* frames() {
      yield* [image, image];
      throw own;
    }
    await expect(away(() => encode({ frames: frames() }, { format: "gif" }))).rejects.toBe(own);
  });
});

describe.each([
  ["here", (call) => call({ threads: 1 })],
  ["on another thread", (call) => away(() => call(simd))],
])("%s", (_, place) => {
  test.each(["bmp", "jpeg", "htj2k"])("an iterator may fill one buffer again and again with a %s", async (format) => {
    const { bytes } = await encode(image, { format, threads: 1 });
    async function* refilled(buffer) {
      for (let at = 0; at < bytes.length; at += buffer.length) {
        const part = bytes.subarray(at, at + buffer.length);
        buffer.set(part);
        yield buffer.subarray(0, part.length);
      }
    }
    const { data } = await decode(bytes, { threads: 1 });
    for (const length of [4096, 300_000]) {
      const result = await place((options) => decode(refilled(Buffer.alloc(length)), options));
      expect(Buffer.compare(result.data, data)).toBe(0);
    }
  });

  test.each([
    ["a sink", (stall) => [image, { sink: stall }]],
    [
      "frames",
      (stall) => {
        async function* frames() {
          yield* [image, image];
          await stall();
        }
        return [{ frames: frames() }];
      },
    ],
  ])("a job that waits for %s can be cancelled", async (_, make) => {
    const [cancel, budget] = [new AbortController(), new MemoryBudget(2 ** 28)];
    const [picture, own] = make(() => new Promise(() => setImmediate(() => cancel.abort("enough"))));
    const terms = { format: "gif", signal: cancel.signal, budget, ...own };
    await expect(place((options) => encode(picture, { ...terms, ...options }))).rejects.toBe("enough");
    expect(budget.status.reservedBytes).toBe(0);
  });
});

test("one budget covers the jobs of all threads, each with an outside codec's heap of its own", async () => {
  const budget = new MemoryBudget(30 * 2 ** 20, { maxWaitMs: 100_000 });
  let [most, mostWaiting] = [0, 0];
  const onProgress = () => {
    most = Math.max(most, budget.status.reservedBytes);
    mostWaiting = Math.max(mostWaiting, budget.status.waiting);
  };
  const { jobs } = await counted(() => atOnce(4, () => encode(image, { format: "webp", budget, onProgress })));
  expect([jobs, mostWaiting, most > 16 * 2 ** 20, budget.status.reservedBytes]).toEqual([4, 3, true, 0]);
  expect(pool.idle.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThan(budget.heapCeiling);
});

test("a job inside an outside codec is cancelled by stopping its thread", async () => {
  await dispose();
  const [cancel, budget] = [new AbortController(), new MemoryBudget(2 ** 30)];
  const options = { format: "webp", lossless: true, effort: 9, budget, signal: cancel.signal };
  const { jobs } = pool.counts;
  const outcome = encode(synthetic(2000, 1500), options).then(
    () => "finished",
    (reason) => reason,
  );
  await vi.waitUntil(() => pool.counts.jobs > jobs, { timeout: 60_000 });
  // By now libwebp has the picture, which keeps it for many seconds.
  await setTimeout(500);
  cancel.abort("enough");
  expect([await outcome, pool.idle.length, budget.status.reservedBytes]).toEqual(["enough", 0, 0]);
  expect((await away(() => decode(photo))).width).toBe(640);
});

test("jobs that share a signal cause no listener warning, and remove their listeners", async () => {
  const { signal } = new AbortController();
  const emitWarning = vi.spyOn(process, "emitWarning");
  await atOnce(12, () => thumbnail(photo, { width: 100, signal }));
  expect([emitWarning.mock.calls, getEventListeners(signal, "abort")]).toEqual([[], []]);
});

test("jobs that wait for their sources leave their cores to the jobs that feed them", async () => {
  async function* fed() {
    yield photo.subarray(0, 2000);
    await encode(image, { format: "webp", effort: 0 });
    yield photo.subarray(2000);
  }
  expect((await counted(() => atOnce(3, () => encode(fed(), { format: "webp" })))).jobs).toBe(6);
});

test("a job that stays here lets timers in", async () => {
  let ticks = 0;
  const timer = setInterval(() => ticks++);
  await encode(synthetic(1500, 1000), { format: "jpeg2000", threads: 1 });
  clearInterval(timer);
  expect(ticks).toBeGreaterThan(0);
});

test("where threads cannot start, none is given", async () => {
  const thread = {
    post() {},
    listen() {},
    keepAlive() {},
    stop() {},
    onFailure: (fail) => setTimeout(0, "blocked").then(fail),
  };
  const blocked = new Pool(
    () => thread,
    () => 2,
  );
  expect([await blocked.take(), blocked.isUsable]).toEqual([undefined, false]);
});

test.each([
  ["node", ["--input-type=module", "-e"]],
  [`${ROOT}/node_modules/.bin/deno`, ["eval"]],
])("under %s, jobs and parts run on threads, which do not keep the process alive", (tool, args) => {
  const script = `
    import { encode } from "${ROOT}/dist/index.js";
    import { pool } from "${ROOT}/dist/backends/threads/pool.js";
    import { synthetic } from "${ROOT}/test/support/pictures.js";
    pool.cores = () => 2;
    const run = (threads) => encode(synthetic(1400, 1100), { format: "jpeg2000", lossless: true, backend: "simd", threads });
    const [one, many] = [await run(1), await run(2)];
    console.log(JSON.stringify([one.bytes.join() === many.bytes.join(), pool.counts.jobs, pool.counts.parts > 1, pool.idle.length]));`;
  expect(JSON.parse(run(tool, [...args, script], { cwd: ROOT }))).toEqual([true, 1, true, 3]);
});

test.each([decode, thumbnail, (bytes) => encode({ ...image, data: bytes })])(
  "a detached buffer is a wrong option, in call %#",
  async (call) => {
    const bytes = photo.slice();
    structuredClone(bytes.buffer, { transfer: [bytes.buffer] });
    await expect(call(bytes)).rejects.toMatchObject(failure("invalid-option", /detached/));
  },
);

test("a job's thread reads a local file itself, unless the caller has wrapped its reading", () =>
  inTempFolder(async (folder) => {
    const { bytes } = await encode(image, { format: "pnm", threads: 1 });
    fs.writeFileSync(`${folder}/a.ppm`, bytes);
    const file = await openFile(`${folder}/a.ppm`);
    const readSync = vi.spyOn(fs, "readSync");
    syncBuiltinESMExports();
    const bytesReadHere = async (source) => {
      readSync.mockClear();
      expect((await away(() => decode(source, simd))).data).toEqual(image.data);
      return readSync.mock.results.reduce((sum, { value }) => sum + value, 0);
    };
    try {
      expect(await bytesReadHere(file)).toBeLessThan(bytes.length / 4);
      expect(await bytesReadHere({ ...file, read: (...range) => file.read(...range) })).toBeGreaterThanOrEqual(
        bytes.length,
      );
    } finally {
      readSync.mockRestore();
      syncBuiltinESMExports();
    }
  }));
