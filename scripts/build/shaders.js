// Turns shaders/<folder>/<name>.wgsl into the module `#shaders/<folder>/<name>`, with an export for each entry point
// that knows its bindings by name and how to write its uniforms. Comments are dropped. Three kinds of them say more:
//   // #include "common/prefix.wgsl"         pastes that file in, once
//   // #import { Terms, MAX_SCALE } from "fractal"   declares records and constants of that module of assembly/
//   const SIDE: u32 = 4; // per pipeline     is set like an `override`, but may give an array its length
import { readFileSync } from "node:fs";
import { filesUnder, hashOf, write } from "./files.js";
import { describeShader } from "./reflect.js";
import { descriptionOf } from "./wasm.js";

const INCLUDE = /^\/\/ #include "(.+)"$/gm;
const IMPORT = /^\/\/ #import \{(.+)\} from "(.+)"$/gm;
const PER_PIPELINE = /^const (\w+): (\w+) = .*; \/\/ per pipeline/gm;
const FIELD_TYPES = { i32: "i32", u32: "u32", usize: "u32", f32: "f32" };

function imported(name, module) {
  const { constants, records } = descriptionOf(module);
  if (name in constants) return `const ${name} = ${constants[name]};`;
  if (!records[name]?.fields.every(({ type }) => FIELD_TYPES[type]))
    throw new Error(`assembly/${module} has no constant ${name}, nor such a record of 32-bit fields.`);
  return `struct ${name} { ${records[name].fields.map((field) => `${field.name}: ${FIELD_TYPES[field.type]}`).join(", ")} }`;
}

function compose(path, seen = new Set()) {
  if (seen.has(path)) return "";
  seen.add(path);
  return readFileSync(path, "utf8")
    .replace(INCLUDE, (_, included) => compose(`shaders/${included}`, seen))
    .replace(IMPORT, (_, names, module) =>
      names
        .match(/\w+/g)
        .map((name) => imported(name, module))
        .join("\n"),
    );
}

function writeShader(path) {
  const text = compose(path);
  const code = text.replace(/ *\/\/.*$/gm, "").replace(/\n\s*/g, "\n");
  const fixed = [...text.matchAll(PER_PIPELINE)].map(([, name]) => name);
  const { bindings, overrides, entries } = describeShader(path, code);
  const constants = [...overrides, ...fixed].map((name) => `${name}?: number`).join("; ");
  const bindingCode = ({ name, index, uniform }) =>
    `  { name: "${name}", index: ${index}${uniform ? `, bytes: ${uniform.bytes}, write(view, at, value) { ${uniform.code} }` : ""} },\n`;
  const entryCode = ({ name, used }) =>
    `export const ${name} = { entry: "${name}", source, bindings: [${used.map((one) => `all[${bindings.indexOf(one)}]`)}] };\n`;
  const bindingType = ({ name, uniform }) => `${name}: ${uniform ? `${uniform.type} | Uint8Array` : "Storage"}`;
  const entryType = ({ name, used }) =>
    `export declare const ${name}: Shader<{ ${used.map(bindingType).join("; ")} }, { ${constants} }>;\n`;

  const stem = `dist/${path.replace(/\.wgsl$/, "")}`;
  const head = `const source = ${JSON.stringify({ code, fixed })};\nconst all = [\n${bindings.map(bindingCode).join("")}];\n`;
  const types = `import type { Shader, Storage } from "${"../".repeat(path.split("/").length - 2)}shader.js";\n`;
  write(`${stem}.js`, head + entries.map(entryCode).join(""));
  write(`${stem}.d.ts`, types + entries.map(entryType).join(""));
}

const SHADER_TYPES = `export interface Storage { buffer: GPUBuffer; offset: number; size: number }
export interface Shader<Bindings = object, Constants = object> {
  entry: string;
  source: { code: string; fixed: string[] };
  /** A uniform has \`bytes\` and \`write\`. */
  bindings: { name: string; index: number; bytes?: number; write?(view: DataView, at: number, value: unknown): void }[];
  /** Never there: it only carries the types. */
  takes?: [Bindings, Constants];
}
`;

export function buildShaders() {
  const paths = filesUnder("shaders", /\.wgsl$/);
  const included = paths.flatMap((path) =>
    [...readFileSync(path, "utf8").matchAll(INCLUDE)].map(([, name]) => `shaders/${name}`),
  );
  for (const path of paths) if (!included.includes(path)) writeShader(path);
  write("dist/shaders/shader.d.ts", SHADER_TYPES);
  write("dist/shaders/hash.js", `export default "${hashOf(paths).slice(0, 16)}";\n`);
  write("dist/shaders/hash.d.ts", "declare const hash: string;\nexport default hash;\n");
}
