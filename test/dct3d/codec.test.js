import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { decode, decodeFrames, encode, optimize, probe, thumbnail } from "../../dist/index.js";
import { edited } from "../bwv/files.js";
import { readShared } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { chunked, drawn, psnr, random, synthetic, toPnm } from "../support/pictures.js";
import { failure, magick } from "../support/tools.js";
import { ffmpeg, fromY4m, movingSquare, planePsnrs, toY4m } from "../support/video.js";
import { decodeAsSpecified } from "./specified.js";

const pack = async (source, options) => (await encode(source, { format: "dct3d", ...options })).bytes;
const unpack = async (bytes, options) => fromY4m((await encode(bytes, { format: "y4m", ...options })).bytes);
const framesOf = async (source, options) => {
  const frames = [];
  for await (const frame of decodeFrames(source, options)) frames.push(frame);
  return frames;
};
const clip = movingSquare(45, 35, 20);
const file = await pack(toY4m(clip));

describe("the format", () => {
  const noise = random(3);
  const flicker = {
    ...movingSquare(17, 9, 8, "mono"),
    frames: Array.from(
      { length: 8 },
      (_, time) => drawn(17, 9, 1, (x) => (x < 8 ? 255 * (time % 2) : noise() < 0.5 ? 0 : 255)).data,
    ),
  };

  test.each([
    ["4:2:0", movingSquare(45, 35, 15), 85, 32],
    ["4:4:4", movingSquare(24, 17, 6, "444"), 97, 41],
    ["one pixel", movingSquare(1, 1, 1), 85, 30],
    ["the coarsest", movingSquare(40, 16, 9, "mono"), 1, 18],
    ["flicker and noise", flicker, 100, 54],
  ])("of %s is what docs/bwv.md says, on both engines", async (_, source, quality, least) => {
    const bytes = await pack(toY4m(source), { quality });
    expect(await pack(toY4m(source), { quality, backend: "reference" })).toEqual(bytes);
    const frames = decodeAsSpecified(bytes);
    for (const backend of ["simd", "reference"])
      expect(await unpack(bytes, { backend })).toEqual({ ...source, frames });
    expect(planePsnrs(source, frames)[0]).toBeGreaterThan(least);
  });

  test("a stored file keeps its samples and its pixels", async () => {
    const bytes = new Uint8Array(readFileSync(new URL("../fixtures/dct3d-slices.bwv", import.meta.url)));
    const hashOf = (frames) => createHash("sha256").update(Buffer.concat(frames)).digest("hex").slice(0, 16);
    expect(hashOf((await unpack(bytes)).frames)).toBe("75a25c1de15711b2");
    expect(hashOf(decodeAsSpecified(bytes))).toBe("75a25c1de15711b2");
    expect(hashOf((await framesOf(bytes)).map(({ data }) => data))).toBe("950dbb1ad8039935");
  });

  test("still cubes take all eight frames, and a cut leaves no ghost", async () => {
    const scenes = [1, 2].map((seed) => random(seed)).map((next) => drawn(16, 8, 1, () => 255 * next()).data);
    const frames = Array.from({ length: 8 }, (_, time) =>
      scenes[0].map((level, at) => (at % 16 < 8 || time < 2 ? level : scenes[1][at])),
    );
    const orders = [];
    decodeAsSpecified(await pack(toY4m({ header: "YUV4MPEG2 W16 H8 Cmono", frames })), (_x, _y, own) =>
      orders.push(own.join("")),
    );
    expect(orders).toEqual(["33333333", "11112222"]);
  });
});

test.runIf(hasShared() && hasTools("ffmpeg"))("it is better than Motion JPEG in half the bytes", async () => {
  const source = readShared("corpus/video/people.y4m");
  const theirs = ffmpeg(source, "-i", "-", "-vf", "setrange=pc", "-c:v", "mjpeg", "-q:v", 4, "-f", "mjpeg", "-");
  const seen = fromY4m(ffmpeg(theirs, "-f", "mjpeg", "-i", "-", "-pix_fmt", "yuvj420p", "-f", "yuv4mpegpipe", "-"));
  const ours = await unpack(await pack(source, { targetBytes: theirs.length >> 1 }));
  expect(planePsnrs(fromY4m(source), ours.frames)[0]).toBeGreaterThan(planePsnrs(fromY4m(source), seen.frames)[0]);
});

describe("a size", () => {
  const source = toY4m(clip);

  test.each([
    ["bytes", () => source],
    ["a stream", () => chunked(source, 999)],
  ])("is met closely for %s", async (_, open) => {
    for (const [options, most] of [
      [{ targetBytes: 2000 }, 2000],
      [{ bpp: 1 }, (45 * 35 * 20) / 8],
    ]) {
      const { length } = await pack(open(), options);
      expect(length).toBeLessThanOrEqual(most);
      expect(length).toBeGreaterThan(0.95 * most);
    }
  });

  test("that is impossible says so", () =>
    expect(pack(source, { targetBytes: 70 })).rejects.toMatchObject(failure("invalid-option", /smallest 3D DCT/)));
});

describe("seeking", () => {
  test.each([
    ["counted", file],
    ["uncounted", undefined],
  ])("page gives each frame of a %s file", async (_, given) => {
    const bytes = given ?? (await pack(chunked(toY4m(clip), 500)));
    const frames = await framesOf(bytes);
    expect(await probe(chunked(bytes, 50))).toMatchObject({ format: "dct3d", frames: 20, width: 45, height: 35 });
    for (const page of [0, 7, 8, 19])
      expect((await decode(chunked(bytes, 50), { page })).data).toEqual(frames[page].data);
    for (const page of [20, 24, 99])
      await expect(decode(bytes, { page })).rejects.toMatchObject(failure("invalid-option", /page/));
    expect((await decode(bytes)).warnings).toEqual([expect.stringMatching(/more frames/)]);
  });

  test("does not decode or test the groups before", async () => {
    const damaged = file.with(100, ~file[100]);
    await expect(decode(damaged)).rejects.toMatchObject(failure("corrupt-input", /checksum/));
    expect((await decode(damaged, { page: 9 })).data).toEqual((await decode(file, { page: 9 })).data);
  });
});

test("a cut file is refused, or with partial gives its whole groups", async () => {
  const counts = new Set();
  for (let length = 8; length < file.length; length += length > file.length - 99 ? 3 : 83) {
    const cut = file.subarray(0, length);
    await expect(framesOf(cut)).rejects.toMatchObject(failure("corrupt-input"));
    const result = await encode(cut, { format: "y4m", partial: true }).catch((error) => error);
    expect(result.incomplete ?? result.code).toBe(result.bytes ? true : "corrupt-input");
    counts.add(result.bytes ? fromY4m(result.bytes).frames.length : 0);
  }
  expect([...counts]).toEqual([0, 8, 16, 20]);
});

test.each([
  [/fewer than eight|more than the 20/, ({ chunks }) => chunks.splice(1, 0, chunks[3])],
  [/ends after 16/, ({ chunks }) => chunks.splice(3, 1)],
  [/4 channels/, ({ header }) => header.fill(4, 7, 8)],
])("a file with sound checksums is still refused: %s", (message, change) =>
  expect(framesOf(edited(file, change))).rejects.toMatchObject(failure("corrupt-input", message)),
);

describe("pixels", () => {
  const frames = [30, 250, 1000 / 30].map((durationMs, seed) => ({ ...synthetic(40, 30, 3, { seed }), durationMs }));

  test("of an animation keep their timing and their loop, there and back", async () => {
    const bytes = await pack({ frames, loop: 3 }, { quality: 95, subsampling: "444" });
    const decoded = await framesOf(bytes);
    expect(decoded.map(({ durationMs }) => durationMs)).toEqual([30, 250, 33.333]);
    for (const [index, { data }] of decoded.entries()) expect(psnr(data, frames[index].data)).toBeGreaterThan(36);
    const gif = await thumbnail(bytes, { format: "gif", width: 20 });
    expect(await probe(gif.bytes)).toMatchObject({ frames: 3, loop: 3, width: 20 });
  });

  test("that are transparent are flattened with a warning", async () =>
    expect((await encode(synthetic(9, 9, 4), { format: "dct3d" })).warnings).toEqual([
      expect.stringMatching(/transparency/),
    ]));

  test.runIf(hasTools("convert"))("of a TIFF's pages become a clip", async () => {
    const slices = [1, 2, 3].map((seed) => synthetic(20, 12, 1, { seed }));
    const stack = (pages) => magick(Buffer.concat(pages.map(toPnm)), "tiff:-");
    const decoded = await framesOf(await pack(stack(slices), { quality: 100 }));
    expect(decoded.map(({ data }, index) => psnr(data, slices[index].data) > 50)).toEqual([true, true, true]);
    await expect(pack(stack([slices[0], synthetic(9, 9, 1)]))).rejects.toMatchObject(
      failure("invalid-option", /Page 1/),
    );
  });

  test("stay as they are when the file is optimised", async () => expect((await optimize(file)).bytes).toEqual(file));
});

test("a long stream takes no more memory than a short one", async () => {
  const { header, frames } = movingSquare(160, 120, 1);
  async function* stream() {
    yield Buffer.from(`${header}\n`);
    for (let count = 0; count < 400; count++) yield* [Buffer.from("FRAME\n"), frames[0]];
  }
  const [pieces, limits] = [[], { memoryBytes: 2e6 }];
  await encode(stream(), { format: "dct3d", limits, sink: (piece) => pieces.push(piece) });
  let length = 0;
  await encode(chunked(Buffer.concat(pieces), 4096), {
    format: "y4m",
    limits,
    sink: (piece) => (length += piece.length),
  });
  expect(length).toBe(header.length + 1 + 400 * (6 + frames[0].length));
  await expect(encode(stream(), { format: "dct3d", limits: { frames: 99 } })).rejects.toMatchObject(
    failure("too-large", /frames/),
  );
});

test("a frame that lasts longer than the file can say is warned of", async () => {
  const frame = { width: 1, height: 1, channels: 1, depth: 8, data: Uint8Array.of(9), durationMs: 3_600_000 };
  expect((await encode({ frames: [frame, frame] }, { format: "dct3d" })).warnings.join()).toMatch(/at most 2147 s/);
});
