// Vector quantisation on one core: the search beside its reference, decoding beside JPEG, and quality.
import { decode, dispose, encode } from "../../dist/index.js";
import { quantize, trainCodebook } from "../../dist/transforms/vq.js";
import { listShared } from "../../test/support/files.js";
import { fromPnm, psnr, viaSharp } from "../../test/support/pictures.js";
import { corpus, race, table } from "../harness.js";

const CPU = { backend: "simd", threads: 1 };
const barbara = fromPnm(corpus("classic/barbara.pgm"));
const photos = await Promise.all(
  listShared("corpus/kodak").map((path) => viaSharp(corpus(path.slice("corpus/".length)))),
);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

async function measure(picture, options) {
  const { bytes } = await encode(picture, { ...options, ...CPU });
  return { bytes, dB: psnr(picture.data, (await decode(bytes)).data) };
}

async function searches() {
  const rows = [];
  for (const blockSize of [2, 4, 8]) {
    const codebook = await trainCodebook(barbara, { blockSize, ...CPU });
    const on = (backend) => () => quantize(barbara, codebook, { ...CPU, backend });
    const times = await race({ reference: on("reference"), SIMD: on("simd") }, { rounds: 7 });
    rows.push({ blocks: `${blockSize}x${blockSize}`, ...times, ratio: times.reference / times.SIMD });
  }
  table("Nearest of 256 words, Barbara (ms)", rows);
}

async function decoding() {
  const rows = [];
  for (const [name, options] of Object.entries({ defaults: {}, "1 bpp": { bpp: 1 } })) {
    const [jobs, facts] = [{}, {}];
    for (const format of ["vq", "jpeg"]) {
      const files = [];
      for (const photo of photos) files.push(await measure(photo, { format, ...options }));
      facts[format] = {
        bytes: Math.round(mean(files.map(({ bytes }) => bytes.length))),
        dB: mean(files.map(({ dB }) => dB)),
      };
      jobs[format] = async () => {
        for (const { bytes } of files) await decode(bytes, CPU);
      };
    }
    const times = await race(jobs, { rounds: 21, warmUps: 10 });
    for (const format of ["vq", "jpeg"])
      rows.push({ setting: name, format, ...facts[format], "decode, ms": times[format] / photos.length });
  }
  table("Means over the Kodak photos", rows);
}

async function quality() {
  const rows = [];
  for (const options of [{ blockSize: 4, codewords: 256 }, { bpp: 0.25 }, { bpp: 0.5 }, { bpp: 1 }]) {
    const { bytes, dB } = await measure(barbara, { format: "vq", ...options });
    const times = await race(
      { "encode, ms": () => encode(barbara, { format: "vq", ...options, ...CPU }) },
      { rounds: 3, warmUps: 0 },
    );
    rows.push({ options: JSON.stringify(options), bytes: bytes.length, dB, ...times });
  }
  table("Barbara", rows);
}

await searches();
await quality();
await decoding();
await dispose();
