// File helpers shared by the build steps.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Every file under `folder` whose name matches, in a stable order, with forward slashes. */
export function filesUnder(folder, pattern) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name).replaceAll("\\", "/"))
    .filter((path) => pattern.test(path))
    .sort();
}

export function hashOf(paths, salt = "") {
  const hash = createHash("sha256").update(salt);
  for (const path of paths) hash.update(path).update(existsSync(path) ? readFileSync(path) : "");
  return hash.digest("hex");
}

/** Leaves an unchanged file alone, so that watchers stay quiet. */
export function write(path, content) {
  if (existsSync(path) && readFileSync(path).equals(Buffer.from(content))) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}
