// OpenJPEG and OpenJPH as judges, and the conformance suite's PGX files.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inTempFolder, run } from "../support/files.js";
import { fromPnm, toPnm } from "../support/pictures.js";

export function fromPgx(bytes) {
  const text = Buffer.from(bytes.subarray(0, 64)).toString("latin1");
  const [header, sign, depth, width, height] = /^PG\s+ML\s*([+-]?)\s*(\d+)\s+(\d+)\s+(\d+)\r?\n/.exec(text);
  const body = Buffer.from(bytes.subarray(header.length));
  const size = depth > 8 ? 2 : 1;
  const read = (_, index) => (sign === "-" ? body.readIntBE(index * size, size) : body.readUIntBE(index * size, size));
  const data = Int32Array.from({ length: width * height }, read);
  return { width: +width, height: +height, depth: +depth, signed: sign === "-", data };
}

/** Lends `work` the path of `bytes` under a name that the tools accept, and a function for other paths beside it. */
function withCopy(bytes, work) {
  return inTempFolder((folder) => {
    const input = join(folder, bytes[0] === 0xff ? "in.j2k" : "in.jp2");
    writeFileSync(input, bytes);
    return work(input, (name) => join(folder, name));
  });
}

export const openJpegPlanes = (bytes, ...flags) =>
  withCopy(bytes, (input, path) => {
    run("opj_decompress", ["-i", input, "-o", path("out.pgx"), ...flags]);
    const planes = [];
    const next = () => path(`out_${planes.length}.pgx`);
    while (existsSync(next())) planes.push(fromPgx(readFileSync(next())));
    return planes;
  });

/** `tool` is opj_decompress or ojph_expand. */
export const expand = (tool, bytes, channels = 3) =>
  withCopy(bytes, (input, path) => {
    const output = path(channels === 1 ? "out.pgm" : "out.ppm");
    run(tool, ["-i", input, "-o", output]);
    return fromPnm(readFileSync(output));
  });

/** `tool` is opj_compress or ojph_compress. */
export const compress = (tool, image, flags = [], extension = "j2c") =>
  inTempFolder((folder) => {
    const [input, output] = [
      join(folder, image.channels === 1 ? "in.pgm" : "in.ppm"),
      join(folder, `out.${extension}`),
    ];
    writeFileSync(input, toPnm(image));
    run(tool, ["-i", input, "-o", output, ...flags]);
    return new Uint8Array(readFileSync(output));
  });

/** The bare codestream inside a JP2 file. */
export const codestreamOf = (bytes) =>
  bytes[0] === 0xff ? bytes : bytes.subarray(Buffer.from(bytes).indexOf("jp2c") + 4);
