// JPEG 2000 and HTJ2K on one thread, beside OpenJPEG and OpenJPH in WebAssembly. Each decoder reads its peer's file.
import { createRequire } from "node:module";
import { decode, encode } from "../../dist/index.js";
import { psnr, viaSharp } from "../../test/support/pictures.js";
import { corpus, race, table } from "../harness.js";

const require = createRequire(import.meta.url);
const quiet = () => ({ print() {}, printErr() {} });
const openJpeg = await require("@cornerstonejs/codec-openjpeg/wasmjs")(quiet());
const openJph = await require("@cornerstonejs/codec-openjph")(quiet());

const image = await viaSharp(corpus("camera/8mp.jpg"));
const { width, height } = image;
const frame = { width, height, bitsPerSample: 8, componentCount: 3, isSigned: false, isUsingColorTransform: true };
const ONE_THREAD = { backend: "simd", threads: 1 };
const RATIO = 20;

/** Like ours, a peer's calls go from an array of the caller's to a new one. */
function peerOf(Encoder, Decoder, configure) {
  const encoder = new Encoder();
  const decoder = new Decoder();
  configure(encoder);
  const write = () => {
    encoder.getDecodedBuffer(frame).set(image.data);
    encoder.encode();
    return encoder.getEncodedBuffer().slice();
  };
  const bytes = write();
  const read = () => {
    decoder.getEncodedBuffer(bytes.length).set(bytes);
    decoder.decode();
    return decoder.getDecodedBuffer().slice();
  };
  return { encoder, decoder, bytes, write, read };
}

const part1 = (configure) => () => peerOf(openJpeg.J2KEncoder, openJpeg.J2KDecoder, configure);
const part15 = (configure) => () => peerOf(openJph.HTJ2KEncoder, openJph.HTJ2KDecoder, configure);
const targetBytes = Math.floor(image.data.length / RATIO);

const CASES = {
  "Part 1 lossless": [{ format: "jpeg2000", lossless: true }, part1(() => {})],
  [`Part 1 at ${RATIO}:1`]: [
    { format: "jpeg2000", targetBytes },
    part1((encoder) => {
      encoder.setQuality(false, 1);
      encoder.setCompressionRatio(0, RATIO);
    }),
  ],
  "HTJ2K lossless": [{ format: "htj2k", lossless: true }, part15((encoder) => encoder.setQuality(true, 0))],
  "HTJ2K quality 85": [{ format: "htj2k", quality: 85 }, part15((encoder) => encoder.setQuality(false, 0.039))],
  "HTJ2K quality 97": [{ format: "htj2k", quality: 97 }, part15((encoder) => encoder.setQuality(false, 0.0125))],
};

const wanted = new RegExp(process.argv[2] ?? "");
const rows = [];
for (const [name, [options, makePeer]] of Object.entries(CASES).filter(([name]) => wanted.test(name))) {
  const peer = makePeer();
  const { bytes } = await encode(image, { ...options, ...ONE_THREAD, container: false });
  const rounds = options.format === "htj2k" ? { rounds: 15, warmUps: 4 } : { rounds: 3, warmUps: 1 };
  const times = {
    ...(await race({ encode: () => encode(image, { ...options, ...ONE_THREAD }), peerEncode: peer.write }, rounds)),
    ...(await race({ decode: () => decode(peer.bytes, ONE_THREAD), peerDecode: peer.read }, rounds)),
  };
  const quality = async (file) => psnr((await decode(file)).data, image.data);
  rows.push({
    job: name,
    bytes: bytes.length,
    "peer's bytes": peer.bytes.length,
    dB: await quality(bytes),
    "peer's dB": await quality(peer.bytes),
    "encode ms": times.encode,
    "peer's encode": times.peerEncode,
    "encode speed-up": times.peerEncode / times.encode,
    "decode ms": times.decode,
    "peer's decode": times.peerDecode,
    "decode speed-up": times.peerDecode / times.decode,
  });
  peer.encoder.delete();
  peer.decoder.delete();
}
table(`JPEG 2000 of ${width} x ${height} RGB, one thread`, rows);
