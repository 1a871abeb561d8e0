// What decoding a JPEG takes on SIMD and on the GPU, for the planner.
import type { Cost } from "../../../backends/webgpu/choice.ts";
import { MAX_BINDING_BYTES } from "../../../backends/webgpu/device.ts";
import { canStream, type OpenFile } from "./coefficients.ts";
import { blockRowBytes, type Layout } from "./layout.ts";

/** Huffman decoding for each byte of the file; the inverse DCT and colour for each sample of the result. */
const SIMD_NS = { byte: 8, sample: 1 };
/** Flat pictures repeat a few codes, and noise has no ends of blocks, so neither lets a wrong start fall into step. */
const BITS_PER_BLOCK = { flat: 7, noisy: 450 };
const MAX_SCAN_BYTES = MAX_BINDING_BYTES - 2 ** 16;
/** With more, a dispatch over the MCUs or the buffer of DC values would pass its limit. */
const MAX_BLOCKS = 2 ** 23;

/** Whether a scan of `bytes` is worth trying on the GPU. */
export function suitsGpu(file: OpenFile, { components, mcusDown }: Layout, bytes: number): boolean {
  const blocks = components.reduce((sum, { across, v }) => sum + across * v * mcusDown, 0);
  const { restartInterval } = file.segments;
  const bits = (8 * bytes) / blocks;
  const settles = restartInterval > 0 || (bits > BITS_PER_BLOCK.flat && bits < BITS_PER_BLOCK.noisy);
  return canStream(file) && !file.frame.arithmetic && settles && bytes <= MAX_SCAN_BYTES && blocks <= MAX_BLOCKS;
}

/** `scanBytes` is unknown for some streams, which "auto" then leaves streaming through the CPU. */
export function decodingCost(file: OpenFile, layout: Layout, scanBytes: number | undefined): Cost {
  const { width, height, components, mcusDown } = layout;
  const isWhole = scanBytes !== undefined && suitsGpu(file, layout, scanBytes);
  const blockBytes = components.reduce((sum, component) => sum + blockRowBytes(component) * component.v * mcusDown, 0);
  return {
    kernel: isWhole ? "jpeg.decode" : "jpeg.render",
    simdMs: (width * height * components.length * SIMD_NS.sample + (isWhole ? scanBytes * SIMD_NS.byte : 0)) / 1e6,
    // Blocks that the CPU decodes no longer stay in its cache, which costs as much again as sending them.
    transferBytes: isWhole ? scanBytes : 2 * blockBytes,
    roundTrips: isWhole ? 3 : 1,
    isOnlyOnRequest: scanBytes === undefined,
  };
}
