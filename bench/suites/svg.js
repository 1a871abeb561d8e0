// SVGs that are slow to draw: the estimate beside the time taken, and `blockwave serve` while it draws some.
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import "../../dist/formats/svg.js";
import { thumbnail } from "../../dist/index.js";
import { inTempFolder } from "../../test/support/files.js";
import { startServer } from "../../test/support/server.js";
import { corpus, table } from "../harness.js";
import { createSlowSvgs } from "../slow-svgs.js";

const SLOW_REQUEST_COUNT = 4;
const MAX_RESPONSE_MS = 1000;

async function measureMs(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const draw = (svg, onPlan) => thumbnail(svg, { width: 1000, format: "pnm", threads: 1, onPlan });
for (const svg of Object.values(createSlowSvgs(0.03))) await draw(svg);
const estimateRows = [];
for (const [name, svg] of Object.entries(createSlowSvgs())) {
  const plans = [];
  const ms = await measureMs(() => draw(svg, (plan) => plans.push(plan)));
  const estimateMs = plans[0].cpuMs;
  estimateRows.push({ SVG: name, bytes: svg.length, ms, "estimated ms": estimateMs, ratio: estimateMs / ms });
}
table("Drawing at 1000 px", estimateRows);

const serverRows = await inTempFolder(async (directory) => {
  writeFileSync(`${directory}/slow.svg`, corpus("../ordinary/svg/slow-outline.svg"));
  writeFileSync(`${directory}/photo.jpg`, corpus("camera/12mp.jpg"));
  const rows = [];
  for (const [scenario, limits, abandons] of [
    ["refused by the estimate", "", true],
    ["started, then abandoned", "cpu-ms=1e9", true],
    ["started, clients still waiting", "cpu-ms=1e9", false],
  ]) {
    await using server = await startServer([directory, "--cache-bytes", "0"], { LIMITS: limits });
    const clients = new AbortController();
    const requests = Array.from({ length: SLOW_REQUEST_COUNT }, (_, index) =>
      fetch(`${server.url}/image/width=${1000 - index}/slow.svg`, { signal: clients.signal }).then(
        ({ status }) => status,
        () => "abandoned",
      ),
    );
    await sleep(2000);
    if (abandons) clients.abort();
    const ms = await measureMs(async () => {
      const response = await fetch(`${server.url}/image/width=320/photo.jpg`);
      if (!response.ok) throw new Error(`The thumbnail's status is ${response.status}; expected 200.`);
      await response.arrayBuffer();
    });
    clients.abort();
    rows.push({ "four slow SVGs": scenario, "their responses": (await Promise.all(requests)).join(", "), ms });
  }
  return rows;
});
table("A 320 px thumbnail of a 12 MP photo from a new server", serverRows);
process.exitCode = Number(serverRows.some(({ ms }) => ms > MAX_RESPONSE_MS));
