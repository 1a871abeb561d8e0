// The alpha chunk. Alpha is exact unless that would crowd out the colours; 0 and 255 are always exact.
import { ALPHA_MODELS, type AlphaCoding } from "#kernels/bwv";
import { concat } from "../core/bytes.ts";
import type { Job } from "../core/job.ts";
import { Fields, numbers } from "./fields.ts";
import { type BytePlane, newPlane, rowOf, type Size, scaledSize } from "./planes.ts";
import { inWorkspace, type Workspace, writeStreams } from "./workspace.ts";

/** The highest level, from exact to on or off. */
const TOP_LEVELS = [255, 63, 15, 3, 1];
const ROWS_PER_TURN = 64;

function newCoding(space: Workspace, coder: number, width: number, top: number): AlphaCoding {
  const models = space.models(ALPHA_MODELS);
  return { coder, models, repeats: space.alloc(2), rows: space.alloc(2 * (width + 1)), width, top };
}

/** The finest alpha that fits `maxBytes`, or else the coarsest. */
export async function writeAlpha(plane: BytePlane, maxBytes: number, job: Job): Promise<Uint8Array> {
  const { width, height } = plane;
  let payload: Uint8Array = new Uint8Array(0);
  for (const top of TOP_LEVELS) {
    const [stream] = await writeStreams(job, [64 + ((width * height) >> 3)], async ([coder], space) => {
      const coding = newCoding(space, coder, width, top);
      for (let y = 0; y < height; y++) {
        space.shared.writeAlphaRow(coding, rowOf(plane, y), y);
        if (y % ROWS_PER_TURN === 0) await job.checkpoint("encode", 0);
      }
    });
    payload = concat([numbers(top), stream]);
    if (payload.length > maxBytes && top > 1) continue;
    if (top < TOP_LEVELS[0])
      job.warn("alpha-quantized", `Alpha was cut to ${top + 1} levels to fit the size asked for.`, {
        levelCount: top + 1,
      });
    break;
  }
  return payload;
}

/** `scale` is a power of two. Alpha is shrunk by averaging, and enlarged by repeating. */
export function readAlpha(payload: Uint8Array, size: Size, scale: number, label: string, job: Job): Promise<BytePlane> {
  return inWorkspace(job, async (space) => {
    const { shared } = space;
    const fields = new Fields(payload, label);
    const top = fields.number("highest alpha level", 1, 255);
    const coder = space.decoder(fields.rest(), label);
    const coding = newCoding(space, coder, size.width, top);
    const full = newPlane(scale === 1 ? job.arena : space, size);
    for (let y = 0; y < size.height; y++) {
      shared.readAlphaRow(coding, rowOf(full, y), y);
      space.checkDecoders(y === size.height - 1);
      if (y % ROWS_PER_TURN === 0) await job.checkpoint("decode", 1);
    }
    if (scale === 1) return full;
    const plane = newPlane(job.arena, scaledSize(size, scale));
    const shift = Math.abs(Math.log2(scale));
    for (let y = 0; y < plane.height; y++) {
      const first = Math.floor(y / scale);
      const [target, source] = [rowOf(plane, y), rowOf(full, first)];
      if (scale > 1) shared.repeatRow(target, plane.width, source, shift);
      else
        shared.shrinkRow(
          target,
          plane.width,
          source,
          { stride: full.stride, columns: size.width, rows: size.height - first },
          shift,
        );
    }
    return plane;
  });
}
