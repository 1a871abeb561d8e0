// The Worker under workerd: 32 clients send every format for a minute. Some stall, and some hang up midway.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import "../../dist/formats/heic.js";
import "../../dist/formats/svg.js";
import { thumbnail } from "../../dist/index.js";
import { runTool } from "../../scripts/tools.js";
import { random } from "../../test/support/pictures.js";
import { corpus, table } from "../harness.js";
import { deployedWorker } from "../workerd.js";

const CLIENTS = 32;
const SECONDS = 60;
const SHARES = { hangsUp: 0.1, stalls: 0.03 };
const STALL_MS = 8000;
const MIB = 2 ** 20;

const photo = corpus("camera/12mp.jpg");
const copyAs = async (format, options) => (await thumbnail(photo, { width: 1200, format, ...options })).bytes;
const heics = { "12 MP": corpus("heic/IMG_2927.HEIC"), "200 MP": corpus("heic/200MP.heic") };
const drawing = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 90 60"><circle cx="45" cy="30" r="25" fill="teal"/><text x="25" y="35">Hello</text></svg>`;
const small = { width: 320, format: "jpeg" };

/** A file and what is asked of it. */
const JOBS = [
  [photo, small],
  [photo, { width: 2800 }],
  [photo, { width: 800, format: "webp" }],
  [photo, { width: 320, format: "avif" }],
  [corpus("../ordinary/large-metadata.png"), small],
  [corpus("../ordinary/three-frames.gif"), { format: "webp" }],
  [heics["12 MP"], small],
  [Buffer.from(drawing), { width: 600, format: "png" }],
  [corpus("tiff/strike.tif"), small],
  [await copyAs("htj2k", { width: 3000, lossless: true }), small],
];
for (const format of ["png", "webp", "avif", "gif", "bmp", "pnm", "jpeg2000"]) JOBS.push([await copyAs(format), small]);
for (const format of ["vq", "fractal", "contourlet"]) JOBS.push([await copyAs(format, { width: 400 }), small]);
const jobs = [];
for (const [bytes, options] of JOBS)
  jobs.push({ bytes, options, expected: (await thumbnail(bytes, { ...options, backend: "simd" })).bytes });

const workerd = deployedWorker();
const origin = await workerd.unsafeGetDirectURL();
const health = async () => (await fetch(new URL("/healthz", origin))).json();

function judge({ statusCode, headers }, body, { expected, options }) {
  if (statusCode === 200 && (!expected || body.equals(expected))) return "right";
  if (statusCode === 503 && headers["retry-after"]) return "503";
  console.error(options, statusCode, statusCode === 200 ? "other bytes" : `${body}`);
  return "wrong";
}

/** `pauseMs` breaks the upload off halfway, after so long. */
function send(job, pauseMs) {
  const { bytes, options } = job;
  return new Promise((resolve) => {
    const call = request(new URL(`/v1/thumbnail?${new URLSearchParams(options)}`, origin), {
      method: "POST",
      agent: false,
      headers: { "Content-Length": bytes.length },
    });
    const brokenOff = pauseMs === STALL_MS ? "stalled" : "hung up";
    call.on("error", () => resolve(pauseMs ? brokenOff : "wrong"));
    call.on("response", async (response) => {
      const body = Buffer.concat(await response.toArray().catch(() => []));
      resolve(pauseMs ? brokenOff : judge(response, body, job));
    });
    if (pauseMs) call.write(bytes.subarray(0, bytes.length >> 1), () => setTimeout(() => call.destroy(), pauseMs));
    else call.end(bytes);
  });
}

async function timeOf(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function medianOf(rounds, work) {
  const times = [];
  for (let round = 0; round < rounds; round++) times.push(await timeOf(work));
  return times.sort((a, b) => a - b)[rounds >> 1];
}

const counts = { right: 0, 503: 0, "hung up": 0, stalled: 0, wrong: 0 };
const next = random(1);
const end = Date.now() + 1000 * SECONDS;
async function client() {
  while (Date.now() < end) {
    const draw = next();
    const pauseMs = draw < SHARES.stalls ? STALL_MS : draw < SHARES.stalls + SHARES.hangsUp ? 100 : 0;
    counts[await send(jobs[Math.floor(next() * jobs.length)], pauseMs)]++;
  }
}

const most = { heaps: 0, all: 0 };
async function watch() {
  for (; Date.now() < end; await sleep(20)) {
    const { wasmBytes, foreignBytes, heldBytes } = await health();
    most.heaps = Math.max(most.heaps, wasmBytes + foreignBytes);
    most.all = Math.max(most.all, wasmBytes + foreignBytes + heldBytes);
  }
}
await Promise.all([watch(), ...Array.from({ length: CLIENTS }, client)]);
const afterwards = await send(jobs[0]);
table(`${CLIENTS} clients for ${SECONDS} s`, [
  {
    ...counts,
    "most MiB of heaps": most.heaps / MIB,
    "with jobs' buffers": most.all / MIB,
    "bytes still reserved": (await health()).reservedBytes,
    "next request": afterwards,
    "then, ms a 320 px request": await medianOf(21, () => send(jobs[0])),
  },
]);

// Uploads that stall hold all the memory that they can get, while a small job asks for its turn.
const stalled = Array.from({ length: 8 }, () => send(jobs[1], STALL_MS));
await sleep(2000);
table("Behind 8 stalled uploads", [{ "ms a 320 px request": await timeOf(() => send(jobs[0])) }]);
await Promise.all(stalled);

const folder = mkdtempSync(join(tmpdir(), "blockwave-bench-"));
const heicRows = [];
for (const [name, width] of [
  ["12 MP", 320],
  ["12 MP", 1600],
  ["200 MP", 320],
]) {
  const job = { bytes: heics[name], options: { width, format: "jpeg", effort: 4 } };
  const [rounds, answer] = [name === "12 MP" ? 3 : 1, await send(job)];
  writeFileSync(join(folder, "in.heic"), job.bytes);
  // It would decode tiles on every core, and an isolate has one.
  const convert = () =>
    execFileSync("taskset", ["-c", "0", "heif-convert", "in.heic", "out.jpg"], { cwd: folder, stdio: "ignore" });
  const [ms, theirs] = [await medianOf(rounds, () => send(job)), await medianOf(rounds, convert)];
  heicRows.push({ job: `${name} to ${width} px`, answer, ms, "heif-convert's ms": theirs });
}
table("HEIC under workerd", heicRows);
rmSync(folder, { recursive: true });
await workerd.dispose();

// Wrangler's profile of the isolate's start.
runTool("wrangler", "check", "startup", "--outfile", "build/startup.cpuprofile");
const { startTime, endTime } = JSON.parse(readFileSync("build/startup.cpuprofile"));
table("Start", [{ ms: (endTime - startTime) / 1000 }]);
process.exitCode = Number(counts.wrong > 0 || afterwards !== "right");
