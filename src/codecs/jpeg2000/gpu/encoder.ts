// The encoder on the GPU: colour transform, wavelet and quantisation, and for HTJ2K the block coder too.

import { separateColor } from "#shaders/jpeg2000/color";
import { encodeBlocks } from "#shaders/jpeg2000/ht/encode";
import { view } from "../../../backends/wasm/heap.ts";
import { MAX_BINDING_BYTES } from "../../../backends/webgpu/device.ts";
import { type GpuTask, type HeapRange, type Slice, subSlice } from "../../../backends/webgpu/task.ts";
import { pixelBytes, rasterBytes, rowBytes } from "../../../core/rows.ts";
import type { Scope } from "../../../memory/arena.ts";
import {
  areaOf,
  type Box,
  cellsOf,
  cut,
  grow,
  heightOf,
  indexIn,
  intersect,
  shrink,
  subband,
  widthOf,
} from "../box.ts";
import {
  type BandRow,
  type EncodedBlock,
  encodeBlockRows,
  htBlock,
  type Pass,
  scaleOf,
} from "../encode/band-encoder.ts";
import { LARGEST_BLOCK_SIDE } from "../encode/setup.ts";
import type { ComponentGroup } from "../encode/source.ts";
import type { Band, Tile } from "../stream/layout.ts";
import { type BlockRunner, SAMPLE_BYTES } from "../work.ts";
import { analysisMargin, analyzeOnGpu, cellsFor, type Placed } from "./wavelet.ts";

const COLOR_GROUP_SIZE = 128;
/** The most that a sample takes in any one buffer, which is that of the HT streams. */
const MOST_BYTES_PER_SAMPLE = 5;
/** Pixels go up in parts, so that one crosses the bus while the next is copied. */
const UPLOAD_BYTES = 8 * 2 ** 20;
const CODE_TABLE_BYTES = 8192;
/** The words of `Block` and `Segment` in ht/encode.wgsl. The results start with as many words as a segment has. */
const BLOCK_WORDS = 8;
const SEGMENT_WORDS = 2;

/** The part of a subband that one cell codes, and where the subband of its window lies. */
interface Share {
  band: Band<EncodedBlock>;
  part: Box;
  placed: Placed;
}

/** Cells hold whole code-blocks at every level. Undefined if the levels are too many for a picture of this size. */
export function cellsOfTile(box: Box, levels: number, channels: number): Box[] | undefined {
  const maxSamples = MAX_BINDING_BYTES / MOST_BYTES_PER_SAMPLE / channels;
  return cellsFor(box, LARGEST_BLOCK_SIDE * 2 ** levels, analysisMargin(levels), maxSamples);
}

async function uploadWindow(task: GpuTask, source: ComponentGroup, window: Box, scope: Scope): Promise<Slice> {
  const { shape } = source;
  const whole = source.whole as Uint8Array | HeapRange;
  const [stride, bytes] = [rowBytes(shape), widthOf(window) * pixelBytes(shape)];
  const [start, end] = [window.y0 * stride + window.x0 * pixelBytes(shape), window.y1 * stride];
  if (bytes === stride) {
    const pixels = task.buffer(end - start);
    for (let at = start; at < end; at += UPLOAD_BYTES) {
      const size = Math.min(UPLOAD_BYTES, end - at);
      const part = "address" in whole ? { address: whole.address + at, bytes: size } : whole.subarray(at, at + size);
      await task.upload(part, subSlice(pixels, at - start));
      task.send();
    }
    return pixels;
  }
  const rows = { address: scope.alloc(bytes * heightOf(window)), bytes: bytes * heightOf(window) };
  const [from, to] = [
    "address" in whole ? view.u8(whole.address, rasterBytes(shape)) : whole,
    view.u8(rows.address, rows.bytes),
  ];
  for (let y = 0; y < heightOf(window); y++)
    to.set(from.subarray(start + y * stride, start + y * stride + bytes), y * bytes);
  return task.upload(rows);
}

/** Records the steps from the pixels of `window` to the quantised coefficients of all the source's channels. */
function transform(
  task: GpuTask,
  pixels: Slice,
  source: ComponentGroup,
  tile: Tile<EncodedBlock>,
  cell: Box,
  window: Box,
  pass: Pass,
): { coefficients: Slice; shares: Share[] } {
  const { channels, depth } = source.shape;
  const area = areaOf(window);
  const [plane, target] = [task.buffer(area * SAMPLE_BYTES), task.buffer(channels * area * SAMPLE_BYTES)];
  const shares: Share[] = [];
  for (let channel = 0; channel < channels; channel++) {
    const { resolutions, coding } = tile.components[source.first + channel];
    const { levels, reversible } = coding;
    const scale = (resolution: number, band: number): number => scaleOf(resolutions[resolution].bands[band], pass);
    const decorrelated = tile.style.decorrelated && source.first + channel < 3;
    const format = { width: widthOf(window), channels, sampleBits: depth > 8 ? 16 : 8, half: 2 ** (depth - 1) };
    const picture = { ...format, channel, decorrelated: +decorrelated, scale: levels === 0 ? scale(0, 0) : 0 };
    task.dispatch(
      separateColor,
      { picture, pixels, plane },
      [Math.ceil(widthOf(window) / COLOR_GROUP_SIZE), heightOf(window)],
      { REVERSIBLE: +reversible, GROUP_SIZE: COLOR_GROUP_SIZE },
    );
    const analysis = { source: plane, box: window, levels, reversible, target, offset: channel * area, scaleOf: scale };
    analyzeOnGpu(task, analysis).forEach((bands, resolution) => {
      const own = shrink(cell, 2 ** (levels - resolution));
      bands.forEach((placed, index) => {
        const band = resolutions[resolution].bands[index];
        shares.push({ band, placed, part: resolution > 0 ? subband(own, band.orientation) : own });
      });
    });
  }
  task.free(plane);
  return { coefficients: target, shares };
}

/** The `Block` of each code-block, and the words that their streams can take at worst. */
function describeBlocks(shares: Share[]): { blocks: Uint32Array; streamWords: number } {
  const grids = shares.map(({ band, part }) => cellsOf(part, band.blockWidth));
  const blocks = new Uint32Array(BLOCK_WORDS * grids.reduce((sum, grid) => sum + areaOf(grid), 0));
  let [at, streamWords] = [0, 0];
  for (const { band, part, placed } of shares) {
    const stride = widthOf(placed.box);
    const origin = placed.offset + indexIn(placed.box, 0, 0);
    for (const { x0, y0, x1, y1 } of cut(part, band.blockWidth)) {
      const quads = ((x1 - x0 + 1) >> 1) * ((y1 - y0 + 1) >> 1);
      // A word holds at least 28 bits. A quad has at most 9 of MEL and 15 of VLC.
      const mel = streamWords + Math.ceil((4 * quads * (band.planes + 1)) / 28) + 1;
      const vlc = mel + Math.ceil((9 * quads) / 28) + 2;
      blocks[at] = origin + y0 * stride + x0;
      blocks[at + 1] = stride;
      blocks[at + 2] = x1 - x0;
      blocks[at + 3] = y1 - y0;
      blocks[at + 4] = streamWords;
      blocks[at + 5] = mel;
      blocks[at + 6] = vlc;
      at += BLOCK_WORDS;
      streamWords = vlc + Math.ceil((15 * quads) / 28) + 2;
    }
  }
  return { blocks, streamWords };
}

/** `wholeTiles` are all the picture's, if `shares` are all of them. */
async function codeOnGpu(
  task: GpuTask,
  coefficients: Slice,
  shares: Share[],
  pass: Pass,
  wholeTiles?: Tile<EncodedBlock>[],
): Promise<void> {
  task.send();
  const described = describeBlocks(shares);
  const count = described.blocks.length / BLOCK_WORDS;
  const blocks = await task.upload(described.blocks);
  const codewords = await task.upload({ address: pass.kernels.quadCodeTable(), bytes: CODE_TABLE_BYTES });
  const [streams, packed] = [task.buffer(4 * described.streamWords), task.buffer(4 * described.streamWords)];
  const results = task.zeroed(4 * SEGMENT_WORDS * (count + 1));
  task.dispatch(encodeBlocks, { blocks, coefficients, codewords, streams, results, packed }, [count]);
  const segments = await task.read(results, (bytes) => new Uint32Array(bytes.slice().buffer));
  const bytes = subSlice(packed, 0, 4 * segments[0]);
  if (wholeTiles && pass.shortcut && bytes.size > 0) {
    // The read is under way as soon as it is called, but lends its bytes only later.
    const reading = task.read(bytes, (lent) => finish(lent));
    placeBlocks(shares, segments, 0);
    const finish = pass.shortcut(wholeTiles);
    pass.file = await reading;
  } else {
    const address = pass.keep(bytes.size);
    if (address !== undefined && bytes.size > 0) await task.readInto(address, bytes);
    placeBlocks(shares, segments, address ?? 0);
  }
  for (const slice of [blocks, codewords, streams, packed, results]) task.free(slice);
}

function placeBlocks(shares: Share[], segments: Uint32Array, address: number): void {
  let at = SEGMENT_WORDS;
  for (const { band, part } of shares) {
    const grid = cellsOf(part, band.blockWidth);
    for (let y = grid.y0; y < grid.y1; y++) {
      for (let x = grid.x0; x < grid.x1; x++, at += SEGMENT_WORDS) {
        if (segments[at] > 0)
          band.blocks[indexIn(band.grid, x, y)] = htBlock(address + 4 * segments[at + 1], segments[at]);
      }
    }
  }
}

async function codeOnCpu(
  task: GpuTask,
  coefficients: Slice,
  shares: Share[],
  pass: Pass,
  runner: BlockRunner,
  scope: Scope,
): Promise<void> {
  const start = scope.alloc(coefficients.size);
  await task.readInto(start, coefficients);
  const rows = shares.flatMap(({ band, part, placed }) =>
    cut(part, part.x1, band.blockHeight).map((box): BandRow => {
      const address = start + (placed.offset + indexIn(placed.box, box.x0, box.y0)) * SAMPLE_BYTES;
      return { band, box, address, stride: widthOf(placed.box) * SAMPLE_BYTES, quantized: true };
    }),
  );
  await runner.run(rows.map((row) => encodeBlockRows([row], pass)));
}

/** Codes one source's components in every tile. Its pixels must be in memory, and each tile must have cells. */
export async function encodeOnGpu(
  task: GpuTask,
  source: ComponentGroup,
  tiles: Tile<EncodedBlock>[],
  pass: Pass,
  runner: BlockRunner,
): Promise<void> {
  const { width, height, channels } = source.shape;
  let done = 0;
  for (const tile of tiles) {
    const own = tile.components[source.first];
    for (const cell of areaOf(own.box) > 0 ? (cellsOfTile(own.box, own.coding.levels, channels) as Box[]) : []) {
      const scope = pass.job.arena.scope();
      const window = intersect(grow(cell, analysisMargin(own.coding.levels)), own.box);
      const pixels = await uploadWindow(task, source, window, scope);
      const { coefficients, shares } = transform(task, pixels, source, tile, cell, window, pass);
      if (pass.highThroughput)
        await codeOnGpu(
          task,
          coefficients,
          shares,
          pass,
          areaOf(cell) === width * height && tiles.length === 1 ? tiles : undefined,
        );
      else await codeOnCpu(task, coefficients, shares, pass, runner, scope);
      task.free(pixels);
      task.free(coefficients);
      scope.release();
      done += areaOf(cell);
      await pass.report(runner, done / (width * height));
    }
  }
}
