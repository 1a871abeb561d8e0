// Holds src/ to its layers: a file imports only from its own layer or a lower one, no codec or shell imports another,
// and only the CLI, src/node and files named *.node.ts use Node's modules. Imports of types alone may cross layers.
// No file of src/ or assembly/ may lead back to itself, not even through types, but for one step: types.ts
// takes the names of the formats from the list of codecs.
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { filesUnder } from "./build/files.js";

/** Lowest first. A name is a folder or a file of src/, and the last that fits counts. */
const LAYERS = [
  ["diagnostics.ts", "errors.ts", "types.ts", "version.ts"],
  ["backends", "memory"],
  ["core", "io", "options", "metadata", "color", "signing.ts"],
  ["bwv", "heif"],
  ["codecs"],
  ["options/schema.ts", "pipeline"],
  ["threads"],
  ["index.ts", "decode-to-file.ts", "transforms", "formats", "node"],
  ["tuning"],
  ["cli", "edge", "web"],
];
const IMPORT = /^(?:import|export)(?! type )[^;]*? from "([^"]+)"|\bimport\("([^"]+)"\)/gm;
const RELATIVE_IMPORT = /(?:^(?:import|export)[^;]*? from |\bimport\()"(\.[^"]+)"/gm;

const layerOf = (path) => LAYERS.findLastIndex((names) => names.some((name) => `${path}/`.startsWith(`src/${name}/`)));

function faultOf(file, specifier) {
  if (specifier.startsWith("node:"))
    return /^src\/(cli|node)\/|\.node\.ts$/.test(file) ? undefined : "is for Node only";
  if (!specifier.startsWith(".")) return undefined;
  const target = posix.join(posix.dirname(file), specifier);
  const [from, to] = [file, target].map((path) => path.split("/"));
  if (layerOf(target) > layerOf(file)) return "is in a higher layer";
  if (from[1] === "codecs" && from.length > 3 && to[1] === "codecs" && from[2] !== to[2]) return "is another codec";
  const isServed = file === "src/cli/commands/serve.ts" && to[1] === "edge";
  return layerOf(target) === LAYERS.length - 1 && from[1] !== to[1] && !isServed ? "is another shell" : undefined;
}

/** Each circle among `files`, as the names along it. */
function circlesAmong(files) {
  const importsOf = (file) =>
    [...readFileSync(file, "utf8").matchAll(RELATIVE_IMPORT)]
      .map(([, specifier]) => posix.join(posix.dirname(file), specifier))
      .map((target) => files.find((name) => name === target || name === `${target}.ts`))
      .filter((target) => target && file !== "src/types.ts");
  const finished = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) return [[...trail.slice(trail.indexOf(file)), file]];
    if (finished.has(file)) return [];
    const circles = [...new Set(importsOf(file))].flatMap((next) => visit(next, [...trail, file]));
    finished.add(file);
    return circles;
  };
  return files.flatMap((file) => visit(file, []));
}

const sources = filesUnder("src", /\.tsx?$/);
const faults = sources.flatMap((file) => {
  if (layerOf(file) < 0) return [`${file} is in no layer.`];
  const specifiers = [...readFileSync(file, "utf8").matchAll(IMPORT)].map((match) => match[1] ?? match[2]);
  return specifiers.filter((name) => faultOf(file, name)).map((name) => `${file}: ${name} ${faultOf(file, name)}.`);
});
for (const circle of circlesAmong([...sources, ...filesUnder("assembly", /\.ts$/)]))
  faults.push(`These import each other in a circle: ${circle.join(" -> ")}.`);
console.log(faults.join("\n") || "Imports point one way.");
process.exit(faults.length === 0 ? 0 : 1);
