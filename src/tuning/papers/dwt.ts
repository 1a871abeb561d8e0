import { dwt } from "../../transforms/dwt.ts";
import { ENGINES, type Paper, ratioOf, timeAll } from "./paper.ts";

/** Width, height, and the paper's milliseconds on its CPU and its GPU. */
const PRINTED = [
  [640, 480, 47, 13.896],
  [1280, 860, 328, 34.671],
  [2592, 1944, 904, 67.708],
  [3460, 2318, 2198, 148.61],
  [5680, 4504, 4977, 327.53],
];

export const paper: Paper = {
  citation: "Wang, JPEG2000 image compression method based on GPGPU",
  notes: [
    "The paper ran on a Core 2 Duo E7400 and a GeForce GTX 560 Ti, and prints its first size as 640*48.",
    "It names no number of levels. These are five of the 9/7 wavelet, host to host.",
  ],

  async tables(bench) {
    const rows = [];
    for (const [width, height, cpu, gpu] of PRINTED) {
      const grey = await bench.grey(width, height);
      const floats = { ...grey, data: Float32Array.from(grey.data) };
      const times = await timeAll(bench, (backend) => dwt(floats, { backend }));
      rows.push([`${width}x${height}`, ...times, ratioOf(times[0], times[2]), cpu, gpu, cpu / gpu]);
    }
    const columns = ["size", ...ENGINES, "speed-up", "paper: CPU", "GPU", "speed-up"];
    return [{ title: "Table I: time of the wavelet transform, ms", columns, rows }];
  },
};
