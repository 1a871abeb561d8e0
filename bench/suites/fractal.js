import mozjpeg from "@jsquash/jpeg/encode.js";
import { decode, dispose, encode } from "../../dist/index.js";
import { fractalSearch } from "../../dist/transforms/fractal.js";
import { listShared } from "../../test/support/files.js";
import { drawn, fromPnm, psnr, viaSharp } from "../../test/support/pictures.js";
import { corpus, race, table } from "../harness.js";

const CPU = { backend: "simd", threads: 1 };
const FEW = { rounds: 3, warmUps: 1 };
const peppers = fromPnm(corpus("classic/peppers.pgm"));
const photos = await Promise.all(
  listShared("corpus/kodak").map((path) => viaSharp(corpus(path.slice("corpus/".length)))),
);
const fractal = (picture, options) => encode(picture, { format: "fractal", ...options, ...CPU });

/** Peppers, cut or repeated. */
const resized = (side) => drawn(side, side, 1, (x, y) => peppers.data[(y & 511) * 512 + (x & 511)]);

async function searches() {
  const rows = [];
  for (const [search, side, rangeSize, isometries] of [
    ["full", 256, 4, 1],
    ["full", 256, 8, 1],
    ["classified", 512, 4, 8],
    ["classified", 512, 8, 8],
  ]) {
    const picture = resized(side);
    const options = { search, rangeSize, isometries, domainStep: search === "full" ? 2 : 4, ...CPU };
    const on = (backend) => () => fractalSearch(picture, { ...options, backend });
    const times = await race({ reference: on("reference"), SIMD: on("simd") }, FEW);
    rows.push({
      search,
      picture: `${side}x${side}`,
      ranges: `${rangeSize}x${rangeSize}`,
      ...times,
      ratio: times.reference / times.SIMD,
    });
  }
  table("Searches of peppers (ms)", rows);
}

async function againstMozjpeg() {
  const rows = [];
  for (const photo of photos) {
    const { width, height, data } = photo;
    const rgba = drawn(width, height, 4, (x, y, channel) => (channel < 3 ? data[3 * (y * width + x) + channel] : 255));
    const times = await race({ fractal: () => fractal(photo), mozjpeg: () => mozjpeg(rgba) }, FEW);
    rows.push({ ...times, ratio: times.fractal / times.mozjpeg });
  }
  rows.sort((a, b) => a.ratio - b.ratio);
  const picks = { best: rows[0], median: rows[rows.length >> 1], worst: rows.at(-1) };
  table(
    "Encoding a Kodak photo with the defaults (ms)",
    Object.entries(picks).map(([photo, row]) => ({ photo, ...row })),
  );
}

async function growth() {
  const rows = [];
  for (const side of [512, 1024, 2048]) {
    const picture = resized(side);
    const { ms } = await race({ ms: () => fractal(picture) }, { rounds: 1, warmUps: 0 });
    rows.push({ picture: `${side}x${side}`, ms, "ms a megapixel": (1e6 * ms) / side ** 2 });
  }
  table("Encoding with the defaults, by size", rows);
}

async function quality() {
  const rows = [];
  const paper = { rangeSize: 8, domainStep: 2, isometries: 1, search: "full" };
  for (const options of [paper, { bpp: 0.25 }, { bpp: 0.5 }, { bpp: 1 }]) {
    const { bytes } = await fractal(peppers, options);
    const times = await race(
      { "encode, ms": () => fractal(peppers, options), "decode, ms": () => decode(bytes, CPU) },
      FEW,
    );
    rows.push({
      options: JSON.stringify(options),
      bytes: bytes.length,
      dB: psnr(peppers.data, (await decode(bytes)).data),
      ...times,
    });
  }
  table("Peppers", rows);

  const means = { fractal: 0, jpeg: 0 };
  for (const format of Object.keys(means)) {
    for (const photo of photos) {
      const { bytes } = await encode(photo, { format, bpp: 1, ...CPU });
      means[format] += psnr(photo.data, (await decode(bytes)).data) / photos.length;
    }
  }
  table("Mean PSNR of the Kodak photos at 1 bpp (dB)", [means]);
}

await searches();
await againstMozjpeg();
await growth();
await quality();
await dispose();
