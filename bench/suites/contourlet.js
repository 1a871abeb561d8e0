// The contourlet transform on the CPU: SIMD against the reference, and the codec beside JPEG 2000 and JPEG.
import sharp from "sharp";
import { decode, dispose, encode } from "../../dist/index.js";
import { contourlet, denoise, fuse, icontourlet } from "../../dist/transforms/index.js";
import { drawn, fromPnm, psnr, random } from "../../test/support/pictures.js";
import { corpus, race, table } from "../harness.js";

const barbara = fromPnm(corpus("classic/barbara.pgm"));
const tiled = (side) => drawn(side, side, 1, (x, y) => barbara.data[(y % 512) * 512 + (x % 512)]);
const ROUNDS = { rounds: 7, warmUps: 2 };

async function twins(job, work, rounds = ROUNDS) {
  const { reference, simd } = await race({ reference: () => work("reference"), simd: () => work("simd") }, rounds);
  return { job, "reference -O3": reference, SIMD: simd, ratio: reference / simd };
}

const rows = [];
for (const [side, directions] of [
  [512, [2]],
  [512, [2, 3, 4]],
  [2048, [2]],
]) {
  const [picture, name] = [tiled(side), `${side}x${side}, ${directions.join("-")}`];
  const pyramid = await contourlet(picture, { directions, backend: "simd" });
  const rounds = side > 512 ? { rounds: 3, warmUps: 1 } : { rounds: 21, warmUps: 5 };
  rows.push(await twins(`forward ${name}`, (backend) => contourlet(picture, { directions, backend }), rounds));
  rows.push(await twins(`inverse ${name}`, (backend) => icontourlet(pyramid, { backend }), rounds));
}
const { bytes } = await encode(barbara, { format: "contourlet" });
rows.push(await twins("encode 512x512", (backend) => encode(barbara, { format: "contourlet", backend })));
rows.push(await twins("decode 512x512", (backend) => decode(bytes, { backend })));
rows.push(await twins("denoise 512x512", (backend) => denoise(barbara, { backend }), { rounds: 3, warmUps: 1 }));
rows.push(await twins("fuse 512x512", (backend) => fuse(barbara, barbara, { backend }), { rounds: 3, warmUps: 1 }));
table("Contourlets on one core (CPU ms)", rows);

const rates = [];
for (const [codec, options] of Object.entries({
  "contourlet 0-0-0-0-4": { format: "contourlet", directions: [0, 0, 0, 0, 4] },
  "contourlet, default": { format: "contourlet" },
  "contourlet, effort 9": { format: "contourlet", effort: 9 },
  "JPEG 2000": { format: "jpeg2000" },
  JPEG: { format: "jpeg" },
})) {
  const row = { codec };
  for (const bpp of [0.125, 0.25, 0.5, 1]) {
    const file = await encode(barbara, { ...options, bpp, backend: "simd" });
    row[`${bpp} bpp`] = psnr(barbara.data, (await decode(file.bytes)).data).toFixed(2);
  }
  rates.push(row);
}
table("PSNR of Barbara (dB)", rates);

const next = random(1);
const gaussian = () => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next());
const gridOf = (data) => ({ width: barbara.width, height: barbara.height, data });
const noisy = gridOf(Float32Array.from(barbara.data, (sample) => sample + 20 * gaussian()));
const raw = { width: 512, height: 512, channels: 1 };
const blurred = await sharp(barbara.data, { raw }).blur(3).toColourspace("b-w").raw().toBuffer();
const halves = [0, 1].map((half) => gridOf(barbara.data.map((v, at) => (((at >> 8) & 1) === half ? blurred[at] : v))));
const dB = ({ data }) => psnr(barbara.data, data);
table("Restoring Barbara (dB)", [
  { job: "denoise, noise of sigma 20, not given", before: dB(noisy), after: dB(await denoise(noisy)) },
  { job: "fuse, halves blurred by sigma 3", before: Math.max(...halves.map(dB)), after: dB(await fuse(...halves)) },
]);
await dispose();
