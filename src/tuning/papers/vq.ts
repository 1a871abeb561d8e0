import { quantize, trainCodebook } from "../../transforms/vq.ts";
import { ENGINES, type Paper, ratioOf, timeAll } from "./paper.ts";

/** Width, height, and the paper's whole milliseconds in sequential C, OpenCL and CUDA. */
const PRINTED = [
  [2560, 1920, 17830, 990, 700],
  [4069, 2896, 42970, 2380, 1330],
];
const TRAINING_SIDE = 512;

export const paper: Paper = {
  citation: "Silva, Marques, Désirat and Domingues, Vector Quantization: A Many-Core Approach",
  notes: [
    "The paper ran on a Core 2 Quad Q9400 and a GeForce GTX 480, and its times include the files.",
    "These are of the mean and the search, host to host, with 256 words of 4x4 that are trained on the picture first.",
  ],

  async tables(bench) {
    const codebook = await trainCodebook(await bench.grey(TRAINING_SIDE, TRAINING_SIDE), {
      blockSize: 4,
      codewords: 256,
    });
    const [times, speedUps] = [[], []] as (string | number | undefined)[][][];
    for (const [width, height, sequential, openCl, cuda] of PRINTED) {
      const [grey, size] = [await bench.grey(width, height), `${width}x${height}`];
      const [reference, simd, gpu] = await timeAll(bench, (backend) => quantize(grey, codebook, { backend }));
      times.push([size, reference, simd, gpu, sequential, openCl, cuda]);
      speedUps.push([size, ratioOf(reference, simd), ratioOf(reference, gpu), sequential / openCl, sequential / cuda]);
    }
    return [
      { title: "Table I: total time, ms", columns: ["size", ...ENGINES, "paper: C", "OpenCL", "CUDA"], rows: times },
      {
        title: "Table II: speed-up over sequential code",
        columns: ["size", "simd", "webgpu", "paper: OpenCL", "CUDA"],
        rows: speedUps,
      },
    ];
  },
};
