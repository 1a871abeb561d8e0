// Reads the chunk of one fractal plane (docs/bwv.md), a tile at a time.
import { Range } from "#kernels/fractal";
import { footprint, move } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import type { Fields } from "../../bwv/fields.ts";
import type { Size } from "../../bwv/planes.ts";
import { inWorkspace } from "../../bwv/workspace.ts";
import type { Job } from "../../core/job.ts";
import type { Rect } from "../../types.ts";
import { type Layout, LEVELS, newCoding, tileRecord, tilesOf } from "./layout.ts";

const MAX_ITERATIONS = 16;

export interface ReadTile extends Rect {
  /** The ranges of each row of roots. */
  lists: { address: number; count: number }[];
  iterations: number;
  softening: number;
  /** How much of the plane is done before and after this tile. */
  from: number;
  to: number;
}

/** Of a row of roots that are split as far as they go. */
function fullRowBytes({ width }: Size, { rootLevel, leafLevel }: Layout): number {
  return (width >> rootLevel) * 4 ** (rootLevel - leafLevel) * Range.bytes;
}

/** The most that the lists of a tile take. */
export function listBytes(tile: Size, layout: Layout): number {
  return ((tile.height >> layout.rootLevel) + 1) * footprint(fullRowBytes(tile, layout));
}

/** Lends `visit` each tile's ranges. */
export function eachTile(
  fields: Fields,
  size: Size,
  layout: Layout,
  { job, kernels }: { job: Job; kernels: Kernels<"fractal"> },
  visit: (tile: ReadTile) => void | Promise<void>,
): Promise<void> {
  const iterations = fields.number("number of iterations", 0, MAX_ITERATIONS);
  const softening = fields.number("softening", 0, 255);
  const meanSteps = LEVELS.map(() => fields.number("step of means", 1, 255));
  return inWorkspace(job, async (space) => {
    const coding = newCoding(space.decoder(fields.rest(), fields.label), meanSteps, kernels, space);
    const tiles = tilesOf(size, layout);
    for (const [index, tile] of tiles.entries()) {
      await inWorkspace(job, (scratch) => {
        const record = tileRecord(tile, layout, coding, kernels, scratch);
        const lists: ReadTile["lists"] = [];
        // Lists grow with what the stream holds, so a short file cannot claim much memory.
        const row = scratch.alloc(fullRowBytes(tile, layout));
        for (let y = 0; y < tile.height; y += 2 ** layout.rootLevel) {
          const count = kernels.readRootRow(record, row, y);
          space.checkDecoders();
          const address = scratch.alloc(count * Range.bytes);
          move(address, row, count * Range.bytes);
          lists.push({ address, count });
        }
        return visit({
          ...tile,
          lists,
          iterations,
          softening,
          from: index / tiles.length,
          to: (index + 1) / tiles.length,
        });
      });
    }
    space.checkDecoders(true);
  });
}
