// A job is a tree of nodes, planned from shapes alone. The planner picks each node's engine, sums what all of them
// need, and reserves that once.
import { footprint } from "../backends/wasm/heap.ts";
import type { Cost } from "../backends/webgpu/choice.ts";
import type { Scope } from "../memory/arena.ts";
import { type Need, sumNeeds } from "../memory/need.ts";
import type { Job } from "./job.ts";
import type { Rows } from "./rows.ts";

export interface Planned {
  /** The nodes whose rows it pulls. */
  readonly inputs: readonly Planned[];
  /** What the work takes, where it has a shader. */
  gpuCost?(): Cost | undefined;
  /** The planner's choice. */
  onGpu?: boolean;
  /** Its own, on the engine chosen, without that of its inputs. */
  need(): Need;
  /** How often its inputs run, if more than once: the frames of an animation. */
  readonly repeats?: number;
  /** Reads what `need` must know and the header does not say. */
  prepare?(): Promise<void> | undefined;
}

export interface Node<Result = Rows> extends Planned {
  /** Opens its inputs, and starts. Blocks that last for one frame come from `scope`. */
  open(job: Job, scope: Scope): Promise<Result>;
}

const nodesOf = (root: Planned): Planned[] => [root, ...root.inputs.flatMap(nodesOf)];

const givesSurface = (node: Planned): boolean => node.onGpu === true && node.gpuCost?.()?.givesBytes !== undefined;

/** What a node on the GPU gathers of the inputs that are not, so that WebAssembly can start again if the GPU fails. */
function gatheredBytes(node: Planned): number {
  const takesBytes = node.onGpu ? node.gpuCost?.()?.takesBytes : undefined;
  return takesBytes ? node.inputs.filter((input) => !givesSurface(input)).length * footprint(takesBytes) : 0;
}

export function needOf(root: Planned): Need {
  const inputs = sumNeeds(root.inputs.map(needOf));
  return sumNeeds([
    root.need(),
    { heap: gatheredBytes(root) },
    { ...inputs, cpuMs: inputs.cpuMs * (root.repeats ?? 1) },
  ]);
}

/** Nodes that would hand surfaces to one another, ending in one node. They go to the GPU together or not at all. */
interface Run {
  nodes: Planned[];
  /** The name of the first. */
  first: string;
  simdMs: number;
  transferBytes: number;
  roundTrips: number;
}

function runEndingIn(node: Planned, cost: Cost): Run {
  const { kernel, simdMs, transferBytes, roundTrips = 0, takesBytes } = cost;
  const run = { nodes: [node], first: kernel, simdMs, transferBytes, roundTrips };
  for (const input of takesBytes === undefined ? [] : node.inputs) {
    const given = input.gpuCost?.();
    if (given?.givesBytes === undefined || given.isOnlyOnRequest) {
      run.transferBytes += takesBytes as number;
      continue;
    }
    const before = runEndingIn(input, given);
    run.nodes.push(...before.nodes);
    run.first = before.first;
    run.simdMs += before.simdMs;
    run.transferBytes += before.transferBytes;
    run.roundTrips += before.roundTrips;
  }
  return run;
}

/** Puts on the GPU what gains from it, unless the copies that the GPU needs would not fit. */
export async function pickEngines(root: Planned, job: Job): Promise<void> {
  const nodes = nodesOf(root);
  const placed = new Set<Planned>();
  for (const node of nodes) {
    if (placed.has(node)) continue;
    const cost = node.gpuCost?.();
    node.onGpu = false;
    if (!cost) continue;
    const { nodes: members, first, transferBytes, roundTrips, simdMs } = runEndingIn(node, cost);
    const kernel = members.length > 1 ? `${first} to ${cost.kernel}` : cost.kernel;
    const down = { transferBytes: transferBytes + (cost.givesBytes ?? 0), roundTrips: Math.max(1, roundTrips) };
    const onGpu = (await job.gpuFor({ ...cost, kernel, simdMs, ...down })) !== undefined;
    for (const member of members) placed.add(Object.assign(member, { onGpu }));
  }
  if (!nodes.some(({ onGpu }) => onGpu) || job.hasRoomFor(needOf(root))) return;
  const leavesGpu = job.leaveGpu();
  // Where the caller asked for the GPU, steps that would have to gather their input can still stream on the CPU.
  for (const node of nodes.toReversed())
    if (leavesGpu || (givesSurface(node) && gatheredBytes(node) > 0)) node.onGpu = false;
}

/** Picks the engines, and makes the job's one reservation. */
export async function reserveFor(root: Planned, job: Job): Promise<void> {
  await pickEngines(root, job);
  // What is too large already is refused before any stream is gathered.
  job.account.requireFit(needOf(root));
  job.requireTime(needOf(root));
  for (const node of nodesOf(root)) await node.prepare?.();
  await job.reserve(needOf(root));
}

export async function runTree<Result>(root: Node<Result>, job: Job): Promise<Result> {
  await reserveFor(root, job);
  return root.open(job, job.arena.scope());
}

/** For work that is one step, with no rows between nodes. Returns whether it is to run on the GPU. */
export async function reserveStep(job: Job, cost: Cost, need: (onGpu: boolean) => Need): Promise<boolean> {
  const step: Planned = { inputs: [], gpuCost: () => cost, need: () => need(step.onGpu === true) };
  await reserveFor(step, job);
  return step.onGpu === true;
}
