// Bundles the command line into dist/bin. Loading a hundred modules one by one would take longer than a thumbnail does.
import { chmodSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { build } from "rolldown";
import { write } from "./files.js";

const ENTRIES = {
  blockwave: "dist/cli/main.js",
  // Threads are started by this name, beside the bundle, and import the optional formats by theirs.
  heic: "dist/formats/heic.js",
  svg: "dist/formats/svg.js",
  "thread.node": "dist/threads/thread.node.js",
};
/** What a JPEG thumbnail needs goes in a few files. The rest is split by the imports that load it, and so is not even parsed. */
const GROUPS = [
  {
    name: "library",
    test: /dist\/(backends|threads\/(?!thread\.|serve|help|parts)|kernels|color|core|io|memory|codecs\/(index|list|\w+\/(codec|options))\.js|options|metadata\/(?!strip)|pipeline\/(?!optimize|file-metadata)|\w+\.js)|node_modules\/(valibot|color-)/,
  },
  { name: "jpeg", test: /dist\/codecs\/jpeg\/(reader|writer)/ },
  { name: "files", test: /dist\/cli\/(files|write-file|in-place|task|terminal|inputs|outputs|commands\/convert)\.js/ },
];

const withThreadBeside = {
  name: "with-thread-beside",
  transform: (code, id) => (id.endsWith("spawn.node.js") ? code.replace("../../threads/", "./") : null),
};

function licencesOf(inputs) {
  const folders = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  return [...folders].sort().map((folder) => {
    const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `${folder.replace(/^.*node_modules\//, "")}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
  });
}

export async function buildCli() {
  const { output } = await build({
    input: ENTRIES,
    platform: "node",
    plugins: [withThreadBeside],
    // These find files beside themselves, or are rarely needed.
    external: ["#wasm", /^#outside\//, /^@jsquash\/webp\/codec/, "tinyglobby"],
    output: { dir: "dist/bin", minify: true, chunkFileNames: "[name].js", codeSplitting: { groups: GROUPS } },
    write: false,
  });
  rmSync("dist/bin", { recursive: true, force: true });
  for (const { fileName, code } of output) write(`dist/bin/${fileName}`, code);
  write("dist/bin/LICENSES.txt", licencesOf(output.flatMap(({ moduleIds }) => moduleIds)).join("\n\n"));
  chmodSync("dist/bin/blockwave.js", 0o755);
}
