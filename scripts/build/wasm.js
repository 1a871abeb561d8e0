// Compiles each assembly/<module>/index.ts and writes the loaders behind `#wasm` and the bindings behind `#kernels`.
// All modules import one memory. Each module and engine keeps its static data in a slot of its own, below the heap.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { ARGUMENT_BYTES, bindingCode, bindingTypes, indexCode, indexTypes } from "./bindings.js";
import { BORROWED, copyBorrowed } from "./borrowed.js";
import { hashOf, write } from "./files.js";
import { resolveTwins, twinsOf } from "./twins.js";

const SLOT_BYTES = 65536;
const SETTINGS = ["asconfig.json", "node_modules/assemblyscript/package.json"].concat(
  ["describe", "inline", "twins"].map((name) => `scripts/build/${name}.js`),
);
const ENGINES = ["simd", "reference"];

export const MODULES = readdirSync("assembly")
  .filter((name) => existsSync(`assembly/${name}/index.ts`))
  .sort();

/** Slot 0 stays empty, so that address 0 can mean "none". */
function slotOf(name, target) {
  return 1 + MODULES.indexOf(name) * ENGINES.length + (target.startsWith("reference") ? 1 : 0);
}

/** `entry` is a file, or with `text` the name under which that is compiled. */
async function runCompiler({ entry, text }, target, flags) {
  const { default: asc } = await import("assemblyscript/asc");
  const { describeInto, requireFewNumbers } = await import("./describe.js");
  const hasSimd = JSON.parse(readFileSync("asconfig.json", "utf8")).targets[target].enable?.includes("simd");
  const [inputs, description] = [{}, {}];
  // Each file is hashed as it is read, so that an edit during the build is not taken for built.
  const note = (paths) => Object.assign(inputs, Object.fromEntries(paths.map((path) => [path, hashOf([path])])));
  note(SETTINGS);
  let binary;
  const { error, stderr } = await asc.main(
    [entry, "--config", resolve("asconfig.json"), "--target", target, ...flags],
    {
      transforms: [describeInto(description, entry)],
      readFile(file, base) {
        const path = relative(".", resolve(base, file)).replaceAll("\\", "/");
        if (text && path === entry) return text;
        const twins = twinsOf(path);
        if (!twins && !existsSync(path)) return null;
        note(twins ?? [path]);
        return twins ? resolveTwins(twins, hasSimd) : readFileSync(path, "utf8");
      },
      writeFile(_, content) {
        binary = content;
      },
    },
  );
  process.stderr.write(stderr.toString());
  if (error) throw new Error(`${entry} (${target}): ${error.message}`);
  if (!text) requireFewNumbers(entry, description);
  return { inputs, binary, description };
}

const entryOf = (name) => ({ entry: `assembly/${name}/index.ts` });
export const typecheckModule = (name, target) => runCompiler(entryOf(name), target, ["--noEmit"]);

/** Writes `stem`.wasm and `stem`.json, unless the sources are unchanged. Static data goes from `base` up to `limit`. */
export async function compileTo(stem, source, target, { base, limit }) {
  const stamp = existsSync(`${stem}.json`) && JSON.parse(readFileSync(`${stem}.json`, "utf8"));
  const isSame = stamp.base === base && stamp.text === source.text;
  if (isSame && Object.entries(stamp.inputs).every(([path, hash]) => hashOf([path]) === hash)) return;

  console.error(`compiling ${source.entry} (${target})`);
  // With a limit on low memory the compiler refuses static data that outgrows it.
  const layout = ["--memoryBase", `${base}`, "--lowMemoryLimit", `${limit}`];
  const names = process.env.BLOCKWAVE_SYMBOLS ? ["--debug"] : [];
  const { inputs, binary, description } = await runCompiler(source, target, [...layout, ...names, "-o", "module.wasm"]);
  write(`${stem}.wasm`, binary);
  write(`${stem}.json`, JSON.stringify({ base, slot: base / SLOT_BYTES, text: source.text, inputs, description }));
}

/** Where a kernel's records are written when they are passed as objects: at the end of its module's slot. */
const areaOf = (name, target) => (slotOf(name, target) + 1) * SLOT_BYTES - ARGUMENT_BYTES;

/** Builds `name` for a target of asconfig.json. Returns the path without extension. */
export async function buildModule(name, target) {
  const stem = `build/wasm/${name}.${target}`;
  await compileTo(stem, entryOf(name), target, {
    base: slotOf(name, target) * SLOT_BYTES,
    limit: areaOf(name, target),
  });
  return stem;
}

/** The kernels, constants and records of a module that has been built. An address of static data is no constant. */
export function descriptionOf(name) {
  const [fast, plain] = ENGINES.map(
    (engine) => JSON.parse(readFileSync(`build/wasm/${name}.${engine}.json`)).description,
  );
  const constants = Object.entries(fast.constants).filter(([key, value]) => plain.constants[key] === value);
  return { ...fast, globals: Object.keys(fast.constants), constants: Object.fromEntries(constants) };
}

function writeBindings() {
  const areas = {};
  for (const name of MODULES) {
    write(`dist/kernels/${name}.js`, bindingCode(descriptionOf(name)));
    write(`dist/kernels/${name}.d.ts`, bindingTypes(descriptionOf(name)));
    areas[name] = Object.fromEntries(ENGINES.map((engine) => [engine, areaOf(name, engine)]));
  }
  write("dist/kernels/index.js", indexCode(areas));
  write("dist/kernels/index.d.ts", indexTypes(areas));
}

function loader(prelude, load) {
  const files = MODULES.flatMap((name) => ENGINES.map((engine) => `${name}.${engine}`));
  files.push(...Object.keys(BORROWED).map((name) => `${name}.simd`));
  return `${prelude}
export const HEAP_BASE = ${(1 + MODULES.length * ENGINES.length) * SLOT_BYTES};
const LOADERS = {
${files.map((file) => `  "${file}": () => ${load(`"./${file}.wasm"`)},`).join("\n")}
};
export const compile = async (name, engine) => LOADERS[name + "." + engine]();
`;
}

function writeLoaders() {
  const fromDisk = (path) => `new WebAssembly.Module(readFileSync(new URL(${path}, import.meta.url)))`;
  write("dist/wasm/node.js", loader('import { readFileSync } from "node:fs";', fromDisk));
  write(
    "dist/wasm/workerd.js",
    loader("", (path) => `import(${path}).then((module) => module.default)`),
  );
  const fetched = "const load = async (url) => WebAssembly.compile(await (await fetch(url)).arrayBuffer());";
  write(
    "dist/wasm/web.js",
    loader(fetched, (path) => `load(new URL(${path}, import.meta.url))`),
  );
  write(
    "dist/wasm/index.d.ts",
    `export declare const HEAP_BASE: number;
export declare function compile(name: "${[...MODULES, ...Object.keys(BORROWED)].join('" | "')}", engine: "simd" | "reference"): Promise<WebAssembly.Module>;
`,
  );
}

export async function buildWasm() {
  for (const name of MODULES) {
    for (const engine of ENGINES) {
      const stem = await buildModule(name, engine);
      write(`dist/wasm/${name}.${engine}.wasm`, readFileSync(`${stem}.wasm`));
    }
  }
  copyBorrowed();
  writeLoaders();
  writeBindings();
}
