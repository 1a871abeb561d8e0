// How a picture is cut into MCUs. Blocks are stored an MCU after another: h x v of luma, then one of each chroma.

import type { Shape } from "../../../types.ts";
import type { JpegOptions } from "../options.ts";

export const BLOCK_BYTES = 128;
/** "auto" is planned for the most that it may choose. */
const SAMPLING: Record<string, number[]> = { auto: [1, 1], 444: [1, 1], 422: [2, 1], 420: [2, 2] };

export interface McuGrid {
  width: number;
  height: number;
  channels: number;
  h: number;
  v: number;
  across: number;
  down: number;
  blocksPerMcu: number;
  /** The bytes of the blocks of an MCU, of a row of MCUs, and of the picture. */
  mcuBytes: number;
  rowBytes: number;
  bytes: number;
}

export function gridOf({ width, height, channels }: Shape, { subsampling = "420" }: JpegOptions): McuGrid {
  const [h, v] = channels === 1 ? [1, 1] : SAMPLING[subsampling];
  const [across, down] = [Math.ceil(width / (8 * h)), Math.ceil(height / (8 * v))];
  const blocksPerMcu = h * v + channels - 1;
  const mcuBytes = blocksPerMcu * BLOCK_BYTES;
  return {
    width,
    height,
    channels,
    h,
    v,
    across,
    down,
    blocksPerMcu,
    mcuBytes,
    rowBytes: across * mcuBytes,
    bytes: across * down * mcuBytes,
  };
}

/** Of block `place` of an MCU. */
export function componentOf({ h, v }: McuGrid, place: number): number {
  return Math.max(0, place - h * v + 1);
}
