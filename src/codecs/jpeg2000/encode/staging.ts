// Codes a very wide picture one tile at a time. Each row of tiles waits on a disk, so memory does not grow with the width,
// as it does while all of a row's tiles go through the wavelet side by side.
import { footprint, footprints, move, view } from "../../../backends/wasm/heap.ts";
import { pixelBytes, RowCursor, type Rows, rowBytes, stripBytes } from "../../../core/rows.ts";
import type { Spool } from "../../../io/spool.ts";
import type { Shape } from "../../../types.ts";
import { heightOf, widthOf } from "../box.ts";
import type { Tile } from "../stream/layout.ts";
import type { BlockRunner } from "../work.ts";
import { encodeOnCpu } from "./analysis.ts";
import type { EncodedBlock, Pass } from "./band-encoder.ts";
import type { ComponentGroup } from "./source.ts";

/** On the disk a slab of this many rows lies tile by tile, so that each tile's share is one read. */
const SLAB_ROWS = 32;

export const stagingBytes = (shape: Shape): number =>
  footprints([SLAB_ROWS * rowBytes(shape), SLAB_ROWS * rowBytes(shape)]) + footprint(stripBytes(shape));

/** As `encodeOnCpu`, for the one source of a picture. */
export async function encodeStaged(
  source: ComponentGroup,
  tiles: Tile<EncodedBlock>[],
  across: number,
  { pass, runner, stage }: { pass: Pass; runner: BlockRunner; stage: Spool },
  onCoded?: (tile: Tile<EncodedBlock>) => void,
): Promise<void> {
  const { shape } = source;
  const [stride, bytesEach] = [rowBytes(shape), pixelBytes(shape)];
  const scope = pass.job.arena.scope();
  const cursor = new RowCursor(source.rows(scope));
  const [slab, share] = [scope.alloc(SLAB_ROWS * stride), scope.alloc(SLAB_ROWS * stride)];
  const { from, to } = pass.progress;

  async function store(row: Tile<EncodedBlock>[]): Promise<void> {
    stage.clear();
    for (let left = heightOf(row[0].box); left > 0; left -= SLAB_ROWS) {
      const count = Math.min(SLAB_ROWS, left);
      await cursor.copyTo(slab, stride, count);
      for (const { box } of row) {
        const [start, length] = [box.x0 * bytesEach, widthOf(box) * bytesEach];
        for (let y = 0; y < count; y++) move(share + count * start + y * length, slab + y * stride + start, length);
      }
      stage.append(view.u8(share, count * stride));
    }
  }

  function sourceOf({ box }: Tile<EncodedBlock>): ComponentGroup {
    const own = { ...shape, width: widthOf(box), height: heightOf(box) };
    let y = 0;
    const next: Rows["next"] = async () => {
      const rows = Math.min(SLAB_ROWS, own.height - y);
      stage.readInto(view.u8(share, rows * rowBytes(own)), y * stride + rows * box.x0 * bytesEach);
      y += rows;
      return { address: share, stride: rowBytes(own), rows };
    };
    return { first: 0, shape: own, whole: undefined, rows: () => ({ ...own, next }) };
  }

  for (const [index, tile] of tiles.entries()) {
    if (index % across === 0) await store(tiles.slice(index, index + across));
    const at = (done: number): number => from + ((to - from) * done) / tiles.length;
    pass.progress = { from: at(index), to: at(index + 1) };
    await encodeOnCpu(sourceOf(tile), [tile], 1, pass, runner);
    onCoded?.(tile);
  }
  scope.release();
}
