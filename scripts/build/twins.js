// Twins are `name.reference.ts` and `name.simd.ts`. Other files import "./name", which exists only here: it stands for
// the SIMD twin where the target has SIMD, and for the reference elsewhere and for whatever the twin leaves out.
import { existsSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { filesUnder } from "./files.js";

const exportsOf = (path) =>
  [...readFileSync(path, "utf8").matchAll(/^export (?:function|const|class) (\w+)/gm)].map(([, name]) => name);

/** The two files that `path` stands for, if it names twins. */
export function twinsOf(path) {
  const files = ["reference", "simd"].map((engine) => path.replace(/\.ts$/, `.${engine}.ts`));
  if (!path.endsWith(".ts") || !existsSync(files[0])) return undefined;
  if (existsSync(path)) throw new Error(`${path} hides the twins of that name.`);
  return files;
}

/** The text of the file that stands for `twins`. */
export function resolveTwins([reference, simd], hasSimd) {
  const [all, fast] = [reference, simd].map(exportsOf);
  const lone = fast.find((name) => !all.includes(name));
  if (lone) throw new Error(`${simd} exports ${lone}, which its reference lacks.`);
  const fileOf = (name) => basename(hasSimd && fast.includes(name) ? simd : reference, ".ts");
  return all.map((name) => `export { ${name} } from "./${fileOf(name)}";\n`).join("");
}

/** Every kernel that has a SIMD twin, as "pixels/filter.mixRows". */
export function twinKernels() {
  return filesUnder("assembly", /\/[^./]+\.simd\.ts$/).flatMap((path) =>
    exportsOf(path).map((name) => `${path.slice("assembly/".length, -".simd.ts".length)}.${name}`),
  );
}
