// Outside libraries, copied beside our modules, since no way to name a file of another package works in every runtime and
// bundler. package.json pins those packages, so that these always match the JavaScript that calls them.
import { readFileSync } from "node:fs";
import { write } from "./files.js";

export const BORROWED = {
  "webp-decoder": "@jsquash/webp/codec/dec/webp_dec.wasm",
  "webp-encoder": "@jsquash/webp/codec/enc/webp_enc_simd.wasm",
  lcms: "lcms-wasm/dist/lcms.wasm",
};
const LICENCES = {
  webp: ["@jsquash/webp/LICENSE", "@jsquash/webp/codec/LICENSE.codec.md"],
  lcms: ["lcms-wasm/LICENSE.md"],
};

export const fromPackage = (path) => readFileSync(`node_modules/${path}`);

export function copyBorrowed() {
  for (const [name, path] of Object.entries(BORROWED)) write(`dist/wasm/${name}.simd.wasm`, fromPackage(path));
  for (const [name, paths] of Object.entries(LICENCES))
    write(`dist/wasm/${name}-LICENSE.txt`, paths.map(fromPackage).join("\n\n"));
}
