import { existsSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { decode } from "../../dist/index.js";
import { fromY4m, movingSquare, planePsnrs, toY4m } from "../support/video.js";
import { RUNTIMES, test } from "./support.js";

test("a pipe of more frames than the library's limit goes to the 3D DCT and back", ({ cli }) => {
  const short = movingSquare(8, 8, 7, "mono");
  const clip = { ...short, frames: Array.from({ length: 10_003 }, (_, index) => short.frames[index % 7]) };
  expect(cli("encode - -o clip.bwv --format dct3d", { input: toY4m(clip) }).status).toBe(0);
  expect(cli("info clip.bwv --json").json().frames).toBe(10_003);
  expect(cli("decode clip.bwv -o back.y4m").status).toBe(0);
  expect(cli("decode clip.bwv -o back.y4m --limits.frames 99").errors).toMatch(/limit is 99/);
  const back = fromY4m(cli("decode - -o - --format y4m", { input: cli.read("clip.bwv") }).stdout);
  expect([back.header, back.frames.length]).toEqual([clip.header, 10_003]);
  expect(planePsnrs(clip, back.frames)[0]).toBeGreaterThan(32);
});

test("a pipe that is cut off leaves no file", ({ cli }) => {
  const input = toY4m(movingSquare(16, 16, 20)).subarray(0, -9);
  expect(cli("encode - -o clip.bwv --format dct3d", { input }).errors).toMatch(/ends early/);
  expect(existsSync(`${cli.cwd}/clip.bwv`)).toBe(false);
});

test("transform dct3 draws eight bands, of which a still clip fills the first", async ({ cli }) => {
  const { header, frames } = movingSquare(16, 8, 1);
  writeFileSync(`${cli.cwd}/a.y4m`, toY4m({ header, frames: new Array(9).fill(frames[0]) }));
  expect(cli("transform dct3 a.y4m -o bands.png").status).toBe(0);
  const { width, height, data } = await decode(cli.read("bands.png"));
  expect([width, height, data[0] > 100, data[18], data[10 * width]]).toEqual([70, 18, true, 0, 0]);
});

test("a clip may replace itself, and compare says that it takes one frame", ({ cli }) => {
  expect(cli("encode - -o a.bwv --format dct3d", { input: toY4m(movingSquare(16, 16, 9)) }).status).toBe(0);
  expect(cli("encode a.bwv -o a.bwv --format dct3d --overwrite").errors).toBe("");
  expect(cli("compare a.bwv a.bwv").errors).toMatch(/warning: .*The first picture has more frames/);
});

test.for(Object.keys(RUNTIMES))("under %s an endless clip ends when its reader has had enough", (runtime, { cli }) => {
  // Each line of `yes` is a frame of four grey samples.
  const clip = `(echo YUV4MPEG2 W2 H2 Cmono; yes "$(printf 'FRAME\\nabc')")`;
  const script = `${clip} | (timeout 20 "$@" encode - -o - --format y4m --quiet; echo $? >&2) | head -c 9`;
  const { stdout, stderr } = cli.shell(script, runtime);
  expect([`${stdout}`, `${stderr}`]).toEqual(["YUV4MPEG2", "0\n"]);
});
