import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect } from "vitest";
import { compare, encode, probe, thumbnail } from "../../dist/index.js";
import { hasGpu } from "../support/needs.js";
import { synthetic } from "../support/pictures.js";
import { MAIN, onLavapipe, photo, RUNTIMES, test } from "./support.js";

describe.for(["node", "deno"])("under %s", (runtime) => {
  test("a thumbnail is the library's, by files or by pipes", async ({ cli }) => {
    const { bytes } = await thumbnail(photo, { width: 40 });
    expect(cli("thumbnail a.jpg -o small.jpg --width 40 --json", { runtime }).json()).toMatchObject({
      width: 40,
      bytes: bytes.length,
      backend: "simd",
    });
    expect(cli.read("small.jpg")).toEqual(bytes);
    expect(new Uint8Array(cli("thumbnail - -o - -w 40", { runtime, input: photo }).stdout)).toEqual(bytes);
  });

  test("a batch keeps its tree and goes on past a bad file", ({ cli }) => {
    mkdirSync(`${cli.cwd}/in/deep`, { recursive: true });
    for (const name of ["1.jpg", "2.JPG", "deep/1.jpg", "notes.txt"])
      cpSync(`${cli.cwd}/a.jpg`, `${cli.cwd}/in/${name}`);
    writeFileSync(`${cli.cwd}/in/0.jpg`, photo.subarray(0, 900));
    const result = cli("encode in -o out --format webp --threads 2 --json", { runtime });
    expect([result.status, result.json().map(({ output, error }) => output ?? error.code)]).toEqual([
      1,
      ["corrupt-input", "out/1.webp", "out/2.webp", "out/deep/1.webp"],
    ]);
    expect(result.errors).toMatch(/corrupt-input: in\/0.jpg/);
    expect(cli("thumbnail in/**/1.* -o globbed --json", { runtime }).json()).toHaveLength(2);
  });

  test("a batch goes on when nothing reads its messages", async ({ cli }) => {
    for (const name of ["c.jpg", "d.jpg"]) cpSync(`${cli.cwd}/a.jpg`, `${cli.cwd}/${name}`);
    writeFileSync(`${cli.cwd}/b.jpg`, "damaged");
    const [tool, ...args] = RUNTIMES[runtime];
    const child = spawn(tool, [...args, ..."encode . -o out --threads 1".split(" ")], { cwd: cli.cwd });
    child.stdout.destroy();
    child.stderr.destroy();
    expect(await once(child, "exit")).toEqual([1, null]);
    expect(readdirSync(`${cli.cwd}/out`)).toEqual(["a.jpg", "c.jpg", "d.jpg"]);
  });

  test("info, compare and devices print JSON", ({ cli }) => {
    expect(cli("info a.jpg --json", { runtime }).json()).toMatchObject({ format: "jpeg", width: 120 });
    expect(cli("compare a.jpg a.jpg --json", { runtime }).json()).toEqual({
      psnr: null,
      ssim: 1,
      maxError: 0,
      diagnostics: [],
    });
    expect(
      cli("devices --json", { runtime })
        .json()
        .map(({ backend }) => backend),
    ).toEqual(["reference", "simd", "webgpu"]);
  });
});

test.for([
  ["x.j2k", "image/j2c"],
  ["x.jph", "image/jph"],
  ["x.BMP", "image/bmp"],
  ["x.bwv --format fractal --range-size 8", "application/vnd.blockwave"],
])("the output %s gives the format", async ([output, mime], { cli }) => {
  expect(cli(`encode a.jpg -o ${output}`).status).toBe(0);
  expect((await probe(cli.read(output.split(" ")[0]))).mime).toBe(mime);
});

test.for([
  ["decode a.jpg -o x.pgm --scale 0.5 --raw", { width: 60, channels: 1 }],
  ["transform dct a.jpg -o x.png", { width: 120, channels: 1 }],
  ["transform dwt a.jpg -o x.png --levels 2", { width: 120, height: 80 }],
  ["transform contourlet a.jpg -o x.png --directions 0-2", { channels: 1 }],
  ["transform contourlet a.jpg -o x --format bmp --pyramid 5-3", { format: "bmp" }],
  ["denoise a.jpg -o x.png --sigma 5", { width: 120, channels: 3 }],
  ["fuse a.jpg a.jpg -o x.png", { width: 120, channels: 3 }],
])("%s writes a picture", async ([line, facts], { cli }) => {
  expect(await probe(cli.read(cli(`${line} --json`).json().output))).toMatchObject(facts);
});

test("a derived picture can be written without loss", async ({ cli }) => {
  for (const output of ["x.png", "x.jp2 --lossless"]) cli(`denoise a.jpg --spins 1 -o ${output}`);
  expect((await compare(cli.read("x.png"), cli.read("x.jp2"))).maxError).toBe(0);
});

test("training on a folder takes the pictures of the working folder within it", ({ cli }) => {
  mkdirSync(`${cli.cwd}/deep`);
  cpSync(`${cli.cwd}/a.jpg`, `${cli.cwd}/deep/b.jpg`);
  expect(JSON.parse(cli.shell('cd deep; "$@" train .. -o book --codewords 2 --json').stdout).pictures).toBe(2);
});

test("a trained codebook is needed to decode", ({ cli }) => {
  expect(cli("train a.jpg -o book.bwc --block-size 4 --codewords 16")).toMatchObject({
    status: 0,
    errors: expect.stringMatching(/\d+%/),
  });
  expect(cli("encode a.jpg -o x.bwv --format vq --codebook book.bwc").status).toBe(0);
  expect(cli("decode x.bwv -o x.png").errors).toMatch(/codebook/);
  expect(cli("decode x.bwv -o x.png --codebook book.bwc").status).toBe(0);
});

test("sign and bench", ({ cli }) => {
  expect(cli("sign /image/w=9/a.jpg --key secret").text).toMatch(/^\/image\/w=9\/a.jpg\?exp=\d+&sig=[\w-]{43}\n$/);
  expect(cli("bench a.jpg --format png --json").json().timings[0].ms).toMatchObject({
    reference: expect.any(Number),
    simd: expect.any(Number),
  });
});

test.for([
  ["encode a.jpg", 2, /invalid-option: required option/],
  ["encode a.jpg -o x.jpg --quality 0", 2, /invalid-option: quality must be/],
  ["encode a.jpg -o x.bwv", 2, /--format/],
  ["encode a.jpg -o x.heic", 2, /does not write .heic/],
  ["transform fft a.jpg -o x.png", 2, /must be one of/],
  ["encode a.jpg --output  --quiet", 2, /path is empty/],
  ["compare - -", 2, /more than once/],
  ["train a.jpg -o books/", 2, /names a folder/],
  ["encode none[1].jpg -o x.jpg", 1, /not-found/],
  ["encode none.jpg -o x.jpg", 1, /not-found/],
  ["encode a.jpg -o x.jpg --limits.pixels 99", 1, /too-large/],
  ["encode a.jpg -o a.jpg/x.jpg", 1, /io: /],
])("%s exits with %i and writes nothing", ([line, status, words], { cli }) => {
  expect(cli(line)).toMatchObject({ status, text: "", errors: expect.stringMatching(words) });
  expect(readdirSync(cli.cwd)).toEqual(["a.jpg"]);
});

test("an input is not overwritten unless that is asked for", ({ cli }) => {
  symlinkSync("a.jpg", `${cli.cwd}/link.jpg`);
  for (const output of ["a.jpg", "link.jpg", "."])
    expect(cli(`thumbnail a.jpg -o ${output} -w 9`).errors).toMatch(/--overwrite/);
  expect(`${cli.shell('"$@" thumbnail - -o a.jpg -w 9 < a.jpg').stderr}`).toMatch(/--overwrite/);
  expect(cli.read("a.jpg")).toEqual(photo);
  expect(cli("thumbnail a.jpg -o link.jpg -w 9 --overwrite").status).toBe(0);
  expect(cli.read("a.jpg").length).toBeLessThan(photo.length);
});

test("two inputs with one name do not overwrite each other", ({ cli }) => {
  cpSync(`${cli.cwd}/a.jpg`, `${cli.cwd}/a.jpeg`);
  expect(cli("encode a.jpg a.jpeg -o out")).toMatchObject({
    status: 1,
    errors: expect.stringMatching(/is the result of a.jpg already/),
  });
});

test("two outputs that are one file do not overwrite each other", ({ cli }) => {
  cpSync(`${cli.cwd}/a.jpg`, `${cli.cwd}/b.jpg`);
  mkdirSync(`${cli.cwd}/out`);
  symlinkSync("a.jpg", `${cli.cwd}/out/b.jpg`);
  expect(cli("encode a.jpg b.jpg -o out --threads 1").errors).toMatch(/b.jpg is the result of a.jpg already/);
});

test("a replaced file keeps its mode", ({ cli }) => {
  writeFileSync(`${cli.cwd}/x.jpg`, "old");
  chmodSync(`${cli.cwd}/x.jpg`, 0o664);
  expect(cli.shell('umask 077; "$@" encode a.jpg -o x.jpg').status).toBe(0);
  expect(statSync(`${cli.cwd}/x.jpg`).mode & 0o777).toBe(0o664);
});

test("/dev/stdout gets the picture alone", async ({ cli }) => {
  expect(new Uint8Array(cli.shell('"$@" encode a.jpg -o /dev/stdout | cat').stdout)).toEqual(
    (await encode(photo)).bytes,
  );
});

test("brackets in a folder's name, and parentheses in a glob, are plain text", ({ cli }) => {
  for (const name of ["(1).jpg", "1.jpg", "!2.jpg"]) cpSync(`${cli.cwd}/a.jpg`, `${cli.cwd}/in[1]/${name}`);
  const records = cli("encode in[1]/(1)* in[1]/!* -o out --json").json();
  expect(records.map(({ output }) => output)).toEqual(["out/(1).jpg", "out/!2.jpg"]);
});

test.skipIf(process.getuid() === 0)("a folder that cannot be read is named", ({ cli }) => {
  mkdirSync(`${cli.cwd}/locked`, { mode: 0 });
  const { errors } = cli("encode . -o out");
  chmodSync(`${cli.cwd}/locked`, 0o700);
  expect(errors).toMatch(/warning: A folder is left out: .*locked/);
});

test("a write that fails midway leaves the old file and no other", ({ cli }) => {
  writeFileSync(`${cli.cwd}/x.ppm`, "old");
  // A limit on file size fails a write as a full disk does.
  const { status, stderr } = cli.shell('trap "" XFSZ; ulimit -f 8; exec "$@" decode a.jpg -o x.ppm');
  expect([status, /io: x.ppm cannot be written/.test(stderr)]).toEqual([1, true]);
  expect([readdirSync(cli.cwd), `${Buffer.from(cli.read("x.ppm"))}`]).toEqual([["a.jpg", "x.ppm"], "old"]);
});

test("Ctrl-C during a search, which shows progress, leaves nothing", async ({ cli }) => {
  writeFileSync(`${cli.cwd}/a.jpg`, (await encode(synthetic(1024, 1024))).bytes);
  const child = spawn(
    process.execPath,
    [MAIN, ..."encode a.jpg -o x.bwv --format fractal --search full --domain-step 1 --backend simd".split(" ")],
    { cwd: cli.cwd },
  );
  expect(`${await once(child.stderr, "data")}`).toMatch(/\d+%/);
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
  expect(readdirSync(cli.cwd)).toEqual(["a.jpg"]);
});

test.runIf(await hasGpu())(
  "a profile never changes the bytes, and a stale or damaged one is ignored",
  { timeout: 400_000 },
  ({ cli: inFolder, skip }) => {
    const cli = onLavapipe(inFolder, skip);
    const state = () => [cli("devices --json").json()[2].tuned, cli("encode a.jpg -o - --backend webgpu").stdout];
    const [, bytes] = state();
    expect(cli("tune --json").json().groupSizes).toHaveProperty(["jpeg.encode"]);
    expect(existsSync(`${cli.cwd}/profile.json`)).toBe(true);
    const profile = `${Buffer.from(cli.read("profile.json"))}`;
    const withSize = (size) => profile.replace(/"jpeg.encode": \d+/, `"jpeg.encode": ${size}`);
    for (const [text, isUsed] of [
      [withSize(32), true],
      [withSize(999), false],
      [profile.replace("shaders ", "shaders 0"), false],
      [profile.slice(0, 99), false],
    ]) {
      writeFileSync(`${cli.cwd}/profile.json`, text);
      expect(state()).toEqual([isUsed, bytes]);
    }
  },
);

test("-h is a thumbnail's height, and help elsewhere", ({ cli }) => {
  expect(cli("thumbnail a.jpg -o small.jpg -h 20 --json").json()).toMatchObject({ width: 30, height: 20 });
  expect(cli("thumbnail --help").text).toMatch(/-h, --height/);
  expect(cli("encode -h").text).toMatch(/^Usage/);
});

test("a batch makes no folder with a picture's name", ({ cli }) => {
  cpSync(`${cli.cwd}/a.jpg`, `${cli.cwd}/b.jpg`);
  expect(cli("encode a.jpg b.jpg -o out.png").status).toBe(2);
  expect(existsSync(`${cli.cwd}/out.png`)).toBe(false);
  expect(cli("encode a.jpg b.jpg -o out.png/").status).toBe(0);
});

test("--widths writes a file for each, however the list is typed", ({ cli }) => {
  for (const [folder, list] of [
    ["dashes", "30-60"],
    ["commas", "30,60"],
  ]) {
    expect(cli(`thumbnail a.jpg -o ${folder} --widths ${list} --format png`).status).toBe(0);
    expect([30, 60].map((width) => cli(`info ${folder}/a-${width}.png --json`).json().width)).toEqual([30, 60]);
  }
});
