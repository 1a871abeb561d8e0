// HT code-blocks on their way to the shaders of shaders/jpeg2000/ht. One invocation decodes a block, and takes as long
// whether it has few neighbours or thousands, so the blocks of many subbands and tiles go in one dispatch.
import { CAUSAL, PlacedBlock, QUAD_DECODING_BYTES } from "#kernels/jpeg2000";
import { decodeBlocks } from "#shaders/jpeg2000/ht/decode";
import { dequantizeBlocks } from "#shaders/jpeg2000/quantize";
import { MAX_BINDING_BYTES, MAX_GROUPS } from "../../../backends/webgpu/device.ts";
import { type GpuTask, groupsOver, type Slice } from "../../../backends/webgpu/task.ts";
import { dataView } from "../../../core/bytes.ts";
import { type Box, cellsOf, cut, heightOf, indexIn, widthOf, windowsFor } from "../box.ts";
import { copyBlock, type Decoding, type Packed, packBlock, wholeBlocks } from "../decode/band-decoder.ts";
import type { CodedBlock } from "../decode/packets.ts";
import type { Band, Resolution } from "../stream/layout.ts";
import { SAMPLE_BYTES } from "../work.ts";
import { MAX_SAMPLES, type Placed, placeWindows } from "./wavelet.ts";

/** GROUP of ht/decode.wgsl. */
const GROUP = 32;
/** A reader fetches the word after its last byte. */
const SLACK_BYTES = 8;

/** The subbands that give a part of a tile-component, where they lie among a batch's samples. */
export interface Subbands {
  windows: Box[];
  resolutions: Placed[][];
}

export class BlockBatch {
  private readonly blocks: { place: PlacedBlock; packed: Packed }[] = [];
  private samples = 0;
  private bytes = 0;
  private widest = 0;

  constructor(private readonly decoding: Decoding) {}

  /** Whether all that was added is within the limits of one dispatch. */
  get fits(): boolean {
    const { samples, bytes, blocks } = this;
    return samples <= MAX_SAMPLES && bytes + SLACK_BYTES <= MAX_BINDING_BYTES && blocks.length <= GROUP * MAX_GROUPS;
  }

  /** Adds the blocks that `wanted`, a part of the last of `resolutions`, depends on. */
  add(resolutions: Resolution<CodedBlock>[], wanted: Box): Subbands {
    const windows = windowsFor(
      resolutions.map(({ box }) => box),
      wanted,
    );
    const layout = placeWindows(windows, (box, resolution, band) =>
      wholeBlocks(resolutions[resolution].bands[band], box),
    );
    layout.resolutions.forEach((bands, resolution) => {
      bands.forEach((placed, band) => {
        placed.offset += this.samples;
        this.addBand(resolutions[resolution].bands[band], placed);
      });
    });
    this.samples += layout.samples;
    return { windows, resolutions: layout.resolutions };
  }

  /** Gives the samples, for the caller to free. Blocks that cannot be decoded are zeros, and are counted in `damagedBlocks`. */
  async decode(task: GpuTask, damagedBlocks: Slice): Promise<Slice> {
    const { decoding } = this;
    const samples = task.zeroed(this.samples * SAMPLE_BYTES);
    if (this.blocks.length === 0) return samples;
    const data = await task.upload({
      bytes: this.bytes + SLACK_BYTES,
      writeTo: (target) => {
        for (const { place, packed } of this.blocks) copyBlock(target, place.start, packed, decoding);
      },
    });
    const blocks = await task.upload({
      bytes: this.blocks.length * PlacedBlock.bytes,
      writeTo: (target) => {
        const fields = dataView(target);
        for (const [index, { place }] of this.blocks.entries())
          PlacedBlock.set(fields, index * PlacedBlock.bytes, place);
      },
    });
    const codewords = await task.upload({
      address: decoding.kernels.QUAD_DECODING.value,
      bytes: 2 * QUAD_DECODING_BYTES,
    });
    const bindings = { data, blocks, samples, codewords, damagedBlocks };
    task.dispatch(decodeBlocks, bindings, [Math.ceil(this.blocks.length / GROUP)], {
      MAX_QUADS: Math.max(32, this.widest / 2),
    });
    task.dispatch(dequantizeBlocks, { blocks, samples }, groupsOver(this.blocks.length));
    for (const slice of [data, blocks, codewords]) task.free(slice);
    return samples;
  }

  private addBand(band: Band<CodedBlock>, { box, offset }: Placed): void {
    const { blockWidth, blockHeight, step } = band;
    this.widest = Math.max(this.widest, blockWidth);
    for (const own of cut(box, blockWidth, blockHeight)) {
      const { x0, y0 } = cellsOf(own, blockWidth, blockHeight);
      const block = band.blocks[indexIn(band.grid, x0, y0)];
      const packed = packBlock(block, band, heightOf(own), this.decoding);
      if (!block || packed.segments.length === 0) continue;
      const [, cleanupBytes, refinementPasses = 0, refinementBytes = 0] = packed.segments;
      const place = {
        origin: offset + indexIn(box, own.x0, own.y0),
        stride: widthOf(box),
        width: widthOf(own),
        height: heightOf(own),
        start: this.bytes,
        cleanupBytes,
        plane: packed.plane,
        refinementBytes,
        refinementPasses,
        isCausal: Number((block.style & CAUSAL) !== 0),
        step,
      };
      this.blocks.push({ place, packed });
      this.bytes += packed.bytes;
    }
  }
}
