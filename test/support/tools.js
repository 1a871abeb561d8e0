// The outside programs that tests compare with.
import { readFileSync, writeFileSync } from "node:fs";
import { inTempFolder, run } from "./files.js";
import { fromPnm, toPnm } from "./pictures.js";

/** Fails on any warning unless `statuses` includes 2. */
export const djpeg = (bytes, args = [], statuses = [0]) => fromPnm(run("djpeg", args, { input: bytes, statuses }));
export const cjpeg = (image, ...args) => new Uint8Array(run("cjpeg", args, { input: toPnm(image) }));
export const jpegtran = (bytes, ...args) => new Uint8Array(run("jpegtran", args, { input: bytes }));
/** ImageMagick, from standard input. The last argument names the output, as in "ppm:-". */
export const magick = (bytes, ...args) => new Uint8Array(run("convert", ["-", ...args], { input: bytes }));
export const exiftool = (bytes, ...args) => run("exiftool", [...args, "-"], { input: bytes });

/** `vips OPERATION in OUTPUT ...args`, returning the output's bytes. */
export function vips(operation, bytes, output, ...args) {
  return inTempFolder((cwd) => {
    writeFileSync(`${cwd}/in`, bytes);
    run("vips", [operation, "in", output, ...args], { cwd });
    return new Uint8Array(readFileSync(`${cwd}/${output.replace(/\[.*/, "")}`));
  });
}

/** For `rejects.toMatchObject`. */
export const failure = (code, message = /./) => ({
  name: "BlockwaveError",
  code,
  message: { asymmetricMatch: (text) => message.test(text) },
});
