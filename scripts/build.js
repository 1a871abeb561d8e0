// Builds dist/. Unchanged WebAssembly modules are taken from build/.

import { existsSync, rmSync } from "node:fs";
import { buildCli } from "./build/cli.js";
import { write } from "./build/files.js";
import { documentOptions } from "./build/option-docs.js";
import { buildOutside } from "./build/outside.js";
import { aliasBrowserTypes } from "./build/portable-types.js";
import { buildShaders } from "./build/shaders.js";
import { buildSite } from "./build/site.js";
import { buildWasm } from "./build/wasm.js";
import { runTool } from "./tools.js";

if (process.argv.includes("--prepare")) {
  // npm prepares before every `npx blockwave` in a clone, when dist/ may be in use.
  if (process.env.npm_command === "exec" && existsSync("dist/bin/blockwave.js")) process.exit(0);
  // A package must not hold files whose source is gone.
  rmSync("dist", { recursive: true, force: true });
}
await buildWasm();
buildOutside();
buildShaders();
runTool("tsc", "--noCheck");
await documentOptions();
aliasBrowserTypes();
buildSite();
await buildCli();
// Lets npm pack the package, now that dist/ is complete. See the README inside that directory.
write("scripts/install-guard/.npmignore", "*\n");
