// The 3D DCT method on three clips: its bytes beside ffmpeg's Motion JPEG, MPEG-2 and x264 at equal luma PSNR, and its time
// beside our JPEG's for the same frames. Needs ffmpeg.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { decode, decodeFrames, encode } from "../../dist/index.js";
import { ffmpeg, fromY4m, planePsnrs } from "../../test/support/video.js";
import { bdRate, logSizeAt } from "../bd-rate.js";
import { corpusPath, race, table } from "../harness.js";

const CLIPS = { "people.y4m": [], "realshort.mp4": [], "cockatoo.mp4": ["-vf", "scale=640:360"] };
const SIMD = { backend: "simd", threads: 1 };
const QUALITIES = [20, 45, 65, 80, 90, 95, 98];
/** For each peer: its settings, its arguments at one, its stream's format, and the pixels that it decodes to. */
const PEERS = {
  "Motion JPEG": [
    [2, 3, 4, 6, 8, 11, 16],
    (q) => ["-vf", "setrange=pc", "-c:v", "mjpeg", "-q:v", q],
    "mjpeg",
    "yuvj420p",
  ],
  "MPEG-2": [[1, 2, 4, 8, 16], (q) => ["-c:v", "mpeg2video", "-qmin", 1, "-q:v", q], "mpeg2video", "yuv420p"],
  x264: [[12, 18, 24, 30, 38], (crf) => ["-c:v", "libx264", "-tune", "psnr", "-crf", crf], "h264", "yuv420p"],
};
const TIMED_FRAMES = 48;

if (!existsSync(corpusPath("video/people.y4m"))) {
  console.log("No corpus: skipping the 3D DCT.");
  process.exit(0);
}

function peerCurve(file, clip, [settings, argumentsAt, container, pixels]) {
  return settings.map((setting) => {
    // One rate for all, since MPEG-2 allows few, and would drop or repeat frames to reach one.
    const coded = ffmpeg(
      file,
      "-r",
      25,
      "-i",
      "-",
      ...argumentsAt(setting),
      "-fps_mode",
      "passthrough",
      "-f",
      container,
      "-",
    );
    const reading = ["-f", container.replace("mpeg2", "mpeg"), "-i", "-", "-fps_mode", "passthrough"];
    const { frames } = fromY4m(ffmpeg(coded, ...reading, "-pix_fmt", pixels, "-f", "yuv4mpegpipe", "-"));
    assert.equal(frames.length, clip.frames.length);
    return [coded.length, ...planePsnrs(clip, frames)];
  });
}

async function timesOf(file) {
  const frames = [];
  for await (const frame of decodeFrames(file)) if (frames.push(frame) === TIMED_FRAMES) break;
  const eachFrame = async (items, work) => {
    const results = [];
    for (const item of items) results.push(await work(item));
    return results;
  };
  const toJpegs = () => eachFrame(frames, (frame) => encode(frame, { format: "jpeg", ...SIMD }));
  const toClip = () => encode({ frames }, { format: "dct3d", ...SIMD });
  const [jpegs, clip] = [await toJpegs(), await toClip()];
  const ms = await race({
    toJpegs,
    toClip,
    fromJpegs: () => eachFrame(jpegs, ({ bytes }) => decode(bytes, SIMD)),
    async fromClip() {
      for await (const _ of decodeFrames(clip.bytes, SIMD));
    },
  });
  return {
    "encode, ms a frame": ms.toClip / frames.length,
    "over JPEG's": ms.toClip / ms.toJpegs,
    "decode, ms a frame": ms.fromClip / frames.length,
    "over JPEG's ": ms.fromClip / ms.fromJpegs,
  };
}

const [sizes, times] = [[], []];
for (const [name, scaling] of Object.entries(CLIPS)) {
  const file = ffmpeg(
    undefined,
    "-i",
    corpusPath(`video/${name}`),
    ...scaling,
    "-pix_fmt",
    "yuv420p",
    "-f",
    "yuv4mpegpipe",
    "-",
  );
  const clip = fromY4m(file);
  const curves = { dct3d: [] };
  for (const quality of QUALITIES) {
    const { bytes } = await encode(file, { format: "dct3d", quality });
    curves.dct3d.push([
      bytes.length,
      ...planePsnrs(clip, fromY4m((await encode(bytes, { format: "y4m" })).bytes).frames),
    ]);
  }
  for (const [peer, settings] of Object.entries(PEERS)) curves[peer] = peerCurve(file, clip, settings);
  const { "Motion JPEG": anchor, ...others } = curves;
  for (const [codec, curve] of Object.entries(others)) {
    const each = anchor.map(([bytes, luma]) => 100 * Math.expm1(logSizeAt(curve, luma) - Math.log(bytes)));
    const byChroma = (points) => points.map(([bytes, , chroma]) => [bytes, chroma]);
    sizes.push({
      clip: name,
      codec,
      "BD-rate": bdRate(curve, anchor),
      "at -q:v 2": each[0],
      "at -q:v 16": each.at(-1),
      "BD-rate by chroma": bdRate(byChroma(curve), byChroma(anchor)),
    });
  }
  times.push({ clip: name, ...(await timesOf(file)) });
}
table("Percent more bytes than Motion JPEG at equal luma PSNR", sizes);
table("From and to RGB frames at quality 85, on one thread", times);
