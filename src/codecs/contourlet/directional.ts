// The directional filter bank: a binary tree of splits, each a deal and two lifting steps.
// A level's nodes lie one after another, and each permutation moves them all to the other of two regions.
import type { Size } from "../../bwv/planes.ts";
import { type Area, areaOf, BORDER, KIND, type Program, type Region, samePass } from "./program.ts";

/** Nodes of one shape that are permuted together. */
interface Group {
  kind: number;
  offset: number;
  count: number;
  node: Size;
  part: Size;
}

/** The nodes of `level` in the first and the second half of the tree. */
function shapesAt({ width, height }: Size, level: number): [Size, Size] {
  if (level < 2) return [0, 1].map(() => ({ width, height: height >> level })) as [Size, Size];
  return [
    { width: width / 2, height: height >> (level - 1) },
    { width: width >> (level - 1), height: height / 2 },
  ];
}

/** The permutations from the bandpass to its subbands, in order. */
function stagesOf(size: Size, depth: number): Group[][] {
  const halves = (kinds: number[], from: number, to: number): Group[] =>
    kinds.map((kind, half) => ({
      kind,
      offset: (half * areaOf(size)) / 2,
      count: 2 ** from / kinds.length,
      node: shapesAt(size, from)[half],
      part: shapesAt(size, to)[half],
    }));
  const stages = Array.from({ length: depth }, (_, level) =>
    halves(level < 2 ? [level === 0 ? KIND.qa : KIND.qb] : [KIND.p0, KIND.p2], level, level + 1),
  );
  if (depth !== 2)
    stages.push(halves(depth === 1 ? [KIND.untwist] : [KIND.shearRows, KIND.shearColumns], depth, depth));
  return stages;
}

/** The subbands of a bandpass of `size`, in the toolbox's order, in which the second half is reversed. */
export function directionalBands(region: Region, size: Size, depth: number): Area[] {
  const half = 2 ** (depth - 1);
  const shapes = shapesAt(size, depth);
  return Array.from({ length: 2 * half }, (_, band) => {
    const leaf = band < half ? band : 3 * half - 1 - band;
    return { region, offset: leaf * areaOf(shapes[0]), ...shapes[band < half ? 0 : 1] };
  });
}

export class DirectionalBank {
  private readonly stages: Group[][];
  /** Where the bandpass lies so that the subbands end in their own region. */
  readonly bandpass: Area;

  /** It overwrites `picture`, which has the bandpass's size. */
  constructor(
    private readonly program: Program,
    private readonly fan: number[],
    private readonly picture: Area,
    private readonly subbands: Region,
    depth: number,
  ) {
    this.stages = stagesOf(picture, depth);
    this.bandpass = { ...picture, region: this.regionBefore(0) };
  }

  analyze(): void {
    for (const [stage, groups] of this.stages.entries()) {
      for (const group of groups) {
        this.permute(stage, group, false);
        this.lift(stage, group, 0, Math.SQRT1_2, -Math.SQRT1_2);
        this.lift(stage, group, 1, -Math.SQRT2, -1);
      }
    }
  }

  synthesize(): void {
    for (const [stage, groups] of [...this.stages.entries()].reverse()) {
      for (const group of groups) {
        this.lift(stage, group, 1, -Math.SQRT1_2, -Math.SQRT1_2);
        this.lift(stage, group, 0, Math.SQRT2, 1);
        this.permute(stage, group, true);
      }
    }
  }

  private regionBefore(stage: number): Region {
    return (this.stages.length - stage) % 2 ? this.picture.region : this.subbands;
  }

  private permute(stage: number, { kind, offset, count, node, part }: Group, inverse: boolean): void {
    const nodes = { region: this.regionBefore(stage), offset, ...node };
    const parts = { region: this.regionBefore(stage + 1), offset, ...part };
    this.program.permute(kind, nodes, parts, count, kind > KIND.qa && kind < KIND.untwist, inverse);
  }

  /** Part `e` of each node becomes `keep` times itself plus `gain` times the other part, filtered. Leaves have none. */
  private lift(stage: number, { kind, offset, count, node, part }: Group, e: number, keep: number, gain: number): void {
    if (kind >= KIND.untwist) return;
    const twisted = kind === KIND.qa;
    const [target, source] = [e, 1 - e].map((which) => ({
      region: this.regionBefore(stage + 1),
      offset: offset + (twisted ? which : 1 - which) * areaOf(part),
      ...part,
    }));
    const pass = samePass(this.fan, e - this.fan.length / 2, BORDER.periodic);
    const pitch = areaOf(node);
    this.program.filter({ target, source, down: pass, across: pass, gain, other: target, keep, twisted, count, pitch });
  }
}
