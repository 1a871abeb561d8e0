// The JPEG peers, each on one thread.
import { createRequire } from "node:module";
import sharp from "sharp";

const require = createRequire(import.meta.url);
sharp.concurrency(1);
sharp.cache(false);

export { sharp };
export const sharpFrom = ({ width, height, channels, data }) => sharp(data, { raw: { width, height, channels } });

/** libjpeg-turbo in WebAssembly. Pixels and files are copied in and out, as a caller must. */
export async function turbo() {
  const module = await require("@cornerstonejs/codec-libjpeg-turbo-8bit/wasmjs")({ print() {} });
  const [decoder, encoder] = [new module.JPEGDecoder(), new module.JPEGEncoder()];
  return {
    decode(bytes) {
      decoder.getEncodedBuffer(bytes.length).set(bytes);
      decoder.decode();
      return decoder.getDecodedBuffer().slice();
    },
    encode({ width, height, channels, data }, quality) {
      encoder
        .getDecodedBuffer({ width, height, bitsPerSample: 8, componentCount: channels, isSigned: false })
        .set(data);
      encoder.setQuality(quality);
      encoder.setProgressive(0);
      encoder.setSubSampling(2); // 4:2:0, as the others write
      encoder.encode();
      return encoder.getEncodedBuffer().slice();
    },
  };
}

/** jSquash's mozjpeg, with its defaults. Returns a function that takes RGBA pixels and a quality. */
export async function mozjpeg() {
  const { default: encode } = await import("@jsquash/jpeg/encode.js");
  return async (rgba, quality) => new Uint8Array(await encode(rgba, { quality }));
}
