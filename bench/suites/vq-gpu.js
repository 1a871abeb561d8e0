// The jobs of Silva et al. on a GPU: one picture, a given codebook, the nearest word for every block.
import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { trainCodebookFile } from "../../dist/codecs/vq/train.js";
import { dispose, encode } from "../../dist/index.js";
import { quantize, trainCodebook } from "../../dist/transforms/vq.js";
import { inTempFolder } from "../../test/support/files.js";
import { drawn, fromPnm } from "../../test/support/pictures.js";
import { corpus, gpuTimes, race, realGpu, table } from "../harness.js";

const PEER = fileURLToPath(new URL("vq-torch.py", import.meta.url));
const ONCE = { rounds: 1, warmUps: 0, clock: "wall" };
const FEW = { rounds: 3, warmUps: 1, clock: "wall" };
const barbara = fromPnm(corpus("classic/barbara.pgm"));

/** Barbara, repeated with a shift that keeps the copies' blocks apart. */
const tiled = (width, height) =>
  drawn(width, height, 1, (x, y) => barbara.data[((y + (x >> 9)) & 511) * 512 + ((x + (y >> 9)) & 511)]);

/** PyTorch's times for the same job, if it is there. It also counts how many of our indices it agrees with. */
function torchTimes(picture, codebook, { data, mean }) {
  if (!existsSync(PEER)) return undefined;
  return inTempFolder((folder) => {
    const files = { picture: picture.data, words: codebook.data, indices: data };
    for (const [name, array] of Object.entries(files)) writeFileSync(join(folder, name), new Uint8Array(array.buffer));
    const { status, stdout } = spawnSync("python3", [PEER, folder, picture.width, picture.height, mean].map(String));
    return status === 0 ? JSON.parse(stdout.toString()) : undefined;
  });
}

async function againstTorch(gpu) {
  const picture = tiled(2560, 1920);
  const codebook = await trainCodebook(barbara, { blockSize: 4, codewords: 256, backend: "simd" });
  const job = () => quantize(picture, codebook, { backend: "webgpu" });
  const ours = await gpuTimes(gpu, job, { rounds: 101, warmUps: 200 });
  const torch = await torchTimes(picture, codebook, await job());
  table("2560x1920, 4x4 blocks, 256 words (ms)", [
    { engine: "Blockwave", search: ours.kernels.nearest, "with the mean": ours.kernel, "host to host": ours.host },
    torch
      ? {
          engine: "PyTorch cdist + argmin",
          search: torch.kernel,
          "host to host": torch.host,
          "same indices": torch.agreement,
        }
      : { engine: "PyTorch with CUDA was not found" },
  ]);
}

/** A GPU slows its clock while it idles, hence the warm-ups. */
async function paperTable(gpu) {
  const rows = [];
  for (const [width, height, blockSize] of [
    [2560, 1920, 4],
    [4069, 2896, 4],
  ]) {
    const picture = tiled(width, height);
    const codebook = await trainCodebookFile([barbara], { blockSize, codewords: 256, backend: "simd" });
    const whole = (backend) => () => encode(picture, { format: "vq", codebook, backend, threads: 1 });
    const { host, kernel } = await gpuTimes(gpu, whole("webgpu"), { rounds: 11, warmUps: 10 });
    const { simd } = await race({ simd: whole("simd") }, FEW);
    const { reference } = await race({ reference: whole("reference") }, ONCE);
    const job = `${width}x${height}, ${blockSize}x${blockSize}`;
    rows.push({
      job,
      "GPU kernels": kernel,
      "whole, GPU": host,
      "whole, SIMD": simd,
      "whole, reference": reference,
      "reference / GPU": reference / host,
    });
  }
  table("Encoding with a shared codebook of 256 words (ms)", rows);
}

async function training() {
  const picture = tiled(2560, 1920);
  const rows = [];
  for (const [job, run] of Object.entries({
    "train 256 words": (backend) => trainCodebook(picture, { backend, threads: 1 }),
    "encode with the defaults": (backend) => encode(picture, { format: "vq", backend, threads: 1 }),
  })) {
    rows.push({ job, ...(await race({ GPU: () => run("webgpu"), SIMD: () => run("simd") }, { ...ONCE, warmUps: 1 })) });
  }
  table("Training, 2560x1920 (ms)", rows);
}

const gpu = await realGpu();
if (gpu) {
  console.log(`\n${gpu.info.name}, ${gpu.info.runtime}`);
  await againstTorch(gpu);
  await paperTable(gpu);
  await training();
}
await dispose();
