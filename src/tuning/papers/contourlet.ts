import { contourlet } from "../../transforms/contourlet.ts";
import type { Backend, Grid } from "../../types.ts";
import { type Cell, ENGINES, type Paper, ratioOf, timeAll } from "./paper.ts";

const PYRAMIDS = ["9-7", "5-3", "burt"] as const;
const SIDES = [128, 256, 512, 1024, 2048];
/** What its text says, since it plots the rest. */
const PRINTED = { side: 512, ms: 40, mostSpeedUp: 19.14, relativeError: 1e-6 };

async function coefficientsOf(
  grey: Grid,
  pyramid: (typeof PYRAMIDS)[number],
  backend: Backend,
): Promise<Float32Array[]> {
  const { lowpass, scales } = await contourlet(grey, { directions: [2], pyramid, ladder: "pkva", backend });
  return [lowpass, ...scales.flat()].map(({ data }) => data);
}

function relativeError(exact: Float32Array[], other: Float32Array[]): number {
  let [difference, size] = [0, 0];
  for (const [band, values] of exact.entries()) {
    for (let at = 0; at < values.length; at++) {
      difference += Math.abs(values[at] - other[band][at]);
      size += Math.abs(values[at]);
    }
  }
  return size > 0 ? difference / size : 0;
}

export const paper: Paper = {
  citation: "Mohrekesh, Azizi and Samavi, Accelerating GPU implementation of contourlet transform",
  notes: [
    "The paper ran on a Core 2 Duo and a GeForce GTX 570, with one scale of four directions and the pkva filter, as here.",
    "Its error is against the MATLAB toolbox. These are against the reference engine, which the tests hold to the toolbox.",
  ],

  async tables(bench) {
    const [byPyramid, bySize]: Cell[][][] = [[], []];
    const usual = await bench.grey(PRINTED.side, PRINTED.side);
    for (const pyramid of PYRAMIDS) {
      const on = (backend: Backend): Promise<Float32Array[]> => coefficientsOf(usual, pyramid, backend);
      const error = relativeError(await on("reference"), await on(bench.hasAdapter ? "webgpu" : "simd"));
      byPyramid.push([pyramid, ...(await timeAll(bench, on)), PRINTED.ms, error, PRINTED.relativeError]);
    }
    for (const side of SIDES) {
      const grey = await bench.grey(side, side);
      const times = await timeAll(bench, (backend) => coefficientsOf(grey, "9-7", backend));
      bySize.push([`${side}x${side}`, ...times, ratioOf(times[0], times[2]), `up to ${PRINTED.mostSpeedUp}`]);
    }
    const error = `relative error of ${bench.hasAdapter ? "webgpu" : "simd"}`;
    return [
      {
        title: `The three pyramids at ${PRINTED.side}x${PRINTED.side}, ms`,
        columns: ["pyramid", ...ENGINES, "paper: GPU", error, "paper"],
        rows: byPyramid,
      },
      {
        title: "Figures 2 and 3: time by size with 9-7, ms",
        columns: ["size", ...ENGINES, "speed-up", "paper"],
        rows: bySize,
      },
    ];
  },
};
