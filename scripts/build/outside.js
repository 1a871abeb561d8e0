// Writes the loaders behind `#outside/<format>`, one for each runtime. They are apart from `#wasm`, so that a bundle
// holds the library of an optional format only if that format is switched on.
import { fromPackage } from "./borrowed.js";
import { write } from "./files.js";

const FOLDER = "dist/outside";
/** These come with the package. Wrangler takes a .bin file for data. */
const COPIED = {
  "avif-decoder.wasm": "@jsquash/avif/codec/dec/avif_dec.wasm",
  "avif-encoder.wasm": "@jsquash/avif/codec/enc/avif_enc.wasm",
  "avif-LICENSE.txt": "@jsquash/avif/LICENSE",
  "libheif-LICENSE.txt": "libheif-js/LICENSE",
  "DejaVuSans.bin": "dejavu-fonts-ttf/ttf/DejaVuSans.ttf",
  "DejaVuSans-LICENSE.txt": "dejavu-fonts-ttf/LICENSE",
};
/** By format, what each export loads: code, a module to compile, or bytes. A bare path is in an optional peer package. */
const LIBRARIES = {
  avif: {
    decoderCode: "@jsquash/avif/codec/dec/avif_dec.js",
    decoder: "./avif-decoder.wasm",
    encoderCode: "@jsquash/avif/codec/enc/avif_enc.js",
    encoder: "./avif-encoder.wasm",
  },
  heic: { decoderCode: "./libheif.js", decoder: "libheif-js/libheif-wasm/libheif.wasm" },
  svg: { rendererCode: "./resvg.js", renderer: "@resvg/resvg-wasm/index_bg.wasm", font: "./DejaVuSans.bin" },
};

const imported = (path) => `import("${path}").then((module) => module.default)`;
const RUNTIMES = {
  node: {
    prelude: `import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
const read = (path) => readFileSync(createRequire(import.meta.url).resolve(path));`,
    wasm: (path) => `new WebAssembly.Module(read("${path}"))`,
    bin: (path) => `read("${path}")`,
  },
  workerd: {
    prelude: "",
    wasm: imported,
    bin: (path) => `new Uint8Array(await ${imported(path)})`,
  },
  web: {
    prelude: "const read = async (url) => new Uint8Array(await (await fetch(url)).arrayBuffer());",
    wasm: (path) => `WebAssembly.compile(await read(new URL("${path}", import.meta.url)))`,
    bin: (path) => `read(new URL("${path}", import.meta.url))`,
  },
};
const TYPES = { js: "unknown", wasm: "WebAssembly.Module", bin: "Uint8Array" };
const kindOf = (path) => path.split(".").at(-1);

/** resvg's own code starts one instance for good. Inside a function it can start another after a trap, or to shrink. */
function restartableResvg() {
  const code = `${fromPackage("@resvg/resvg-wasm/index.mjs")}`;
  return `// From @resvg/resvg-wasm, under the Mozilla Public License 2.0, put inside a function.
export default (module) => {
${code.slice(0, code.indexOf("async function __wbg_init(input)"))}
const { memory } = __wbg_finalize_init(new WebAssembly.Instance(module, __wbg_get_imports()), module);
function __wbg_init() {}
return { library: Resvg, memory };
};
`;
}

/** libheif's own code asks for Node's modules, which stops a Worker's build. It is handed its module, so it needs none. */
function portableLibheif() {
  const code = `${fromPackage("libheif-js/libheif-wasm/libheif.js")}`;
  return `// From libheif-js, under the LGPL 3.0, made a module that sees nothing of its runtime. The library itself is in that package.
let process, require, window, importScripts, document, __filename, module, exports, define;
${code}
export default libheif;
`;
}

export function buildOutside() {
  write(`${FOLDER}/libheif.js`, portableLibheif());
  for (const [name, path] of Object.entries(COPIED)) write(`${FOLDER}/${name}`, fromPackage(path));
  write(`${FOLDER}/resvg.js`, restartableResvg());
  for (const [format, parts] of Object.entries(LIBRARIES)) {
    const lines = (line) =>
      Object.entries(parts)
        .map(([name, path]) => line(name, path, kindOf(path)))
        .join("");
    write(
      `${FOLDER}/${format}.d.ts`,
      lines((name, _, kind) => `export declare function ${name}(): Promise<${TYPES[kind]}>;\n`),
    );
    for (const [runtime, { prelude, ...loaders }] of Object.entries(RUNTIMES)) {
      const loads = lines(
        (name, path, kind) => `export const ${name} = async () => ${(loaders[kind] ?? imported)(path)};\n`,
      );
      write(`${FOLDER}/${format}.${runtime}.js`, `${prelude}\n${loads}`);
    }
  }
  // AVIF is on from the start wherever it is loaded only when used, which is everywhere but in a Worker's bundle.
  write(`${FOLDER}/usual.d.ts`, 'export declare const usual: { avif?: typeof import("./avif.js") };\n');
  write(`${FOLDER}/usual.workerd.js`, "export const usual = {};\n");
  for (const runtime of ["node", "web"])
    write(
      `${FOLDER}/usual.${runtime}.js`,
      `import * as avif from "./avif.${runtime}.js";\nexport const usual = { avif };\n`,
    );
}
