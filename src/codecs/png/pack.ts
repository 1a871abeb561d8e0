// Makes the chunks of a PNG that is being written.

import { footprint, view } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import { concat, dataView, latin1 } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import { Deflater } from "../../io/zlib.ts";
import type { Need } from "../../memory/need.ts";
import { metadataBytes } from "../../metadata/policy.ts";
import type { Metadata, Shape } from "../../types.ts";
import { PALETTE_TYPE, SIGNATURE } from "./format.ts";
import { metadataChunks } from "./metadata.ts";

const COLOR_TYPE_BY_CHANNELS = [0, 4, 2, 6];
const SCRATCH_BYTES = 32 * 1024;
const METADATA_LEVEL = 6;

export const colorTypeOf = (channels: number): number => COLOR_TYPE_BY_CHANNELS[channels - 1];

/** The most that `start` gives. IPTC is stored as hexadecimal. */
export const startBytes = (metadata: Metadata): number =>
  2048 + metadataBytes(metadata) + 2 * (metadata.iptc?.length ?? 0);

export function bigEndian(...values: number[]): Uint8Array {
  const bytes = new Uint8Array(4 * values.length);
  for (const [index, value] of values.entries()) dataView(bytes).setUint32(4 * index, value);
  return bytes;
}

export interface Palette {
  /** RGBA words. */
  colors: Uint32Array;
  /** Whether the file is to have transparency even if every colour is opaque. */
  hasAlpha: boolean;
}

export class Packer {
  static readonly NEED: Need = { heap: footprint(SCRATCH_BYTES) + Deflater.BYTES };

  private constructor(
    readonly kernels: Kernels<"raster">,
    readonly deflater: Deflater,
    private readonly scratch: number,
  ) {}

  static async open(job: Job): Promise<Packer> {
    return new Packer(await job.kernels("raster"), await Deflater.open(job), job.arena.alloc(SCRATCH_BYTES));
  }

  chunk(type: string, ...parts: Uint8Array[]): Uint8Array {
    const bytes = concat([new Uint8Array(4), latin1(type), ...parts, new Uint8Array(4)]);
    dataView(bytes).setUint32(0, bytes.length - 12);
    dataView(bytes).setUint32(bytes.length - 4, this.checksum(bytes.subarray(4, -4)));
    return bytes;
  }

  /** The signature, the header, the metadata and the palette. `shape` is that of the stored samples. */
  start(shape: Shape, metadata: Metadata, palette?: Palette): Uint8Array {
    const type = palette ? PALETTE_TYPE : colorTypeOf(shape.channels);
    const header = this.chunk("IHDR", bigEndian(shape.width, shape.height), Uint8Array.of(shape.depth, type, 0, 0, 0));
    const described = metadataChunks(metadata, (bytes) => this.deflater.push(bytes, METADATA_LEVEL, true));
    const chunks = described.map(({ type, body }) => this.chunk(type, body));
    return concat([latin1(SIGNATURE), header, ...chunks, ...(palette ? this.paletteChunks(palette) : [])]);
  }

  paletteChunks({ colors, hasAlpha }: Palette): Uint8Array[] {
    const levels = Uint8Array.from(
      { length: 3 * colors.length },
      (_, at) => colors[Math.floor(at / 3)] >> (8 * (at % 3)),
    );
    const alphas = Uint8Array.from(colors, (color) => color >>> 24);
    const listed = Math.max(Number(hasAlpha), alphas.findLastIndex((alpha) => alpha < 255) + 1);
    return [this.chunk("PLTE", levels), ...(listed > 0 ? [this.chunk("tRNS", alphas.subarray(0, listed))] : [])];
  }

  private checksum(bytes: Uint8Array): number {
    let sum = 0;
    for (let at = 0; at < bytes.length; at += SCRATCH_BYTES) {
      const piece = bytes.subarray(at, at + SCRATCH_BYTES);
      view.u8(this.scratch, piece.length).set(piece);
      sum = this.kernels.crc32(sum, this.scratch, piece.length);
    }
    return sum >>> 0;
  }
}
