// The corpus, temporary folders and outside tools.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const SHARED = process.env.BLOCKWAVE_SHARED ?? join(ROOT, "../shared");

/** `sharedPath("corpus/kodak/kodim01.png")` */
export const sharedPath = (path) => join(SHARED, path);
export const readShared = (path) => new Uint8Array(readFileSync(sharedPath(path)));

/** Paths for `readShared` of the files under `folder`; none where it is absent. */
export function listShared(folder, pattern = /./) {
  if (!existsSync(sharedPath(folder))) return [];
  const paths = readdirSync(sharedPath(folder), { recursive: true }).map((name) => `${folder}/${name}`);
  return paths.filter((path) => pattern.test(path)).sort();
}

/** Lends `work` an empty folder. */
export async function inTempFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), "blockwave-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Runs a tool and returns its standard output. Throws unless its status is one of `statuses`. */
export function run(tool, args, { input, statuses = [0], ...options } = {}) {
  const result = spawnSync(tool, args, { input, maxBuffer: 2 ** 30, ...options });
  if (!statuses.includes(result.status)) throw new Error(`${tool} ${args.join(" ")}: ${result.error ?? result.stderr}`);
  return result.stdout;
}
