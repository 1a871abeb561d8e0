// Whole jobs on the GPU at 12 megapixels, host to host, beside one SIMD thread and, where PyTorch has CUDA, nvJPEG.
import { execFileSync, spawn } from "node:child_process";
import { copyFileSync, linkSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { compare, decode, dispose, encode, thumbnail } from "../../dist/index.js";
import { corpus, corpusPath, gpuTimes, median, race, realGpu, table } from "../harness.js";

const PHOTO = "camera/12mp.jpg";
const ROUNDS = 31;
/** For the card's clock to rise, and for the JavaScript to be compiled. */
const WARM_UP_MS = 700;
const FOLDER_PHOTOS = 1000;
const FEW = { rounds: 3, warmUps: 1 };
/** A card's clock falls within a second. */
const IDLE_MS = 1200;
const IDLE_ROUNDS = 3;

/** A function that runs one of the peer's jobs and gives its time, or nothing if there is no peer. */
async function startPeer() {
  const script = new URL("files-torch.py", import.meta.url).pathname;
  const child = spawn("python3", [script, corpusPath(PHOTO)], { stdio: ["pipe", "pipe", "ignore"] }).on(
    "error",
    () => {},
  );
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  if ((await lines.next()).done) return undefined;
  const run = async (name) => {
    child.stdin.write(`${name}\n`);
    return Number((await lines.next()).value);
  };
  return Object.assign(run, { stop: () => child.stdin.end() });
}

async function afterIdling(run) {
  const times = [];
  for (let round = 0; round < IDLE_ROUNDS; round++) times.push(await sleep(IDLE_MS).then(run));
  return median(times);
}

async function warmUp(job) {
  await job();
  for (const end = performance.now() + WARM_UP_MS; performance.now() < end;) await job();
}

/** The median of each of `runs`, which give their times. They take turns, so that all meet the card at the same clock. */
async function inTurns(runs) {
  const round = async () => {
    const times = [];
    for (const run of runs) times.push(await run());
    return times;
  };
  await warmUp(round);
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(await round());
  return runs.map((_, index) => median(rounds.map((times) => times[index])));
}

async function timed(job) {
  const start = performance.now();
  await job();
  return performance.now() - start;
}

const onOneThread = async (job, rounds) =>
  (await race({ simd: () => job({ backend: "simd", threads: 1 }) }, { ...rounds, clock: "wall" })).simd;

const largest = (kernels) =>
  Object.entries(kernels)
    .sort(([, a], [, b]) => b - a)
    .slice(0, 6)
    .map(([name, ms]) => `${name} ${ms.toFixed(2)}`)
    .join(", ");

async function timeJpeg(gpu, photo, image, peer) {
  const jobs = {
    "JPEG to 320 px": (engine) => thumbnail(photo, { width: 320, quality: 80, ...engine }),
    "JPEG to 1600 px": (engine) => thumbnail(photo, { width: 1600, quality: 80, ...engine }),
    "JPEG to JPEG": (engine) => encode(photo, { format: "jpeg", quality: 80, ...engine }),
    "JPEG to pixels": (engine) => decode(photo, engine),
    "pixels to JPEG": (engine) => encode(image, { format: "jpeg", quality: 80, ...engine }),
  };
  const rows = [];
  for (const [name, job] of Object.entries(jobs)) {
    const onGpu = () => job({ backend: "webgpu" });
    const [host, theirs] = await inTurns([() => timed(onGpu), ...(peer ? [() => peer(name)] : [])]);
    const { kernel, kernels } = await gpuTimes(gpu, onGpu, FEW);
    const idle = await afterIdling(() => timed(onGpu));
    rows.push({
      job: name,
      SIMD: await onOneThread(job, FEW),
      webgpu: host,
      nvJPEG: theirs,
      ratio: peer && host / theirs,
      "webgpu, after idling": idle,
      "nvJPEG, after idling": peer && (await afterIdling(() => peer(name))),
      auto: (await job({})).backend,
      kernels: kernel,
      "the largest": largest(kernels),
    });
  }
  table(`JPEG on ${gpu.info.name} (${gpu.info.runtime}), ms`, rows);
}

async function timeOthers(gpu, image) {
  const lossless = (await encode(image, { format: "htj2k", lossless: true })).bytes;
  const copy = await decode((await encode(image, { format: "jpeg" })).bytes);
  const jobs = {
    "HTJ2K lossless to pixels": (engine) => decode(lossless, engine),
    "VQ encoding": (engine) => encode(image, { format: "vq", ...engine }),
    "contourlet encoding": (engine) => encode(image, { format: "contourlet", ...engine }),
    compare: (engine) => compare(image, copy, engine),
  };
  const rows = [];
  for (const [name, job] of Object.entries(jobs)) {
    const onGpu = () => job({ backend: "webgpu" });
    await warmUp(onGpu);
    const { host, kernel, kernels } = await gpuTimes(gpu, onGpu, FEW);
    const simd = await onOneThread(job, FEW);
    rows.push({
      job: name,
      SIMD: simd,
      webgpu: host,
      "speed-up": simd / host,
      auto: (await job({})).backend,
      kernels: kernel,
      "the largest": largest(kernels),
    });
  }
  table("Other jobs, ms", rows);
}

/** The command line's whole process, on links to the one photo. */
function timeFolder() {
  const root = mkdtempSync(join(tmpdir(), "blockwave-"));
  const [photos, cli] = [join(root, "photos"), new URL("../../dist/bin/blockwave.js", import.meta.url).pathname];
  mkdirSync(photos);
  copyFileSync(corpusPath(PHOTO), join(root, "photo.jpg"));
  for (let index = 0; index < FOLDER_PHOTOS; index++) linkSync(join(root, "photo.jpg"), join(photos, `${index}.jpg`));
  const rows = ["auto", "webgpu"].map((backend) => {
    const call = ["thumbnail", photos, "-o", join(root, backend), "--width", "1600", "--quality", "80", "--json"];
    const start = performance.now();
    const printed = execFileSync(process.execPath, [
      ...(globalThis.Deno ? ["run", "-A"] : []),
      cli,
      ...call,
      "--backend",
      backend,
    ]);
    const seconds = (performance.now() - start) / 1000;
    const onGpu = JSON.parse(printed).filter((file) => file.backend === "webgpu").length;
    return { backend, seconds, "photos a second": FOLDER_PHOTOS / seconds, "on the GPU": onGpu };
  });
  rmSync(root, { recursive: true });
  table(`A folder of ${FOLDER_PHOTOS} photos to 1600 px`, rows);
}

const gpu = await realGpu();
if (gpu) {
  const photo = corpus(PHOTO);
  const { metadata: _, ...image } = await decode(photo, { backend: "simd" });
  const peer = await startPeer();
  await timeJpeg(gpu, photo, image, peer);
  peer?.stop();
  await timeOthers(gpu, image);
  await dispose();
  timeFolder();
}
