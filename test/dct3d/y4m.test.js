import { describe, expect, test } from "vitest";
import { decode, encode, probe } from "../../dist/index.js";
import { hasTools } from "../support/needs.js";
import { chunked, fromPnm, psnr, synthetic, toPnm } from "../support/pictures.js";
import { failure } from "../support/tools.js";
import { ffmpeg, fromY4m, movingSquare, toY4m } from "../support/video.js";

const clip = movingSquare(21, 13, 3);
const copy = async (source, options) => (await encode(source, { format: "y4m", ...options })).bytes;
const withHeader = (words) => toY4m({ ...clip, header: `YUV4MPEG2 ${words}` });

describe.runIf(hasTools("ffmpeg"))("beside ffmpeg", () => {
  const image = synthetic(48, 32);
  const rgbOf = (bytes) =>
    fromPnm(
      ffmpeg(bytes, "-i", "-", "-sws_flags", "accurate_rnd+full_chroma_int", "-c:v", "ppm", "-f", "image2pipe", "-"),
    );

  test.each(["yuv420p", "yuvj420p", "yuv422p", "yuv411p", "yuv444p", "gray"])(
    "%s is read in the same colours",
    async (pixels) => {
      const bytes = ffmpeg(toPnm(image), "-i", "-", "-pix_fmt", pixels, "-f", "yuv4mpegpipe", "-");
      const ours = await decode((await encode(bytes, { format: "pnm", pnmType: "ppm" })).bytes);
      expect(psnr(ours.data, rgbOf(bytes).data)).toBeGreaterThan(pixels === "yuv411p" ? 34 : 42);
    },
  );

  test("what is written is read by it", async () =>
    expect(psnr(rgbOf(await copy(image, { subsampling: "444" })).data, image.data)).toBeGreaterThan(45));
});

test("planes, rate, aspect, fields and siting pass through untouched", async () => {
  const bytes = withHeader("W21 H13 F24000:1001 It A10:11 C420mpeg2 XCOLORRANGE=FULL");
  expect(Buffer.from(await copy(chunked(bytes, 7)))).toEqual(bytes);
  const packed = await encode(bytes, { format: "dct3d" });
  expect(fromY4m(await copy(packed.bytes)).header).toBe(fromY4m(bytes).header);
  expect(fromY4m(await copy(await copy(bytes, { subsampling: "444" }), { subsampling: "420" })).frames).toEqual(
    clip.frames,
  );
});

test("frames may have words, and a header few", async () => {
  const bytes = Buffer.concat([
    Buffer.from("YUV4MPEG2 H13  W21\n"),
    ...clip.frames.flatMap((frame) => [Buffer.from("FRAME Ip\n"), frame]),
  ]);
  expect(await probe(bytes)).toMatchObject({ format: "y4m", frames: 3 });
  expect(fromY4m(await copy(bytes))).toMatchObject({
    frames: clip.frames,
    header: expect.stringMatching(/F25:1 .*LIMITED/),
  });
  expect((await decode(bytes, { page: 2 })).data).toEqual((await decode(toY4m(clip), { page: 2 })).data);
});

test("longer frames are repeated, and timing that cannot be kept is warned of", async () => {
  const timed = (...times) =>
    encode({ frames: times.map((durationMs) => ({ ...synthetic(8, 8), durationMs })) }, { format: "y4m" });
  const even = await timed(1000 / 30, 100, 1000 / 30);
  expect([fromY4m(even.bytes).frames.length, even.warnings]).toEqual([5, []]);
  expect(fromY4m(even.bytes).header).toMatch(" F30:1 ");
  const uneven = await timed(100, 20, 20);
  expect([fromY4m(uneven.bytes).frames.length, uneven.warnings]).toEqual([
    3,
    [expect.stringMatching(/one frame rate/)],
  ]);
});

test.each([
  ["W21", "corrupt-input", /no height/],
  ["W0 H13", "corrupt-input", /width is "0"/],
  ["W21 H13 F25", "corrupt-input", /frame rate/],
  ["W20 H13", "corrupt-input", /no frame starts/],
  ["W21 H13 C420p10", "unsupported-format", /420p10.*-pix_fmt/],
  ["W99999 H99999", "too-large", /pixels/],
])("a header of %s is refused", (words, code, message) =>
  expect(copy(withHeader(words))).rejects.toMatchObject(failure(code, message)),
);

test("a cut stream is refused, or with partial gives its whole frames", async () => {
  const cut = toY4m(clip).subarray(0, -5);
  await expect(copy(cut)).rejects.toMatchObject(failure("corrupt-input", /ends early/));
  expect(fromY4m(await copy(cut, { partial: true })).frames).toEqual(clip.frames.slice(0, 2));
});

test.each([
  ["Ip A16:15", /not square/],
  ["It A0:0", /interlaced/],
])("a clip of %s warns when it goes through pixels, and only then", async (words, warning) => {
  const source = withHeader(`W21 H13 F25:1 ${words} C420jpeg`);
  expect((await encode(source, { format: "dct3d" })).warnings).toEqual([]);
  expect((await encode(source, { format: "gif" })).warnings).toEqual([expect.stringMatching(warning)]);
  expect((await encode(toY4m(clip), { format: "gif" })).warnings).toEqual([]);
});
