import { fractalSearch } from "../../transforms/fractal.ts";
import { ENGINES, type Paper, ratioOf, timeAll } from "./paper.ts";

const SIDE = 256;
/** Its step of one pixel is in the halved picture. */
const SEARCH = { rangeSize: 4, domainStep: 2, isometries: 1, search: "full" } as const;
const PAIRS = 4096 * 15625;
const PRINTED_MS = { "paper: CPU": 280_000, "paper: GPU": 1000 };

export const paper: Paper = {
  citation: "Erra, Toward Real Time Fractal Image Compression Using Graphics Hardware",
  notes: ["The paper ran on a Pentium IV at 3.2 GHz and a GeForce FX 6800, and gives these figures in its text."],

  async tables(bench) {
    const grey = await bench.grey(SIDE, SIDE);
    const times = await timeAll(bench, (backend) => fractalSearch(grey, { ...SEARCH, backend, threads: 1 }));
    const rowOf = (
      name: string,
      ms: number | undefined,
      slowest: number | undefined,
    ): (string | number | undefined)[] => [name, ms, ratioOf(PAIRS / 1000, ms), ratioOf(slowest, ms)];
    const rows = [
      ...ENGINES.map((engine, index) => rowOf(engine, times[index], times[0])),
      ...Object.entries(PRINTED_MS).map(([name, ms]) => rowOf(name, ms, PRINTED_MS["paper: CPU"])),
    ];
    const title = `The ${PAIRS} pairs of a ${SIDE}x${SIDE} picture, by brute force`;
    return [{ title, columns: ["engine", "ms", "million pairs a second", "speed-up"], rows }];
  },
};
