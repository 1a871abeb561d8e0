// `bench --paper`: one paper's tables on this machine, beside its own figures.
import { fileURLToPath } from "node:url";
import { findGpu } from "../../backends/webgpu/device.ts";
import { runJob } from "../../core/job.ts";
import { decode, thumbnail } from "../../index.ts";
import { Input } from "../../io/input.ts";
import type { Bench, Cell, Paper } from "../../tuning/papers/paper.ts";
import { timed } from "../../tuning/timing.ts";
import type { Call } from "../call.ts";
import { openSource } from "../files.ts";
import { aligned, printResult, progressFor } from "../terminal.ts";

const PAPERS: Record<string, () => Promise<{ paper: Paper }>> = {
  dct: () => import("../../tuning/papers/dct.ts"),
  vq: () => import("../../tuning/papers/vq.ts"),
  dwt: () => import("../../tuning/papers/dwt.ts"),
  fractal: () => import("../../tuning/papers/fractal.ts"),
  contourlet: () => import("../../tuning/papers/contourlet.ts"),
};
/** The bundle of the command line lies beside it. */
const SAMPLE = fileURLToPath(new URL("../site/samples/photo.jpg", import.meta.url));

function shown(cell: Cell): string {
  if (typeof cell !== "number") return cell ?? "-";
  return cell !== 0 && Math.abs(cell) < 0.001 ? cell.toExponential(1) : `${Number(cell.toFixed(cell < 100 ? 3 : 1))}`;
}

export async function runPaper(call: Call): Promise<void> {
  const [input] = call.operands;
  const file = await runJob({}, (job) => new Input(openSource(input ?? SAMPLE), job).rest());
  const { paper } = await PAPERS[call.options.paper as string]();
  const adapter = (await findGpu())?.info;
  const hasGpu = adapter !== undefined && !adapter.software;
  const showProgress = progressFor(call);
  let timings = 0;
  const bench: Bench = {
    hasAdapter: adapter !== undefined,
    async grey(width, height) {
      const { bytes } = await thumbnail(file, {
        width,
        height,
        fit: "squeeze",
        format: "pnm",
        pnmType: "pgm",
        background: "white",
      });
      return { width, height, data: (await decode(bytes)).data as Uint8Array };
    },
    async time(backend, work) {
      showProgress({ stage: `timing ${++timings}`, fraction: 1 - 0.9 ** timings });
      return backend === "webgpu" && !hasGpu ? undefined : timed(() => work(backend));
    },
  };
  const tables = await paper.tables(bench);
  const gpuNote = hasGpu
    ? `The GPU is ${adapter.name}.`
    : `There is ${adapter ? "only a software adapter" : "no GPU"}, so its times are left out.`;
  const notes = [
    ...paper.notes,
    `The picture is ${input ?? "the bundled sample"}, in grey, resized to each size.`,
    gpuNote,
  ];
  const lines = tables.flatMap(({ title, columns, rows }) => [
    "",
    title,
    ...aligned([columns, ...rows.map((row) => row.map(shown))]),
  ]);
  const plain = tables.map((table) => ({ ...table, rows: table.rows.map((row) => row.map((cell) => cell ?? null)) }));
  printResult(call, { paper: paper.citation, notes, adapter, tables: plain }, [
    `${paper.citation}.`,
    ...notes,
    ...lines,
  ]);
}
