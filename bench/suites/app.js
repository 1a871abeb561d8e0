// The browser app in Chromium: what its first screen downloads, and how long the page's thread is held while a 12 MP
// photo encodes.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { hasChromium, launchBrowser } from "../../test/support/browser.js";
import { sharedPath } from "../../test/support/files.js";
import { startWorker } from "../../test/support/server.js";
import { table } from "../harness.js";

const ROUNDS = 3;
const FORMATS = ["jpeg", "htj2k"];

const gzippedKb = (paths) =>
  paths.reduce((sum, path) => sum + gzipSync(readFileSync(`build/site/${path || "index.html"}`)).length, 0) / 1000;

async function weigh(browser, url) {
  const page = await browser.newPage({ serviceWorkers: "block" });
  const paths = new Set();
  page.on("request", (request) => paths.add(new URL(request.url()).pathname.slice(1)));
  await page.goto(url, { waitUntil: "networkidle" });
  await page.close();
  const precached = readFileSync("build/site/sw.js", "utf8").matchAll(/\{url:"([^"]+)"/g);
  const all = ["sw.js", ...[...precached].map(([, path]) => path)];
  table("Download", [
    { What: "First screen", Files: paths.size, "kB gzipped": gzippedKb([...paths]) },
    { What: "Everything, for offline use", Files: all.length, "kB gzipped": gzippedKb(all) },
  ]);
}

/** The longest task of the page's thread in a trace. The Long Tasks API hides any below 50 ms. */
function longestTaskMs({ traceEvents }) {
  const threadOf = ({ pid, tid }) => `${pid}.${tid}`;
  const pages = new Set(traceEvents.filter(({ args }) => args?.name === "CrRendererMain").map(threadOf));
  const tasks = traceEvents.filter((event) => event.name === "RunTask" && event.dur && pages.has(threadOf(event)));
  if (tasks.length === 0) throw new Error("The trace has no task of the page's thread.");
  const longest = (clock) => tasks.reduce((most, task) => Math.max(most, task[clock] ?? 0), 0) / 1000;
  return { wall: longest("dur"), cpu: longest("tdur") };
}

/** From `start` until the result is on screen and measured. */
async function watch(browser, page, start) {
  await browser.startTracing(page, { categories: ["disabled-by-default-devtools.timeline"] });
  const began = performance.now();
  await start();
  await page.locator(".outcome .primary:enabled").waitFor();
  const ready = performance.now() - began;
  await page.getByText(/ dB$/).waitFor();
  await page.locator(".busy").waitFor({ state: "detached" });
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  const measured = performance.now() - began;
  return { ready, measured, ...longestTaskMs(JSON.parse(await browser.stopTracing())) };
}

async function timeEncoding(browser, url, path) {
  const runs = FORMATS.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    const page = await browser.newPage({ serviceWorkers: "block", viewport: { width: 1280, height: 800 } });
    await page.goto(url);
    for (const [index, format] of FORMATS.entries()) {
      const start = () =>
        index === 0
          ? page.locator("input[type=file]").setInputFiles(path)
          : page.getByLabel("Format").selectOption(format);
      runs[index].push(await watch(browser, page, start));
    }
    await page.close();
  }
  const sorted = (index, name) => runs[index].map((run) => Math.round(run[name])).sort((a, b) => a - b);
  table(
    `A 12 MP photo, ${ROUNDS} visits`,
    FORMATS.map((format, index) => ({
      Step: index === 0 ? `Open, as ${format}` : `Change to ${format}`,
      "Download ready, median ms": sorted(index, "ready")[ROUNDS >> 1],
      "Measured, median ms": sorted(index, "measured")[ROUNDS >> 1],
      "Longest task, ms": sorted(index, "wall").at(-1),
      "Longest task, CPU ms": sorted(index, "cpu").at(-1),
    })),
  );
}

if (hasChromium()) {
  const [worker, browser] = await Promise.all([startWorker(), launchBrowser()]);
  try {
    console.log(`\nChromium ${browser.version()}`);
    await weigh(browser, worker.url);
    await timeEncoding(browser, worker.url, sharedPath("corpus/camera/12mp.jpg"));
  } finally {
    await Promise.all([browser.close(), worker.stop()]);
  }
} else console.log("No Chromium: skipping the app's benchmark.");
