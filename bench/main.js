// Runs the suites in bench/suites, each in a process of its own. `npm run bench -- jpeg vq` picks some.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";

const suites = readdirSync("bench/suites")
  .filter((file) => file.endsWith(".js"))
  .map((file) => file.replace(/\.js$/, ""));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : suites;
const unknown = chosen.find((name) => !suites.includes(name));
if (unknown) {
  console.error(`There is no suite "${unknown}". The suites are ${suites.join(", ")}.`);
  process.exit(2);
}

console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.versions.node}`);
for (const name of chosen) {
  const { status } = spawnSync(process.execPath, [`bench/suites/${name}.js`], { stdio: "inherit" });
  if (status !== 0) process.exitCode = 1;
}
