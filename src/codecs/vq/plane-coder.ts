// Quantises and writes one plane. On a machine with many cores, the chroma planes go to a helper each, beside the luma's work.
// With a GPU, which does all the searches, helpers write the streams of the planes that it has finished.
import { view } from "../../backends/wasm/heap.ts";
import { type BytePlane, copyIn, copyOut, newPlane, paddedSize, planeBytes, type Size } from "../../bwv/planes.ts";
import { inWorkspace } from "../../bwv/workspace.ts";
import type { Part } from "../../bwv/write.ts";
import { Crew } from "../../core/crew.ts";
import type { Job } from "../../core/job.ts";
import { gatherBlocks, gridOf } from "./blocks.ts";
import { type CodedPlane, type CodedStage, writePlane } from "./plane.ts";
import { type Context, newContext } from "./search.ts";
import { type Settings, sideFor } from "./settings.ts";
import { quantizeInStages, quantizePlain } from "./stages.ts";

/** With fewer helpers, all are better spent on one plane's searches. */
const LEAST_HELPERS = 6;
const WRITING_MS_PER_SAMPLE = 6e-6;

/** `finish` has the result for as long as it runs. */
function quantizePlane<T>(
  context: Context,
  settings: Settings,
  plane: BytePlane,
  { lambda, from, to }: Part & { lambda: number },
  finish: (coded: CodedPlane) => Promise<T> | T,
): Promise<T> {
  const { job } = context;
  return inWorkspace(job, async (space) => {
    const side = sideFor(settings, lambda);
    const { columns } = gridOf(plane, side);
    context.progress.fraction = from;
    const coded = await inWorkspace(job, (scratch) => {
      const blocks = gatherBlocks(plane, side, context.kernels, scratch);
      const work = { context, settings, blocks, columns, space, scratch };
      return settings.plain ? quantizePlain(work, to) : quantizeInStages(work, lambda, to);
    });
    return finish(coded);
  });
}

export function codePlane(
  context: Context,
  settings: Settings,
  plane: BytePlane,
  lambda: number,
  part: Part,
): Promise<Uint8Array> {
  return quantizePlane(context, settings, plane, { ...part, lambda }, (coded) => writePlane(coded, plane, context.job));
}

/** A `CodedPlane` with arrays in place of its addresses. */
interface Portable extends Omit<CodedPlane, "levels" | "stages"> {
  levels: Uint8Array;
  stages: (Omit<CodedStage, "indices"> & { indices: Uint16Array })[];
}

function portable(coded: CodedPlane, size: Size): Portable {
  const { columns, count } = gridOf(size, coded.side);
  return {
    ...coded,
    levels: view.u8(coded.levels, coded.meanStep && columns + count).slice(),
    stages: coded.stages.map((stage) => ({ ...stage, indices: view.u16(stage.indices, stage.count).slice() })),
  };
}

const paddedRect = (size: Size): Size & { x: number; y: number } => ({ x: 0, y: 0, ...paddedSize(size) });

export class PlaneWorker {
  constructor(
    private readonly job: Job,
    private readonly setup: { settings: Settings; cost: Context["cost"] },
  ) {}

  /** `samples` include the plane's padding. */
  async code(size: Size, samples: Uint8Array, lambda: number): Promise<Uint8Array> {
    const { job, setup } = this;
    const plane = newPlane(job.arena, size);
    copyIn(plane, paddedRect(size), samples);
    return codePlane(await newContext(job, setup.cost, "encode"), setup.settings, plane, lambda, { from: 0, to: 1 });
  }

  write(size: Size, coded: Portable): Promise<Uint8Array> {
    return inWorkspace(this.job, (space) => {
      const stages = coded.stages.map((stage) => ({ ...stage, indices: space.put(stage.indices) }));
      return writePlane({ ...coded, levels: space.put(coded.levels), stages }, size, this.job);
    });
  }
}

async function codeBesideGpu(
  context: Context,
  settings: Settings,
  planes: BytePlane[],
  lambdas: number[],
  { from, to }: Part,
  workingSet: number,
): Promise<Uint8Array[] | undefined> {
  const { job, cost } = context;
  const workMs = job.timeOf({ cpuMs: planeBytes(planes[0]) * WRITING_MS_PER_SAMPLE });
  const wish = { count: planes.length - 1, workMs, bytesEach: 2 * workingSet };
  const crew = await Crew.hire<PlaneWorker>(job, "vq.plane", wish, () => ({ settings, cost }));
  if (!crew) return undefined;
  const payloads: (Uint8Array | Promise<Uint8Array>)[] = [];
  for (const [index, plane] of planes.entries()) {
    const [start, end] = [index, index + 1].map((done) => from + ((to - from) * done) / planes.length);
    const member = crew.members[index];
    await quantizePlane(context, settings, plane, { from: start, to: end, lambda: lambdas[index] }, async (coded) => {
      const size = { width: plane.width, height: plane.height };
      payloads[index] = member ? member.ask("write", size, portable(coded, size)) : await writePlane(coded, size, job);
    });
  }
  return Promise.all(payloads).finally(() => crew.close());
}

/** Each plane's payload, or undefined where the job should code them in turn. `workingSet` is that of coding one of a size. */
export async function codePlanes(
  context: Context,
  settings: Settings,
  [luma, ...chroma]: BytePlane[],
  lambdas: number[],
  part: Part,
  workingSet: (size: Size) => number,
): Promise<Uint8Array[] | undefined> {
  const { job, cost } = context;
  if (job.usesGpu) return codeBesideGpu(context, settings, [luma, ...chroma], lambdas, part, workingSet(luma));
  const workMs = job.timeOf({ cpuMs: cost.simdMs });
  // Chroma of full size would take as long on its one helper as the luma does on the job's own thread alone.
  const isSmall = chroma.length > 0 && chroma[0].width < luma.width;
  if (!isSmall || Crew.sizeFor(job, { count: LEAST_HELPERS, workMs: workMs / 8 }) < LEAST_HELPERS) return undefined;
  const wish = {
    count: chroma.length,
    workMs,
    bytesEach: workingSet(chroma[0]) + 3 * planeBytes(chroma[0]),
    isExclusive: true,
  };
  const crew = await Crew.hire<PlaneWorker>(job, "vq.plane", wish, () => ({ settings, cost }));
  if (!crew) return undefined;
  const coming = chroma.map((plane, index) =>
    crew.members[index].ask(
      "code",
      { width: plane.width, height: plane.height },
      copyOut(plane, paddedRect(plane)),
      lambdas[index + 1],
    ),
  );
  const payloads = [await codePlane(context, settings, luma, lambdas[0], part), ...(await Promise.all(coming))];
  crew.close();
  return payloads;
}
