// The command line loses nothing in silence.
import {
  chmodSync,
  cpSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import sharp from "sharp";
import { expect } from "vitest";
import { splitGlob } from "../../dist/cli/inputs.js";
import { decode, encode } from "../../dist/index.js";
import { synthetic } from "../support/pictures.js";
import { photo, test } from "./support.js";

test("standard output on a full disk is an io error", ({ cli }) => {
  // A limit on file size cuts a write short, as a full disk does.
  for (const script of [
    'trap "" XFSZ; ulimit -f 8; exec "$@" decode a.jpg -o - --format pnm > x.ppm',
    '"$@" decode a.jpg -o - > /dev/full',
  ]) {
    const { status, stderr } = cli.shell(script);
    expect([status, `${stderr}`]).toEqual([1, expect.stringMatching(/io: Standard output cannot be written/)]);
  }
});

test("a batch names the pictures that it leaves out", ({ cli }) => {
  for (const name of ["b.CR2", "c.jxl", "notes.txt"]) writeFileSync(`${cli.cwd}/${name}`, "other");
  symlinkSync("unmounted/d.tif", `${cli.cwd}/d.tif`);
  for (const name of ["e.ptif", "f.jpf"]) writeFileSync(`${cli.cwd}/${name}`, photo);
  const { status, errors } = cli("thumbnail . -o out");
  expect([status, errors.match(/\S+(?= is left out)/g).sort()]).toEqual([0, ["b.CR2", "c.jxl", "d.tif"]]);
  expect(readdirSync(`${cli.cwd}/out`)).toEqual(["a.jpg", "e.jpg", "f.jpg"]);
});

test("an overlay is an input, which no output replaces", ({ cli }) => {
  mkdirSync(`${cli.cwd}/out`);
  writeFileSync(`${cli.cwd}/out/a.jpg`, photo);
  for (const output of ["out/a.jpg", "out"])
    expect(cli(`thumbnail a.jpg -o ${output} --draw (url=out/a.jpg)`).errors).toMatch(/a.jpg is an input/);
});

test.runIf(existsSync("/dev/full"))("under Deno too, text for a full disk is an io error", ({ cli }) => {
  expect(`${cli.shell('"$@" info a.jpg >/dev/full', "deno").stderr}`).toMatch(/io: Standard output cannot be written/);
});

test("a still does not replace an animation", async ({ cli }) => {
  const { width, data } = synthetic(8, 16);
  const frames = sharp(data, { raw: { width, height: 16, pageHeight: 8, channels: 3 } });
  const animation = new Uint8Array(await frames.webp().toBuffer());
  writeFileSync(`${cli.cwd}/b.webp`, animation);
  for (const output of ["b.webp", ". --format webp"])
    expect(cli(`thumbnail b.webp -o ${output} --overwrite --no-anim`).errors).toMatch(/has 2 frames/);
  expect(cli.read("b.webp")).toEqual(animation);
});

test("a read-only output is not replaced", ({ cli }) => {
  writeFileSync(`${cli.cwd}/x.jpg`, "old");
  chmodSync(`${cli.cwd}/x.jpg`, 0o444);
  expect(cli("encode a.jpg -o x.jpg")).toMatchObject({ status: 1, errors: expect.stringMatching(/io: .*read-only/) });
  expect(cli.read("x.jpg")).toHaveLength(3);
});

test("a symbolic link is written through, and a hard link is replaced by a rename", async ({ cli }) => {
  mkdirSync(`${cli.cwd}/deep`);
  symlinkSync("../new.jpg", `${cli.cwd}/deep/dangling.jpg`);
  const oldBytes = new Uint8Array(99999);
  writeFileSync(`${cli.cwd}/other.jpg`, oldBytes);
  linkSync(`${cli.cwd}/other.jpg`, `${cli.cwd}/hard.jpg`);
  for (const output of ["deep/dangling.jpg", "hard.jpg"]) cli(`encode a.jpg -o ${output}`);
  const { bytes } = await encode(photo);
  expect(["new.jpg", "hard.jpg", "other.jpg"].map(cli.read)).toEqual([bytes, bytes, oldBytes]);
  expect(lstatSync(`${cli.cwd}/deep/dangling.jpg`).isSymbolicLink()).toBe(true);
  expect(cli.shell('trap "" XFSZ; ulimit -f 16; exec "$@" decode a.jpg -o hard.jpg --format pnm').status).toBe(1);
  expect(cli.read("hard.jpg")).toEqual(bytes);
});

test("a URL as the output is refused, and creates no directory", ({ cli }) => {
  for (const output of ["s3://bucket/", "s3:/bucket", "s3://bucket/a.jpg", "https://example.com/a.jpg"])
    expect(cli(`thumbnail a.jpg -o ${output}`)).toMatchObject({ status: 2, errors: expect.stringMatching(/is a URL/) });
  expect(readdirSync(cli.cwd)).toEqual(["a.jpg"]);
});

test("a derived name replaces a file beside an input only with --overwrite", async ({ cli }) => {
  writeFileSync(`${cli.cwd}/a.png`, (await encode(photo, { format: "png" })).bytes);
  symlinkSync(".", `${cli.cwd}/alias`);
  for (const output of [".", "alias"])
    expect(cli(`thumbnail *.png -o ${output} --width 9`).errors).toMatch(
      /a.jpg exists, in a directory that holds an input/,
    );
  mkdirSync(`${cli.cwd}/links`);
  symlinkSync("../a.png", `${cli.cwd}/links/a.png`);
  expect(cli("thumbnail links -o . --width 9").status).toBe(2);
  expect(cli.read("a.jpg")).toEqual(photo);
  expect([1, 2].map(() => cli("thumbnail *.png -o out --width 9").status)).toEqual([0, 0]);
  expect(cli("thumbnail *.png -o . --width 9 --overwrite").status).toBe(0);
  expect(cli.read("a.jpg")).toEqual(cli.read("out/a.jpg"));
});

test("decode writes JPEG 2000 and WebP without loss, unless a quality is given", async ({ cli }) => {
  const { data } = await decode(photo);
  const isExact = async (output, flags = "") => {
    cli(`decode a.jpg -o ${output}${flags}`);
    return Buffer.compare((await decode(cli.read(output))).data, data) === 0;
  };
  expect([await isExact("a.jp2"), await isExact("a.jph"), await isExact("a.webp")]).toEqual([true, true, true]);
  expect(await isExact("a.jp2", " --quality 50")).toBe(false);
});

test("an option that is wrong for every file is a wrong call", async ({ cli }) => {
  cpSync(`${cli.cwd}/a.jpg`, `${cli.cwd}/b.jpg`);
  expect(cli("decode . -o out --region 0-0-200-10").status).toBe(2);
  writeFileSync(`${cli.cwd}/b.jpg`, (await encode(synthetic(200, 10))).bytes);
  expect(cli("decode . -o out --region 0-0-200-10").status).toBe(1);
});

test("on Windows, backslashes separate the folders of a glob", () => {
  expect(splitGlob(String.raw`C:\photos\**\*.jpg`, "win32")).toEqual({ folder: "C:/photos/", pattern: "**/*.jpg" });
  expect(splitGlob(String.raw`C:\*.jpg`, "win32")).toEqual({ folder: "C:/", pattern: "*.jpg" });
  expect(splitGlob(String.raw`photos/\**`, "linux")).toEqual({ folder: "photos/", pattern: String.raw`\**` });
});

test("files whose 64-bit numbers are neighbours are told apart", ({ cli }) => {
  // As on NTFS, where the top bits count a record's reuses.
  writeFileSync(
    `${cli.cwd}/ntfs.mjs`,
    `import fs from "node:fs";
    import { syncBuiltinESMExports } from "node:module";
    const { statSync } = fs;
    fs.statSync = (path, options) => {
      const ino = 2n ** 62n + (String(path).endsWith("a.jpg") ? 1n : 2n);
      return Object.assign(statSync(path, options), { ino: options?.bigint ? ino : Number(ino) });
    };
    syncBuiltinESMExports();`,
  );
  writeFileSync(`${cli.cwd}/x.jpg`, "old");
  expect(cli.shell('NODE_OPTIONS="--import ./ntfs.mjs" "$@" encode a.jpg -o x.jpg').status).toBe(0);
});
