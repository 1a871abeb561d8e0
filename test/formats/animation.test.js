// Frames, read and written, against sharp, gifsicle and ffmpeg.
import { writeFileSync } from "node:fs";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { decode, decodeFrames, encode, probe, thumbnail } from "../../dist/index.js";
import { inTempFolder, listShared, readShared, run } from "../support/files.js";
import { MIB, measuredBytes, statedBytes } from "../support/memory.js";
import { hasShared, hasTools } from "../support/needs.js";
import { chunked, drawn, maxError, pixelAt, psnr, ranged, rgbaOf, synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";

/** The colour under a clear pixel does not show. */
function visible(rgba) {
  const words = new Uint32Array(new Uint8Array(rgba).buffer);
  for (let at = 0; at < words.length; at++) if (words[at] >>> 24 === 0) words[at] = 0;
  return new Uint8Array(words.buffer);
}
const joined = (frames) =>
  visible(
    Buffer.concat(frames.map((frame) => (frame.channels === 4 && frame.depth === 8 ? frame.data : rgbaOf(frame)))),
  );

async function framesOf(source, options) {
  const frames = [];
  for await (const frame of decodeFrames(source, options)) frames.push(frame);
  return frames;
}

/** All frames as RGBA, and their timing, by another program. */
async function theirs(bytes) {
  if (bytes[0] !== 0x89) {
    const { delay, loop } = await sharp(bytes, { animated: true }).metadata();
    return { data: visible(await sharp(bytes, { animated: true }).ensureAlpha().raw().toBuffer()), delay, loop };
  }
  return inTempFolder((cwd) => {
    writeFileSync(`${cwd}/in.png`, bytes);
    const input = ["-v", "error", "-f", "apng", "-i", "in.png"];
    const data = run("ffmpeg", [...input, "-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", "rgba", "-"], {
      cwd,
    });
    const times = `${run("ffprobe", [...input, "-show_entries", "packet=duration_time", "-of", "csv=p=0"], { cwd })}`;
    return { data: visible(data), delay: times.match(/[\d.]+/g).map((seconds) => Math.round(1000 * seconds)) };
  });
}

const hasPeers = hasTools("ffmpeg", "ffprobe", "gifsicle");

describe.runIf(hasShared() && hasPeers)("the corpus", () => {
  const paths = listShared("corpus/animation", /\.(gif|a?png|webp)$/).filter((path) => !path.includes("muybridge"));

  test.each(paths)("%s has the frames and timing that others see", async (path) => {
    const bytes = readShared(path);
    const [frames, expected, info] = [await framesOf(bytes), await theirs(bytes), await probe(bytes)];
    // sharp shows a canvas that is not yet covered as black, where browsers leave it clear.
    const from = path.includes("high-color") ? -frames[0].data.length : 0;
    expect(maxError(joined(frames).subarray(from), expected.data.subarray(from))).toBeLessThanOrEqual(
      path.endsWith("gif") ? 0 : 1,
    );
    expect(info.frames).toBe(frames.length);
    if (frames.length === 1) return;
    // Others show a frame of no length for 100 ms, as browsers do.
    expect(frames.map(({ durationMs }, at) => Math.round(durationMs) || expected.delay[at])).toEqual(expected.delay);
    expect(info.loop).toBe(expected.loop ?? info.loop);
    for (const source of [chunked(bytes, 97), ranged(bytes)])
      expect(maxError(joined(await framesOf(source)), joined(frames))).toBe(0);
    expect((await decode(bytes, { page: 1 })).data).toEqual(frames[1].data);
  });

  test.each(["gif", "png", "webp"])("three-frames.gif keeps its frames as %s", async (format) => {
    const source = readShared("ordinary/three-frames.gif");
    const { bytes, warnings } = await thumbnail(chunked(source, 50), { width: 32, format, anim: true, quality: 100 });
    const frames = await framesOf(bytes);
    const colors = frames.map((frame) => pixelAt(frame, 9, 9).map((level) => Math.round(level / 255)));
    expect([colors, (await theirs(bytes)).delay, warnings]).toEqual([
      [
        [1, 0, 0, 1],
        [0, 1, 0, 1],
        [0, 0, 1, 1],
      ],
      [200, 200, 200],
      [],
    ]);
    const still = await thumbnail(source, { width: 32, format, anim: false });
    expect([(await probe(still.bytes)).frames, still.warnings]).toEqual([1, [expect.stringMatching(/only the first/)]]);
  });

  test.each(["gif", "png", "webp"])(
    "a screen recording as %s is exact and stores only what changed",
    async (format) => {
      const source = run("gifsicle", ["#0-39"], { input: readShared("corpus/animation/gifplayer-muybridge.gif") });
      const { bytes } = await encode(source, { format, anim: true, lossless: format === "webp" });
      const [ours, expected] = [await theirs(bytes), await theirs(source)];
      expect([Buffer.compare(ours.data, expected.data), ours.delay]).toEqual([0, expected.delay]);
      expect(bytes.length).toBeLessThan(2.5 * source.length);
    },
  );
});

/** A square that moves over a background, which is clear unless `isOpaque`. */
const moving = (count, isOpaque = false) =>
  Array.from({ length: count }, (_, index) => ({
    ...drawn(41, 31, 4, (x, y, channel) => {
      const isInside = Math.abs(x - 7 - 5 * Math.min(index, 4)) < 5 && Math.abs(y - 9 - Math.min(index, 4)) < 4;
      return isInside ? [200, 9 * y, 30, 255][channel] : isOpaque ? [6 * x, 0, 90, 255][channel] : 0;
    }),
    durationMs: 30 + 10 * index,
  }));

describe.runIf(hasPeers).each(["gif", "png", "webp"])("frames written as %s", (format) => {
  const exact = { format, lossless: format === "webp" };

  test.each([false, true])("come back in others, opaque: %s", async (isOpaque) => {
    const frames = moving(6, isOpaque);
    const { bytes, warnings } = await encode({ frames, loop: 3 }, exact);
    const back = await theirs(bytes);
    expect([maxError(back.data, joined(frames)), back.delay, warnings]).toEqual([0, [30, 40, 50, 60, 70, 80], []]);
    expect([back.loop ?? 3, (await probe(bytes)).loop]).toEqual([3, 3]);
    expect(maxError(joined(await framesOf(bytes)), joined(frames))).toBe(0);
    if (format === "gif") run("gifsicle", ["--info"], { input: bytes });
    // The alpha flag covers the clear parts of blended frames too, even where the canvas stays opaque.
    if (format === "webp") expect(bytes[20] & 0x10).toBe(0x10);
  });

  test("may be photos from a generator, and go to a sink", async () => {
    const frames = [1, 2, 3].map((seed) => ({ ...synthetic(90, 60, 3, { seed }), durationMs: 100 / 3 }));
    const pieces = [];
    const whole = await encode({ frames }, { format, quality: 95 });
    const result = await encode(
      { frames: frames.values() },
      { format, quality: 95, sink: (piece) => pieces.push(piece) },
    );
    expect([result.bytes.length, Buffer.compare(Buffer.concat(pieces), whole.bytes)]).toEqual([0, 0]);
    const back = await theirs(whole.bytes);
    expect(psnr(back.data, joined(frames))).toBeGreaterThan(33);
    expect(back.delay.reduce((sum, ms) => sum + ms)).toBe(100);
  });

  test("make a still if there is one", async () =>
    expect(await probe((await encode({ frames: moving(1) }, exact)).bytes)).toMatchObject({ frames: 1 }));

  test("take memory that does not grow with their number", async () => {
    const [one, other] = [1, 2].map((seed) => ({ ...synthetic(160, 90, 4, { seed }), durationMs: 10 }));
    const work = (count) => (common) =>
      encode(
        { frames: Array.from({ length: count }, (_, index) => (index % 20 ? one : other)) },
        { format, effort: 0, ...common },
      );
    const stated = await statedBytes(work(100));
    expect(stated).toBeLessThan((await statedBytes(work(4))) + 2 * MIB);
    expect(await measuredBytes(work(100), stated)).toBeLessThan(stated + MIB);
  });

  test("are corrupt when cut, and partial gives the whole ones", async () => {
    const { bytes } = await encode({ frames: [1, 2, 3].map((seed) => synthetic(40, 30, 3, { seed })) }, { format });
    const cut = bytes.subarray(0, bytes.length - 100);
    await expect(framesOf(cut)).rejects.toMatchObject(failure("corrupt-input"));
    expect((await framesOf(cut, { partial: true })).slice(0, 2).map(({ data }) => data)).toEqual(
      (await framesOf(bytes)).slice(0, 2).map(({ data }) => data),
    );
  });

  test("are held to the limits before any is decoded", async () => {
    const { bytes } = await encode({ frames: moving(6) }, exact);
    const onProgress = () => expect.unreachable();
    for (const limits of [{ frames: 5 }, { pixels: 5 * 41 * 31 }]) {
      const refusal = failure("too-large", new RegExp(`limits.${Object.keys(limits)}`));
      await expect(encode(bytes, { format: "gif", limits, onProgress })).rejects.toMatchObject(refusal);
      await expect(framesOf(chunked(bytes, 64), { limits })).rejects.toMatchObject(refusal);
    }
  });
});

test("gravity auto picks one window for all frames, and effects apply to each", async () => {
  const frames = [0, 1].map((index) =>
    drawn(90, 30, 3, (x, y) => (Math.floor(x / 30) === 2 * index ? 255 * ((x + y) % 2) : 100)),
  );
  const options = { width: 30, height: 30, fit: "cover", gravity: "auto", brightness: 2, format: "png" };
  const [first, second] = await framesOf((await thumbnail({ frames }, options)).bytes);
  expect([pixelAt(first, 1, 0), pixelAt(second, 1, 0)]).toEqual([
    [255, 255, 255, 255],
    [200, 200, 200, 255],
  ]);
});

test.each([
  [{ frames: [] }, {}, /at least one frame/],
  [{ frames: [synthetic(4, 4), synthetic(5, 4)] }, {}, /Frame 1 is 5 x 4/],
  [{ frames: moving(2), loop: -1 }, {}, /loop must be/],
  [{ frames: moving(2) }, { format: "webp", targetBytes: 999 }, /cannot be held to a size/],
])("frames that make no sense are refused: %#", (picture, options, words) =>
  expect(encode(picture, options)).rejects.toMatchObject(failure("invalid-option", words)),
);

test("frames in a format without them, or half-clear pixels in a GIF, warn", async () => {
  expect((await encode({ frames: moving(2, true) }, { format: "jpeg" })).warnings).toEqual([
    expect.stringMatching(/only the first/),
  ]);
  expect((await encode(synthetic(9, 9, 4), { format: "gif" })).warnings).toEqual([
    expect.stringMatching(/clear or opaque/),
  ]);
});

test("leaving the loop ends the job and closes the source", async () => {
  const { bytes } = await encode({ frames: moving(6) }, { format: "gif" });
  let isClosed = false;
  async function* source() {
    try {
      for (;;) yield bytes;
    } finally {
      isClosed = true;
    }
  }
  for await (const _ of decodeFrames(source())) break;
  await expect.poll(() => isClosed).toBe(true);
});

test("a lossy WebP spends nothing on what lies unchanged between two changes", async () => {
  const ground = synthetic(200, 160);
  const frames = [0, 100, 200].map((shade) =>
    drawn(200, 160, 3, (x, y, channel) =>
      (x < 9 && y < 9) || (x > 190 && y > 150) ? shade : ground.data[3 * (200 * y + x) + channel],
    ),
  );
  const [{ bytes }, still] = [await encode({ frames }, { format: "webp" }), await encode(ground, { format: "webp" })];
  expect(bytes.length).toBeLessThan(1.4 * still.bytes.length);
  const last = await sharp(bytes, { page: 2 }).removeAlpha().raw().toBuffer();
  expect(psnr(last, frames[2].data)).toBeGreaterThan(psnr((await decode(still.bytes)).data, ground.data) - 1);
  expect(Math.abs(last[0] - 200)).toBeLessThan(20);
});

test.each(["gif", "png", "webp"])(
  "an opaque animated %s is padded with white, as its first frame is",
  async (format) => {
    const frames = [0, 99].map((level) => drawn(4, 4, 3, () => level));
    const { bytes } = await encode({ frames }, { format });
    const padded = await thumbnail(bytes, { width: 8, height: 4, fit: "pad", format: "gif" });
    for (const frame of await framesOf(padded.bytes)) expect(pixelAt(frame, 0, 0)).toEqual([255, 255, 255, 255]);
  },
);

test.each([2, 1000])("a GIF's frame of %i colours is cleared to transparent in sharp too", async (colors) => {
  const opaque = drawn(40, 25, 4, (x, y, channel) =>
    channel === 3 ? 255 : [(6 * x) % colors, (10 * y) % colors, 99 * (x % 2)][channel],
  );
  const { bytes } = await encode({ frames: [opaque, drawn(40, 25, 4, (x) => (x < 9 ? 0 : 255))] }, { format: "gif" });
  expect((await sharp(bytes, { page: 1 }).ensureAlpha().raw().toBuffer())[3]).toBe(0);
});

test("60 frames a second become 50 in a GIF, with no delay that browsers stretch to 100 ms", async () => {
  const frames = [0, 1, 2].map((level) => ({ ...drawn(2, 2, 1, () => level), durationMs: 1000 / 60 }));
  const { bytes, warnings } = await encode({ frames }, { format: "gif" });
  expect([(await sharp(bytes).metadata()).delay, warnings]).toEqual([[20, 20, 20], [expect.stringMatching(/slowed/)]]);
});
