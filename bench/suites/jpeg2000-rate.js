// Quality for the size on the Kodak photos beside native OpenJPEG and OpenJPH, and the memory of a large thumbnail.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { decode, encode } from "../../dist/index.js";
import { inTempFolder, listShared, ROOT, readShared, run } from "../../test/support/files.js";
import { drawn, psnr, toPnm, viaSharp } from "../../test/support/pictures.js";
import { corpus, table } from "../harness.js";

/** Bits a pixel, each with a step that gives about as many in OpenJPH. */
const RATES = [
  [0.25, "0.12"],
  [0.5, "0.07"],
  [1, "0.04"],
  [2, "0.02"],
];
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

const compress = (tool, image, flags) =>
  inTempFolder((folder) => {
    writeFileSync(join(folder, "in.ppm"), toPnm(image));
    run(tool, ["-i", join(folder, "in.ppm"), "-o", join(folder, "out.j2c"), ...flags]);
    return new Uint8Array(readFileSync(join(folder, "out.j2c")));
  });

async function rates() {
  const photos = await Promise.all(listShared("corpus/kodak", /\.png$/).map((path) => viaSharp(readShared(path))));
  const lead = async (image, options, theirs) => {
    const ours = (await encode(image, options)).bytes;
    return psnr((await decode(ours)).data, image.data) - psnr((await decode(theirs)).data, image.data);
  };
  const rows = [];
  for (const [bpp, step] of RATES) {
    const [part1, part15] = [[], []];
    for (const image of photos) {
      part1.push(
        await lead(
          image,
          { format: "jpeg2000", bpp },
          await compress("opj_compress", image, ["-I", "-r", `${24 / bpp}`]),
        ),
      );
      const openJph = await compress("ojph_compress", image, ["-qstep", step]);
      part15.push(await lead(image, { format: "htj2k", targetBytes: openJph.length }, openJph));
    }
    rows.push({
      bpp,
      "Part 1 mean": mean(part1),
      "Part 1 worst": Math.min(...part1),
      "HTJ2K mean": mean(part15),
      "HTJ2K worst": Math.min(...part15),
    });
  }
  table("dB above the peer; our files have boxes and theirs do not", rows);

  const sizes = [];
  for (const [format, tool, flags] of [
    ["jpeg2000", "opj_compress", []],
    ["htj2k", "ojph_compress", ["-reversible", "true"]],
  ]) {
    const excess = [];
    for (const image of photos)
      excess.push(
        100 *
          ((await encode(image, { format, lossless: true })).bytes.length /
            (await compress(tool, image, flags)).length -
            1),
      );
    sizes.push({ format, mean: mean(excess), worst: Math.max(...excess) });
  }
  table("Lossless files, % larger than the peer's", sizes);
}

/** In a process of its own, since WebAssembly memory never shrinks. */
const THUMBNAIL = `
import { readFileSync } from "node:fs";
import { heapStatus } from "./dist/backends/wasm/heap.js";
import { thumbnail } from "./dist/index.js";
const [file, start] = [readFileSync(0), performance.now()];
await thumbnail(file, { width: 320, backend: "simd", threads: 1 });
console.log(JSON.stringify({ "first call ms": performance.now() - start, "WASM MiB": heapStatus().size / 2 ** 20 }));`;

async function thumbnails() {
  const photo = await decode(corpus("camera/12mp.jpg"), { raw: true });
  const image = drawn(
    8000,
    6000,
    3,
    (x, y, channel) => photo.data[((y % photo.height) * photo.width + (x % photo.width)) * 3 + channel],
  );
  const rows = [];
  for (const format of ["jpeg2000", "htj2k"]) {
    const { bytes } = await encode(image, { format, bpp: 1, effort: 2 });
    const output = run(process.execPath, ["--input-type=module", "-e", THUMBNAIL], { input: bytes, cwd: ROOT });
    rows.push({ format, bytes: bytes.length, ...JSON.parse(output) });
  }
  table("A 320 px thumbnail of 48 MP at 1 bpp", rows);
}

await rates();
await thumbnails();
