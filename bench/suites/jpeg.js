// JPEG on one thread, beside sharp and libjpeg-turbo in WebAssembly.
import { heapStatus } from "../../dist/backends/wasm/heap.js";
import { decode, encode, thumbnail } from "../../dist/index.js";
import { psnr, viaSharp } from "../../test/support/pictures.js";
import { corpus, race, table } from "../harness.js";
import { sharp, sharpFrom, turbo } from "../peers.js";

const photo = corpus("camera/12mp.jpg");
const simd = { backend: "simd", threads: 1 };

const thumbnails = await race(
  {
    ours: () => thumbnail(photo, { ...simd, width: 320 }),
    sharp: () => sharp(photo).resize(320).jpeg({ quality: 85 }).toBuffer(),
  },
  // The clock counts all threads, and for some dozens of calls V8 is still compiling on others.
  { rounds: 21, warmUps: 40 },
);
const memory = heapStatus().size / 2 ** 20;

// Closeness is taken before any JPEG coding, against a full decode and then Lanczos.
const full = await viaSharp(photo);
const exact = await sharpFrom(full).resize(320).raw().toBuffer();
const ours = await decode((await thumbnail(photo, { ...simd, width: 320, format: "pnm" })).bytes);
const theirs = await viaSharp(photo, (pipeline) => pipeline.resize(320));
table("A 320 px thumbnail of 12mp.jpg", [
  {
    "": "Blockwave",
    ms: thumbnails.ours,
    "of sharp's time": thumbnails.ours / thumbnails.sharp,
    "dB from exact": psnr(ours.data, exact),
    "WASM MiB": memory,
  },
  { "": "sharp", ms: thumbnails.sharp, "of sharp's time": 1, "dB from exact": psnr(theirs.data, exact) },
]);

const peer = await turbo();
const jobs = {
  decode: {
    Blockwave: () => decode(photo, simd),
    sharp: () => sharp(photo, { ignoreIcc: true }).raw().toBuffer(),
    "libjpeg-turbo WASM": () => peer.decode(photo),
  },
  "encode, quality 80, effort 0": {
    Blockwave: () => encode(full, { ...simd, format: "jpeg", quality: 80, effort: 0 }),
    sharp: () => sharpFrom(full).jpeg({ quality: 80, optimiseCoding: false }).toBuffer(),
    "libjpeg-turbo WASM": () => peer.encode(full, 80),
  },
  "encode, quality 80, optimised tables": {
    Blockwave: () => encode(full, { ...simd, format: "jpeg", quality: 80 }),
    sharp: () => sharpFrom(full).jpeg({ quality: 80 }).toBuffer(),
  },
};
const rows = [];
for (const [job, contenders] of Object.entries(jobs)) rows.push({ job, ...(await race(contenders)) });
table("JPEG at 12 megapixels, ms", rows);
