import { compare } from "../../index.ts";
import { type DctOptions, dct, idct } from "../../transforms/dct.ts";
import type { Grid } from "../../types.ts";
import type { Cell, Paper } from "./paper.ts";

const SIZES = [
  [128, 128],
  [512, 512],
  [1024, 728],
];
/** The paper's names, with our variants and its tables I and II by size. */
const METHODS: Record<string, { variant: DctOptions["variant"]; ms: number[]; psnr: number[] }> = {
  CPU1: { variant: "matrix", ms: [0.3823, 6.0058, 18.1583], psnr: [31.272768, 32.777073, 39.375824] },
  CPU2: { variant: "fast", ms: [0.1177, 1.8086, 6.0937], psnr: [31.27319, 32.77705, 39.375824] },
  GPU1: { variant: "block", ms: [0.2052, 2.1099, 8.454901], psnr: [31.27319, 32.777027, 39.375835] },
  GPU2: { variant: "macroblock", ms: [0.081, 0.558, 1.412], psnr: [31.272768, 32.777061, 39.375816] },
  GPU3: { variant: "packed", ms: [0.079, 0.525, 1.461], psnr: [31.24651, 32.749447, 39.372759] },
};
/** Its table III. */
const PAIRS: Record<string, number[]> = {
  "CPU1-GPU1": [69.036484, 58.073269, 63.762222],
  "CPU2-GPU2": [69.036484, 59.775074, 64.196877],
  "CPU2-GPU3": [40.442123, 42.258053, 51.359547],
};
/** The quantiser of NVIDIA's dct8x8 sample, which the paper does not print. It gives the paper's 32.777 dB on Barbara. */
const STEPS = [
  [32, 33, 51, 81, 66, 39, 34, 17],
  [33, 36, 48, 47, 28, 23, 12, 12],
  [51, 48, 47, 28, 23, 12, 12, 12],
  [81, 47, 28, 23, 12, 12, 12, 12],
  [66, 28, 23, 12, 12, 12, 12, 12],
  [39, 23, 12, 12, 12, 12, 12, 12],
  [34, 12, 12, 12, 12, 12, 12, 12],
  [17, 12, 12, 12, 12, 12, 12, 12],
].flat();

async function processed(grey: Grid, variant: DctOptions["variant"]): Promise<Grid> {
  const { width, height, data } = await idct(await dct(grey, { variant, levelShift: 128, steps: STEPS }), { variant });
  return { width, height, data: Uint8ClampedArray.from(data, Math.round) };
}

export const paper: Paper = {
  citation: "Vasoya, Patel and Pradhan, Performance Optimization of Transformation Technique - DCT using NVIDIA CUDA",
  notes: [
    "The paper's picture is Barbara, and its times are those of the kernels alone. These are of the whole forward call.",
  ],

  async tables(bench) {
    const rowsFor = (names: object): Record<string, Cell[]> =>
      Object.fromEntries(Object.keys(names).map((name) => [name, [name]]));
    const [times, losses, agreements] = [rowsFor(METHODS), rowsFor(METHODS), rowsFor(PAIRS)];
    for (const [size, [width, height]] of SIZES.entries()) {
      const grey = await bench.grey(width, height);
      const results: Record<string, Grid> = {};
      for (const [name, { variant, ms, psnr }] of Object.entries(METHODS)) {
        const isGpu = name.startsWith("GPU");
        if (!isGpu || bench.hasAdapter) results[name] = await processed(grey, variant);
        times[name].push(
          await bench.time(isGpu ? "webgpu" : "simd", (backend) => dct(grey, { variant, backend })),
          ms[size],
        );
        losses[name].push(results[name] && (await compare(grey, results[name])).psnr, psnr[size]);
      }
      for (const [pair, printed] of Object.entries(PAIRS)) {
        const [cpu, gpu] = pair.split("-").map((name) => results[name]);
        const psnr = gpu && (await compare(cpu, gpu)).psnr;
        agreements[pair].push(psnr === Infinity ? "equal" : psnr, printed[size]);
      }
    }
    const columns = ["method", ...SIZES.flatMap((size) => [size.join("x"), "paper"])];
    return [
      { title: "Table I: execution time, ms", columns, rows: Object.values(times) },
      {
        title: "Table II: PSNR of the processed picture against the original, dB",
        columns,
        rows: Object.values(losses),
      },
      {
        title: "Table III: PSNR between the CPU's picture and the GPU's, dB",
        columns,
        rows: Object.values(agreements),
      },
    ];
  },
};
