// Installs the locked dependencies when they are missing or older than the lockfile.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const INSTALLED = "node_modules/.package-lock.json";
const packagesIn = (file) => JSON.parse(readFileSync(file, "utf8")).packages;

function isCurrent() {
  if (!existsSync(INSTALLED)) return false;
  const installed = packagesIn(INSTALLED);
  return Object.entries(packagesIn("package-lock.json")).every(
    ([path, entry]) => path === "" || entry.optional || installed[path]?.version === entry.version,
  );
}

if (!isCurrent()) {
  const command = "npm ci --include=dev --ignore-scripts --no-audit --no-fund";
  process.exit(spawnSync(command, { shell: true, stdio: "inherit" }).status ?? 1);
}
