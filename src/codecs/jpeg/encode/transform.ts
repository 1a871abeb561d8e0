// Turns rows of pixels into blocks of DCT coefficients in WebAssembly, an MCU row at a time.
import { footprints, view } from "../../../backends/wasm/heap.ts";
import type { Kernels } from "../../../backends/wasm/kernels.ts";
import { RowCursor, type Rows } from "../../../core/rows.ts";
import type { Scope } from "../../../memory/arena.ts";
import { BLOCK_BYTES, componentOf, type McuGrid } from "./grid.ts";
import { DIVISOR_COUNT } from "./quantization.ts";

const SAMPLE_BYTES = 2;
/** Keeps the rows of a block in different cache sets, whatever the width. */
const ROW_PADDING = 64;
const BLOCK_ROW_BYTES = 8 * SAMPLE_BYTES;

/** Quantises `mcus` MCUs with the tables of `divisorsOf`. `target` may be `source`. */
export function quantizeMcus(
  kernels: Kernels<"jpeg">,
  grid: McuGrid,
  target: number,
  source: number,
  mcus: number,
  divisors: number,
): void {
  for (let place = 0; place < grid.blocksPerMcu; place++) {
    const offset = place * BLOCK_BYTES;
    kernels.quantizeBlocks(
      target + offset,
      source + offset,
      grid.mcuBytes,
      mcus,
      divisors + componentOf(grid, place) * DIVISOR_COUNT * 2,
    );
  }
}

function sizesOf({ width, channels, h, v, across }: McuGrid): {
  lumaStride: number;
  chromaStride: number;
  blocks: number[];
} {
  const [lumaStride, chromaStride] = [h, 1].map((blocks) => across * blocks * BLOCK_ROW_BYTES + ROW_PADDING);
  return {
    lumaStride,
    chromaStride,
    blocks: [v * width * channels, 8 * v * lumaStride, 8 * chromaStride, 8 * chromaStride],
  };
}

export class Transformer {
  static workingSet(grid: McuGrid): number {
    return footprints(sizesOf(grid).blocks);
  }

  private readonly cursor: RowCursor;
  /** `v` rows of pixels, and the planes of an MCU row. */
  private readonly buffers: number[];
  private y = 0;

  constructor(
    private readonly source: Rows,
    private readonly grid: McuGrid,
    private readonly kernels: Kernels<"jpeg">,
    heap: Pick<Scope, "alloc">,
  ) {
    this.cursor = new RowCursor(source);
    this.buffers = sizesOf(grid).blocks.map((bytes) => heap.alloc(bytes));
  }

  /** Writes the next MCU row's blocks to `target`. Rows below the picture repeat its last one. */
  async next(target: number): Promise<void> {
    const { grid, kernels } = this;
    const { width, height, channels, h, v, across, mcuBytes } = grid;
    const { lumaStride, chromaStride } = sizesOf(grid);
    const [pixels, luma, blues, reds] = this.buffers;
    const stride = width * channels;
    const { resident } = this.source;
    let [top, bottom] = [pixels, pixels];
    for (let line = 0; line < 8; line++, this.y += v) {
      const rows = Math.min(v, height - this.y);
      if (rows > 0 && resident)
        view.u8(pixels, rows * stride).set(resident.subarray(this.y * stride, (this.y + rows) * stride));
      else if (rows > 0) await this.cursor.copyTo(pixels, stride, rows);
      if (rows > 0) bottom = pixels + (rows - 1) * stride;
      else top = bottom;
      const lumaTop = luma + line * v * lumaStride;
      const [lumaBottom, chroma] = [lumaTop + (v - 1) * lumaStride, line * chromaStride];
      if (channels === 1) kernels.lumaRow(lumaTop, top, 1, width, 0, 8 * across);
      else
        kernels.convertRows(
          { lumaTop, lumaBottom, blues: blues + chroma, reds: reds + chroma, top, bottom, h, width },
          0,
          8 * h * across,
        );
    }
    for (let place = 0; place < grid.blocksPerMcu; place++) {
      const blocks = target + place * BLOCK_BYTES;
      const lumaBlock = luma + Math.floor(place / h) * 8 * lumaStride + (place % h) * BLOCK_ROW_BYTES;
      if (place < h * v) kernels.forwardBlocks(blocks, mcuBytes, lumaBlock, h * BLOCK_ROW_BYTES, lumaStride, across);
      else
        kernels.forwardBlocks(blocks, mcuBytes, place === h * v ? blues : reds, BLOCK_ROW_BYTES, chromaStride, across);
    }
  }
}
