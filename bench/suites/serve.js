// `blockwave serve`: its rate of uncached thumbnails beside a minimal sharp server, and then its memory under mixed load.
// `node bench/suites/serve.js 600` makes that load last ten minutes. Resident memory is read from Linux's /proc.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { linkSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { thumbnail } from "../../dist/index.js";
import { inTempFolder, ROOT } from "../../test/support/files.js";
import { random } from "../../test/support/pictures.js";
import { corpus, median, table } from "../harness.js";

const LOAD_SECONDS = Number(process.argv[2] ?? 60);
const RATE = { seconds: 5, rounds: 3, clients: 2 * availableParallelism(), photos: 64 };
const LOAD = { clients: 16, hangsUp: 0.1, periods: 5, cacheBytes: 200_000 };

async function serving(args, work) {
  const server = spawn(process.execPath, args, { cwd: ROOT, stdio: ["ignore", "pipe", "inherit"] });
  try {
    const [line] = await once(server.stdout, "data");
    const mebibytes = () => /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1] / 1024;
    return await work({ url: JSON.parse(line).url, mebibytes });
  } finally {
    server.kill();
    await once(server, "exit");
  }
}

const ours = (folder, ...flags) => [
  "dist/bin/blockwave.js",
  "serve",
  folder,
  "--port",
  "0",
  "--json",
  "--quiet",
  ...flags,
];

async function withClients(count, seconds, ask) {
  const end = performance.now() + 1000 * seconds;
  const client = async () => {
    while (performance.now() < end) await ask();
  };
  await Promise.all(Array.from({ length: count }, client));
}

/** Requests in flight never name the same file, so that none shares another's work. */
async function rateOf({ url }) {
  const start = performance.now();
  let count = 0;
  await withClients(RATE.clients, RATE.seconds, async () => {
    const response = await fetch(`${url}/image/width=320/${count++ % RATE.photos}.jpg`);
    if (!response.ok || response.headers.get("Blockwave-Cache") === "hit")
      throw new Error("An answer was not made anew.");
    await response.arrayBuffer();
  });
  return (1000 * count) / (performance.now() - start);
}

async function compareRates(...servers) {
  const rates = servers.map(() => []);
  for (let round = -1; round < RATE.rounds; round++) {
    for (const [index, server] of servers.entries()) rates[index].push(await rateOf(server));
  }
  const [blockwave, sharp] = rates.map((each) => median(each.slice(1)));
  const [here, there] = servers.map(({ mebibytes }) => mebibytes());
  table("Uncached 320 px thumbnails of a 12 MP photo, a second", [
    { blockwave, sharp, ratio: blockwave / sharp, "our MiB": here, "sharp's MiB": there },
  ]);
}

/** Each answer must have the bytes that the library gives. The cache is so small that it keeps evicting. */
async function load({ url, mebibytes }, jobs) {
  const counts = { made: 0, cached: 0, "hung up": 0, wrong: 0 };
  const next = random(1);
  const ask = async () => {
    const { path, expected } = jobs[Math.floor(next() * jobs.length)];
    const signal = next() < LOAD.hangsUp ? AbortSignal.timeout(Math.floor(100 * next())) : undefined;
    try {
      const response = await fetch(url + path, { signal });
      const isRight = Buffer.from(await response.arrayBuffer()).equals(expected);
      counts[!isRight ? "wrong" : response.headers.get("Blockwave-Cache") === "miss" ? "made" : "cached"]++;
    } catch {
      counts[signal?.aborted ? "hung up" : "wrong"]++;
    }
  };
  const samples = Array.from({ length: LOAD.periods }, () => []);
  const watch = async () => {
    for (let second = 0; second < LOAD_SECONDS; second++, await sleep(1000))
      samples[Math.floor((LOAD.periods * second) / LOAD_SECONDS)].push(mebibytes());
  };
  await Promise.all([watch(), withClients(LOAD.clients, LOAD_SECONDS, ask)]);
  const memory = samples.map((period) => Math.round(median(period))).join(", ");
  table(`${LOAD.clients} clients for ${LOAD_SECONDS} s`, [{ ...counts, "resident MiB, by fifths": memory }]);
  process.exitCode = Number(counts.wrong > 0);
}

await inTempFolder(async (root) => {
  const [folder, photo] = [`${root}/pictures`, corpus("camera/12mp.jpg")];
  mkdirSync(folder);
  const files = {
    "0.jpg": photo,
    "logo.gif": corpus("../ordinary/three-frames.gif"),
    "scan.tif": corpus("tiff/strike.tif"),
  };
  for (const format of ["png", "webp", "htj2k"])
    files[`copy.${format}`] = (await thumbnail(photo, { width: 1200, format })).bytes;
  for (const [name, bytes] of Object.entries(files)) writeFileSync(`${folder}/${name}`, bytes);
  for (let copy = 1; copy < RATE.photos; copy++) linkSync(`${folder}/0.jpg`, `${folder}/${copy}.jpg`);

  await serving(ours(folder, "--cache-bytes", "0"), (first) =>
    serving(["bench/sharp-server.js", folder], (second) => compareRates(first, second)),
  );

  const jobs = [];
  for (const [name, bytes] of Object.entries(files)) {
    for (const [width, format] of [
      [64, "avif"],
      [200, "png"],
      [320, "webp"],
      [640, "webp"],
    ]) {
      const { bytes: expected } = await thumbnail(bytes, { width, format, backend: "simd" });
      jobs.push({ path: `/image/width=${width},format=${format}/${name}`, expected });
    }
  }
  await serving(ours(folder, "--cache", `${root}/cache`, "--cache-bytes", `${LOAD.cacheBytes}`), (server) =>
    load(server, jobs),
  );
});
