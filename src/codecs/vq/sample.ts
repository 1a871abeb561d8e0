// An even sample of blocks for training, of bounded size however many are offered.
import type { Kernels } from "../../backends/wasm/kernels.ts";
import type { Workspace } from "../../bwv/workspace.ts";
import type { Blocks } from "./blocks.ts";

/** Reservoir sampling: every block offered has the same chance to be among the `capacity` that stay. */
export class Reservoir implements Blocks {
  readonly address: number;
  count = 0;
  private offered = 0;

  constructor(
    readonly side: number,
    private readonly capacity: number,
    space: Workspace,
  ) {
    this.address = space.alloc(capacity * side ** 2);
  }

  offer(blocks: Blocks, kernels: Kernels<"vq">): void {
    kernels.offerBlocks(this.address, this.capacity, this.offered, blocks);
    this.offered += blocks.count;
    this.count = Math.min(this.offered, this.capacity);
  }
}

/** `blocks` themselves if there are at most `capacity`. */
export function sampleOf(blocks: Blocks, capacity: number, kernels: Kernels<"vq">, space: Workspace): Blocks {
  if (blocks.count <= capacity) return blocks;
  const reservoir = new Reservoir(blocks.side, capacity, space);
  reservoir.offer(blocks, kernels);
  return reservoir;
}
