// Gathers the Worker's static assets in build/site, and builds the app there unless its inputs are unchanged.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { runTool } from "../tools.js";
import { filesUnder, hashOf, write } from "./files.js";

const SITE = "build/site";
/** What `blockwave serve` has of it: all but the app. */
const PACKAGED_SITE = "dist/site";
const STAMP = "build/app.hash";
const SAMPLE = "samples/photo.jpg";
const SWAGGER_FILES = ["swagger-ui.css", "swagger-ui-bundle.js", "swagger-ui-bundle.js.LICENSE.txt", "LICENSE"];
const VIEWER_FILES = ["build/openseadragon/openseadragon.min.js", "LICENSE.txt"];

function buildApp() {
  const library = filesUnder("dist", /^dist\/(?!cli\/|edge\/|node\/|site\/|bin\/).*\.(js|wasm)$/);
  const hash = hashOf([...filesUnder("src/web", /\.\w+$/), ...library, SAMPLE, "package.json", "package-lock.json"]);
  if (existsSync(`${SITE}/sw.js`) && existsSync(STAMP) && readFileSync(STAMP, "utf8") === hash) return;
  for (const stale of [STAMP, `${SITE}/assets`]) rmSync(stale, { recursive: true, force: true });
  runTool("vite", "build", "src/web", "--configLoader", "native");
  write(STAMP, hash);
}

export function buildSite() {
  for (const site of [SITE, PACKAGED_SITE]) {
    for (const path of filesUnder("site", /\.\w+$/)) write(path.replace("site", site), readFileSync(path));
    for (const name of SWAGGER_FILES)
      write(`${site}/docs/${name}`, readFileSync(`node_modules/swagger-ui-dist/${name}`));
    for (const path of VIEWER_FILES)
      write(`${site}/view/${path.split("/").at(-1)}`, readFileSync(`node_modules/openseadragon/${path}`));
    write(`${site}/${SAMPLE}`, readFileSync(SAMPLE));
  }
  write(`${SITE}/_headers`, readFileSync("site/_headers"));
  buildApp();
}
