// Makes the published declarations compile without TypeScript's DOM library. Each declaration file that names a browser
// type imports an alias of it, which is that type where the user's project declares it, and `never` elsewhere.
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { filesUnder, write } from "./files.js";

const ALIAS_MODULE = "dist/browser-types";
const BROWSER_TYPE = /\b(?:GPU(?:[A-Z][a-z]\w*)?|ImageData|ImageBitmap|VideoFrame|Cache)\b/g;
const COMMENT_OR_STRING = /\/\*.*?\*\/|"[^"\n]*"/gs;

export function aliasBrowserTypes() {
  const allNames = new Set();
  for (const path of filesUnder("dist", /\.d\.ts$/).filter((path) => !path.startsWith(ALIAS_MODULE))) {
    const declarations = readFileSync(path, "utf8");
    const names = new Set(declarations.replace(COMMENT_OR_STRING, "").match(BROWSER_TYPE));
    for (const name of names) allNames.add(name);
    const specifier = `./${posix.relative(posix.dirname(path), ALIAS_MODULE)}.js`;
    const importLine = `import type { ${[...names].join(", ")} } from "${specifier}";\n`;
    if (names.size > 0 && !declarations.startsWith(importLine)) write(path, importLine + declarations);
  }
  const aliases = [...allNames].map(
    (name) =>
      `export type ${name} = typeof globalThis extends { ${name}: { prototype: infer Instance } } ? Instance : never;\n`,
  );
  write(`${ALIAS_MODULE}.d.ts`, aliases.join(""));
}
