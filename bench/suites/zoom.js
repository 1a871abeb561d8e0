// Deep zoom: what one 512 px tile of a huge JPEG 2000 reads and costs, beside OpenJPEG's opj_decompress; what converting a
// large master takes; and a CT frame beside OpenJPH. Name parts to run only those: tiles, gigapixel, convert, worker, frame.
// The files, about 2 GB, are made once in BLOCKWAVE_BENCH_FILES or the folder for temporary files.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { decode, decodePlanes, dispose, probe } from "../../dist/index.js";
import { openFile } from "../../dist/node/index.js";
import { ROOT, run } from "../../test/support/files.js";
import { viaSharp } from "../../test/support/pictures.js";
import { corpus, corpusPath, median, race, table } from "../harness.js";
import { deployedWorker } from "../workerd.js";

const FOLDER = process.env.BLOCKWAVE_BENCH_FILES ?? join(tmpdir(), "blockwave-bench");
const CLI = join(ROOT, "dist/bin/blockwave.js");
const SIDE = 512;
const ONE_THREAD = { backend: "simd", threads: 1 };
const ACCESS = "-I -r 8 -n 7 -t 1024,1024 -c [256,256],[256,256],[128,128] -p RPCL -PLT -TLM -TP R".split(" ");
const LOSSLESS_ZOOM = "--format htj2k --lossless --layout zoom --limits.pixels 2e9".split(" ");

function made(name, make) {
  const [path, partial] = [join(FOLDER, name), join(FOLDER, `partial-${name}`)];
  if (existsSync(path)) return path;
  mkdirSync(FOLDER, { recursive: true });
  make(partial);
  renameSync(partial, path);
  return path;
}

const enlarged = (name, width, height, how = "") =>
  made(name, (path) =>
    run("vips", [
      "thumbnail",
      corpusPath("camera/12mp.jpg"),
      path + how,
      `${width}`,
      `--height=${height}`,
      "--size=force",
    ]),
  );
const master = () => enlarged("master.ppm", 12000, 8400, "[strip]");
const access = () => made("access.jp2", (path) => run("opj_compress", ["-i", master(), "-o", path, ...ACCESS]));
const zoomed = (name, source) =>
  made(name, (path) => run("node", [CLI, "encode", source(), "-o", path, ...LOSSLESS_ZOOM]));
/** The photo itself, 99 times, since an enlargement would have few bytes in its finest levels. */
const mosaic = () =>
  made("mosaic.tif", (path) =>
    run("vips", ["replicate", corpusPath("camera/12mp.jpg"), `${path}[compression=jpeg,Q=90,bigtiff]`, "9", "10"]),
  );
const gigapixel = () => zoomed("gigapixel.jph", mosaic);

/** GNU time's figures for a command. */
function timed(command) {
  const { stderr, status } = spawnSync("/usr/bin/time", ["-f", "%U %S %M", ...command], { encoding: "utf8" });
  if (status !== 0) throw new Error(stderr);
  const [user, system, kibibytes] = stderr.trim().split("\n").at(-1).split(" ").map(Number);
  return { ms: 1000 * (user + system), bytes: 1024 * kibibytes };
}

/** The shell's clock has milliseconds. */
function cpuMsOf(command) {
  const { stderr } = spawnSync("bash", ["-c", 'TIMEFORMAT="%3U %3S"; time "$@" >/dev/null 2>&1', "-", ...command]);
  return `${stderr}`
    .trim()
    .split(" ")
    .reduce((sum, seconds) => sum + 1000 * seconds, 0);
}

/** The tile of a viewer's grid that has the picture's centre. */
function centreTile({ width, height }, factor) {
  const side = SIDE * factor;
  const [x, y] = [width, height].map((length) => Math.floor(length / 2 / side) * side);
  return [x, y, Math.min(side, width - x), Math.min(side, height - y)];
}

async function tiles(title, path, hasPeer) {
  const file = await openFile(path);
  const count = { reads: 0, bytes: 0 };
  const read = (offset, length) => {
    [count.reads, count.bytes] = [count.reads + 1, count.bytes + length];
    return file.read(offset, length);
  };
  const source = { ...file, read };
  const info = await probe(source);
  const rows = [];
  for (let level = 0; level <= info.levels; level++) {
    const [x, y, width, height] = centreTile(info, 2 ** level);
    const ours = () => decode(source, { ...ONE_THREAD, region: [x, y, width, height], scale: 2 ** -level });
    const counted = async () => {
      [count.reads, count.bytes] = [0, 0];
      await ours();
      return `${count.reads}, ${Math.round(count.bytes / 1000)}`;
    };
    await dispose();
    await probe(source);
    const row = { scale: `1/${2 ** level}`, "first: reads, kB": await counted(), "again: reads, kB": await counted() };
    const area = `${x},${y},${x + width},${y + height}`;
    const peer = ["opj_decompress", "-i", path, "-o", join(FOLDER, "tile.ppm"), "-r", `${level}`, "-d", area];
    const { ms } = await race({ ms: ours }, { warmUps: level === 0 ? 30 : 10, rounds: 15 });
    const peerMs = hasPeer && median(Array.from({ length: 9 }, () => cpuMsOf(peer)));
    rows.push({ ...row, "CPU ms": ms, ...(hasPeer && { opj_decompress: peerMs, ratio: ms / peerMs }) });
  }
  table(`${title}: ${info.width} x ${info.height}, ${Math.round(file.size / 1e6)} MB`, rows);
}

/** The deployed bundle on workerd, with the file behind a local origin that gives ranges. */
async function worker() {
  const file = await openFile(gigapixel());
  const origin = createServer(async ({ headers }, response) => {
    const [first, last] = /(\d+)-(\d+)/.exec(headers.range).slice(1).map(Number);
    const range = { ETag: '"1"', "Content-Range": `bytes ${first}-${last}/${file.size}` };
    response.writeHead(206, range).end(await file.read(first, last + 1 - first));
  }).listen(0, "127.0.0.1");
  await once(origin, "listening");
  const workerd = deployedWorker({ bindings: { ORIGIN: `http://127.0.0.1:${origin.address().port}` } });
  const base = await workerd.unsafeGetDirectURL();
  const ask = async (path) => fetch(new URL(path, base));
  const info = await (await ask("/iiif/3/gigapixel.jph/info.json")).json();
  const rows = [];
  for (const factor of info.tiles[0].scaleFactors) {
    const side = SIDE * factor;
    const across = Math.ceil(info.width / side);
    const count = Math.min(24, across * Math.ceil(info.height / side));
    const start = performance.now();
    const statuses = await Promise.all(
      Array.from({ length: count }, async (_, at) => {
        const [x, y] = [side * (at % across), side * Math.floor(at / across)];
        const [width, height] = [Math.min(side, info.width - x), Math.min(side, info.height - y)];
        const size = [width, height].map((length) => Math.ceil(length / factor));
        const response = await ask(`/iiif/3/gigapixel.jph/${[x, y, width, height]}/${size}/0/default.jpg`);
        await response.arrayBuffer();
        return response.status;
      }),
    );
    const ms = performance.now() - start;
    const { wasmBytes } = await (await ask("/healthz")).json();
    const succeeded = statuses.filter((status) => status === 200).length;
    rows.push({
      scale: `1/${factor}`,
      "tiles at once": count,
      succeeded,
      "wall ms": ms,
      "heap MiB": wasmBytes / 2 ** 20,
    });
  }
  await workerd.dispose();
  origin.close().closeAllConnections();
  table(`IIIF tiles of ${info.width} x ${info.height} under workerd`, rows);
}

/** From a photo's level and a place to a sample. A scanner's frame is one value outside the circle that it sees. */
const FRAMES = {
  "fine detail": (level, at) => 12 * level - 1024 + ((at * 2654435761) >>> 29),
  "soft, in a circle": (level, at) => (Math.hypot((at % SIDE) - 256, at / SIDE - 256) > 256 ? -2000 : level - 100),
};

async function frame(kind) {
  const openJph = await createRequire(import.meta.url)("@cornerstonejs/codec-openjph")({ print() {} });
  const photo = await viaSharp(corpus("kodak/kodim05.png"));
  const levelAt = (at) => photo.data[(Math.floor(at / SIDE) * photo.width + (at % SIDE)) * photo.channels];
  const samples = Int16Array.from({ length: SIDE * SIDE }, (_, at) => FRAMES[kind](levelAt(at), at));
  const [encoder, decoder] = [new openJph.HTJ2KEncoder(), new openJph.HTJ2KDecoder()];
  const about = { width: SIDE, height: SIDE, bitsPerSample: 16, componentCount: 1, isSigned: true };
  encoder.getDecodedBuffer({ ...about, isUsingColorTransform: false }).set(new Uint8Array(samples.buffer));
  encoder.encode();
  const bytes = encoder.getEncodedBuffer().slice();
  const { planes } = await decodePlanes(bytes);
  if (planes[0].data.some((value, at) => value !== samples[at])) throw new Error("The frame came back changed.");
  const many = (work) => async () => {
    for (let count = 0; count < 20; count++) await work();
  };
  const times = await race(
    {
      decodePlanes: many(() => decodePlanes(bytes, ONE_THREAD)),
      "decode, raw": many(() => decode(bytes, { ...ONE_THREAD, raw: true })),
      "decode, window": many(() => decode(bytes, { ...ONE_THREAD, window: [40, 400] })),
      OpenJPH: many(() => {
        decoder.getEncodedBuffer(bytes.length).set(bytes);
        decoder.decode();
        return decoder.getDecodedBuffer().slice();
      }),
    },
    { warmUps: 10, rounds: 31 },
  );
  table(
    `A lossless HTJ2K frame of 512 x 512 signed 16-bit samples: ${kind}, ${bytes.length} bytes`,
    Object.entries(times).map(([call, ms]) => ({ call, "CPU ms": ms / 20, ratio: ms / times.OpenJPH })),
  );
}

const PARTS = {
  async tiles() {
    await tiles("OpenJPEG's access copy", access(), true);
    await tiles("Lossless HTJ2K, zoom layout", zoomed("zoom.jph", master), true);
  },
  gigapixel: () => tiles("Lossless HTJ2K, zoom layout", gigapixel(), false),
  convert() {
    const [source, target] = [enlarged("master.tif", 20000, 15000), join(FOLDER, "converted.jph")];
    const rows = ["zoom", "plain"].map((layout) => {
      const { ms, bytes } = timed(["node", CLI, "encode", source, "-o", target, ...LOSSLESS_ZOOM, "--layout", layout]);
      return {
        layout,
        "CPU s": ms / 1000,
        "process MB": Math.round(bytes / 1e6),
        "file MB": Math.round(statSync(target).size / 1e6),
      };
    });
    rmSync(target);
    table("A TIFF of 20000 x 15000 to lossless HTJ2K, by the command line", rows);
  },
  worker,
  async frame() {
    for (const kind of Object.keys(FRAMES)) await frame(kind);
  },
};

const named = process.argv.slice(2).filter((name) => name in PARTS);
for (const name of named.length > 0 ? named : Object.keys(PARTS)) await PARTS[name]();
