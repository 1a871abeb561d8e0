// PNG, TIFF, animation and palettes, on one thread, beside sharp and pngquant.
import { existsSync, mkdirSync, openAsBlob, readFileSync, writeFileSync } from "node:fs";
import sharp from "sharp";
import { compare, encode, thumbnail } from "../../dist/index.js";
import { listShared, readShared, run, sharedPath } from "../../test/support/files.js";
import { MIB, statedBytes } from "../../test/support/memory.js";
import { corpus, race, table } from "../harness.js";

sharp.concurrency(1);
sharp.cache(false);
const FOLDER = "build/bench";
const ours = { threads: 1, backend: "simd" };
const only = process.env.BLOCKWAVE_PART;

async function made(name, make) {
  mkdirSync(FOLDER, { recursive: true });
  if (!existsSync(`${FOLDER}/${name}`)) writeFileSync(`${FOLDER}/${name}`, await make());
  return `${FOLDER}/${name}`;
}

async function row(job, ourWork, theirWork, rounds = 7) {
  const sizes = {};
  const ms = await race(
    {
      ours: async () => Object.assign(sizes, { ours: (await ourWork(ours)).bytes.length }),
      sharp: async () => Object.assign(sizes, { sharp: (await theirWork().toBuffer()).length }),
    },
    { rounds, warmUps: Math.min(3, rounds) },
  );
  const MiB = (await statedBytes(ourWork)) / MIB;
  return {
    job,
    ms: ms.ours,
    "of sharp's time": ms.ours / ms.sharp,
    bytes: sizes.ours,
    "of sharp's bytes": sizes.ours / sizes.sharp,
    MiB,
  };
}

const photo = corpus("camera/12mp.jpg");
const small = { width: 320, effort: 4 };

async function png() {
  const [jpeg, stored] = [
    await sharp(photo).resize(2000).jpeg().toBuffer(),
    await sharp(photo).resize(2000).png().toBuffer(),
  ];
  const screenshot = corpus("graphics/screenshot.png");
  table("PNG", [
    await row(
      "3 MP PNG to 320 px",
      (common) => thumbnail(stored, { ...small, ...common }),
      () => sharp(stored).resize(320).jpeg({ quality: 85 }),
    ),
    await row(
      "3 MP photo to PNG",
      (common) => encode(jpeg, { format: "png", ...common }),
      () => sharp(jpeg).png(),
    ),
    await row(
      "screenshot to an 800 px PNG",
      (common) => thumbnail(screenshot, { width: 800, format: "png", ...common }),
      () => sharp(screenshot).resize(800).png(),
    ),
  ]);
}

async function tiff() {
  const path = await made("100mp.tif", () => sharp(photo).resize(11550).tiff({ compression: "lzw" }).toBuffer());
  const [blob, limits] = [await openAsBlob(path), { inputBytes: 2 ** 31 }];
  const work = (common) => thumbnail(blob, { ...small, limits, ...common });
  table("TIFF", [await row("100 MP LZW to 320 px", work, () => sharp(path).resize(320).jpeg({ quality: 85 }), 1)]);
}

async function animation() {
  const clip = (...args) =>
    run("ffmpeg", ["-v", "error", "-stream_loop", "3", ...args, "-frames:v", "500", "-f", "gif", "-"]);
  const palette = "scale=480:270,split[a][b];[a]palettegen[p];[b][p]paletteuse";
  const sources = {
    film: await made("film.gif", () => clip("-i", sharedPath("corpus/video/cockatoo.mp4"), "-vf", palette)),
    screen: await made("screen.gif", () =>
      clip(
        "-i",
        sharedPath("corpus/animation/gifplayer-muybridge.gif"),
        "-vf",
        "scale=480:270:flags=neighbor,split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none",
      ),
    ),
  };
  const rows = [];
  for (const [name, path] of Object.entries(sources)) {
    const bytes = readFileSync(path);
    for (const format of ["webp", "gif"]) {
      const theirs = () => sharp(bytes, { animated: true }).toFormat(format, { quality: 85 });
      const [start, result] = [performance.now(), await encode(bytes, { format, anim: true, ...ours })];
      const [middle, { length }] = [performance.now(), await theirs().toBuffer()];
      const times = { ms: middle - start, "of sharp's time": (middle - start) / (performance.now() - middle) };
      rows.push({
        job: `${name} to ${format}`,
        ...times,
        bytes: result.bytes.length,
        "of sharp's bytes": result.bytes.length / length,
      });
    }
  }
  table("500 frames of 480 x 270, from GIF", rows);
}

async function palettes() {
  const rows = [];
  for (const path of [...listShared("corpus/kodak", /png$/), ...listShared("corpus/graphics", /png$/)]) {
    const source = readShared(path);
    const [{ bytes }, theirs] = [
      await encode(source, { format: "png", colors: 256 }),
      run("pngquant", ["256", "-"], { input: source }),
    ];
    const [dB, theirDb] = [(await compare(source, bytes)).psnr, (await compare(source, theirs)).psnr];
    rows.push({
      picture: path.split("/").at(-1),
      dB,
      "over pngquant, dB": dB - theirDb,
      bytes: bytes.length,
      "of pngquant's bytes": bytes.length / theirs.length,
    });
  }
  table("256 colours", rows);
}

for (const part of [png, tiff, animation, palettes]) if (!only || only === part.name) await part();
