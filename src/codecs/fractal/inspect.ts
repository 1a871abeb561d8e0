// A look inside a fractal file.
import { Range } from "#kernels/fractal";
import { firstPlane, openFile } from "../../bwv/read.ts";
import { runJob } from "../../core/job.ts";
import { Input } from "../../io/input.ts";
import { METHOD, readLayout } from "./layout.ts";
import { eachTile } from "./plane.ts";

/** A range, in stored pixels. One at the right or bottom edge may overhang the picture. */
export interface Square {
  x: number;
  y: number;
  size: number;
  /** The corner of the square of twice the size that it is drawn from. A flat range has none. */
  domain?: { x: number; y: number };
}

/** The ranges of the luma plane. */
export function partitionOf(bytes: Uint8Array): Promise<Square[]> {
  return runJob({}, async (job) => {
    const file = await openFile(new Input(bytes, job), METHOD);
    const { header } = file;
    const layout = readLayout(file.parameters);
    const squares: Square[] = [];
    await eachTile(
      await firstPlane(file, job),
      header,
      layout,
      { job, kernels: await job.kernels("fractal") },
      (tile) => {
        for (const { address, count } of tile.lists) {
          for (let range = address; range < address + count * Range.bytes; range += Range.bytes) {
            const { x, y, domainX, domainY, level, scale } = Range.read(range);
            const square: Square = { x: tile.x + x, y: tile.y + y, size: 2 ** level };
            if (scale !== 0) square.domain = { x: tile.x + domainX, y: tile.y + domainY };
            if (square.x < header.width && square.y < header.height) squares.push(square);
          }
        }
      },
    );
    return squares;
  });
}
