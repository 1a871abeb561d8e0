import { pixelBytes, RowCursor, rasterBytes, rowBytes, stripRows } from "../../core/rows.ts";
import { type Turn, turnedSize } from "../../core/turn.ts";
import type { Shape } from "../../types.ts";
import { shaderOf } from "./shaded.ts";
import { rowStage, type Stage } from "./stage.ts";

/** A transposing copy needs this many rows at once to use the cache lines that it reads. */
const MIN_STRIP_ROWS = 32;
const SAMPLE_NS = 1;

/** Turns and mirrors. Anything but a left-right mirror holds the whole picture, so it comes after shrinking. */
export function orient(from: Shape, turn: Turn): Stage | undefined {
  if (!turn.transpose && !turn.flipY && !turn.flipX) return undefined;
  const stage = turnOnCpu(from, turn);
  return {
    ...stage,
    shader: shaderOf(from, SAMPLE_NS, ({ turned }, task, source) => turned(task, source, stage.shape, turn)),
  };
}

function turnOnCpu(from: Shape, turn: Turn): Stage {
  const pixel = pixelBytes(from);
  if (!turn.transpose && !turn.flipY) {
    return rowStage(
      from,
      [],
      (kernels) => (target, source) =>
        kernels.copyTurned(target, source + rowBytes(from) - pixel, from.width, 1, {
          pixelBytes: pixel,
          stepX: -pixel,
          stepY: 0,
        }),
    );
  }
  const shape = { ...from, ...turnedSize(from, turn) };
  const [across, down] = turn.transpose ? [rowBytes(from), pixel] : [pixel, rowBytes(from)];
  const corner = (turn.flipX ? (shape.width - 1) * across : 0) + (turn.flipY ? (shape.height - 1) * down : 0);
  const [stepX, stepY] = [turn.flipX ? -across : across, turn.flipY ? -down : down];
  const batch = Math.min(shape.height, Math.max(MIN_STRIP_ROWS, stripRows(shape)));
  return {
    shape,
    blocks: [rasterBytes(from), batch * rowBytes(shape)],
    attach(source, [frame, address], kernels) {
      let y = 0;
      return async () => {
        if (y === 0) await new RowCursor(source).copyTo(frame, rowBytes(from), from.height);
        const rows = Math.min(batch, shape.height - y);
        kernels.copyTurned(address, frame + corner + y * stepY, shape.width, rows, { pixelBytes: pixel, stepX, stepY });
        y += rows;
        return { address, stride: rowBytes(shape), rows };
      };
    },
  };
}
