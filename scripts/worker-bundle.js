// Bundles the Worker as `wrangler deploy` does, for Miniflare.
import { execSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { toolEnvironment } from "./tools.js";

const MODULE_TYPES = { js: "ESModule", wasm: "CompiledWasm", bin: "Data" };

/** Writes the bundle to `outputDirectory`, and returns the Miniflare options that load it. */
export function bundleWorker(outputDirectory) {
  rmSync(outputDirectory, { recursive: true, force: true });
  const stdio = ["ignore", "ignore", "inherit"];
  execSync(`wrangler deploy --dry-run --outdir "${outputDirectory}"`, { stdio, env: toolEnvironment });
  const binaries = readdirSync(outputDirectory).filter((name) => /\.(wasm|bin)$/.test(name));
  // The entry module comes first.
  const modules = ["worker.js", ...binaries].map((name) => ({
    type: MODULE_TYPES[name.split(".").at(-1)],
    path: join(outputDirectory, name),
  }));
  return { modules, modulesRoot: outputDirectory };
}
