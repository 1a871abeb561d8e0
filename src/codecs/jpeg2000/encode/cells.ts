// Encoding on many threads. A helper takes the pixels of a cell with a margin, runs the finest levels of the wavelet on them, and
// codes the cell's blocks. The margin makes those coefficients exactly the whole picture's. What is left of the lowpass, a
// 64th of the samples, comes back to go through the other levels here.
import { giveWay } from "../../../backends/threads/turns.ts";
import { footprint, view } from "../../../backends/wasm/heap.ts";
import { concat } from "../../../core/bytes.ts";
import { Crew } from "../../../core/crew.ts";
import type { Job } from "../../../core/job.ts";
import { pixelBytes, RowCursor, rasterBytes, rowBytes } from "../../../core/rows.ts";
import type { Scope } from "../../../memory/arena.ts";
import type { Shape } from "../../../types.ts";
import { areaOf, type Box, cut, DETAILS, grow, heightOf, intersect, REACH, shrink, subband, widthOf } from "../box.ts";
import { Level, levelBytes } from "../level.ts";
import { layOutTile, type Tile } from "../stream/layout.ts";
import type { Canvas, TileStyle } from "../stream/parameters.ts";
import { BlockRunner, SAMPLE_BYTES } from "../work.ts";
import { sinkOf } from "./analysis.ts";
import { type BandRow, callBytes, collect, type EncodedBlock, encodeBlockRows, Pass } from "./band-encoder.ts";
import { LARGEST_BLOCK_SIDE } from "./setup.ts";
import type { ComponentGroup } from "./source.ts";

/** A cell has whole code-blocks at each of these. */
const CELL_LEVELS = 3;
const CELL_SIDE = LARGEST_BLOCK_SIDE << CELL_LEVELS;
const MARGIN = REACH << CELL_LEVELS;
/** Smaller tiles would make too many messages, and share their code-blocks instead. */
const LEAST_TILE_SIDE = 256;
/** The time of a sample on one core. */
const MS_PER_SAMPLE = { highThroughput: 8e-6, arithmetic: 40e-6 };

interface CellSetup {
  canvas: Canvas;
  style: TileStyle;
  highThroughput: boolean;
  leastGain: number;
  group: Pick<ComponentGroup, "first" | "shape">;
}

interface CodedCell {
  /** The records of `rowsOfCell`, channel by channel and level by level, and the length of each. */
  records: Uint8Array;
  lengths: number[];
  /** For each channel. */
  lowpass: Int32Array[];
}

const levelsOf = ({ components }: TileStyle): number => Math.min(CELL_LEVELS, components[0].coding.levels);

/** The rows of blocks that a cell has in the subbands of one level, 0 being the finest. */
function rowsOfCell(
  tile: Tile<EncodedBlock>,
  component: number,
  cell: Box,
  level: number,
): Pick<BandRow, "band" | "box">[] {
  const { resolutions } = tile.components[component];
  return resolutions[resolutions.length - 1 - level].bands.flatMap((band) =>
    cut(subband(shrink(cell, 2 ** level), band.orientation), 2 ** 32, band.blockHeight).map((box) => ({ band, box })),
  );
}

export class CellEncoder {
  private readonly runner: BlockRunner;

  constructor(
    private readonly job: Job,
    private readonly setup: CellSetup,
  ) {
    this.runner = new BlockRunner(job, "encode");
  }

  /** `pixels` are those of `window`, which is the cell and its margin within the tile. */
  async encode(tileBox: Box, cell: Box, window: Box, pixels: Uint8Array): Promise<CodedCell> {
    const { job, runner } = this;
    const { canvas, style, highThroughput, leastGain, group } = this.setup;
    const { channels, depth } = group.shape;
    const kernels = await job.kernels("jpeg2000");
    const tile = layOutTile<EncodedBlock>(canvas, tileBox, style);
    const pass = new Pass(job, kernels, highThroughput, 0, leastGain);
    const { reversible } = style.components[0].coding;
    const [scope, levelScope] = [job.arena.scope(), job.arena.scope()];
    const [width, height] = [widthOf(window), heightOf(window)];
    const gap = width * height * SAMPLE_BYTES;
    const [source, planes] = [scope.put(pixels), scope.alloc(channels * gap)];
    const format = { width, channels, depth, decorrelated: style.decorrelated && group.first === 0, reversible };
    for (let y = 0; y < height; y++)
      kernels.splitPixels(source + y * width * pixelBytes(format), planes + y * width * SAMPLE_BYTES, gap, format);

    const records: Uint8Array[] = [];
    const lowpass: Int32Array[] = [];
    for (let channel = 0; channel < channels; channel++) {
      let plane = { box: window, address: planes + channel * gap, stride: width * SAMPLE_BYTES };
      const addressIn = (of: typeof plane, { x0, y0 }: Box): number =>
        of.address + (y0 - of.box.y0) * of.stride + (x0 - of.box.x0) * SAMPLE_BYTES;
      for (let number = 0; number < levelsOf(style) && areaOf(plane.box) > 0; number++) {
        const { box } = plane;
        const [top, end] = [Math.floor(box.y0 / 2), Math.ceil(box.y1 / 2)];
        const level = new Level(box, reversible, Math.ceil(widthOf(box) / 2), end - top, levelScope);
        level.place(top, end);
        kernels.analyze(level.state, plane.address, plane.stride, heightOf(box));
        const bands = [0, ...DETAILS].map((orientation) => ({
          box: { ...subband(box, orientation), y0: top },
          address: level.bands[orientation],
          stride: level.stride,
        }));
        for (const row of rowsOfCell(tile, group.first + channel, cell, number)) {
          const placed = { ...row, address: addressIn(bands[row.band.orientation], row.box), stride: level.stride };
          await runner.run([
            encodeBlockRows([placed], pass, (_row, _pass, _bytes, read) => records.push(read().slice())),
          ]);
        }
        const low = subband(box, 0);
        plane = { box: low, address: addressIn(bands[0], low), stride: level.stride };
      }
      const part = shrink(cell, 2 ** levelsOf(style));
      const samples = new Int32Array(areaOf(part));
      for (let y = 0; y < heightOf(part) && samples.length > 0; y++)
        samples.set(view.i32(addressIn(plane, part) + y * plane.stride, widthOf(part)), y * widthOf(part));
      lowpass.push(samples);
      levelScope.release();
    }
    scope.release();
    return { records: concat(records), lengths: records.map(({ length }) => length), lowpass };
  }
}

/** Returns what copies a window's pixels out. Rows that come from a decoder are gathered only as far as is needed. */
function windowsOf(group: ComponentGroup, scope: Scope): (window: Box) => Promise<Uint8Array> {
  const { shape } = group;
  const stride = rowBytes(shape);
  const whole = group.whole ?? { address: scope.alloc(rasterBytes(shape)), bytes: rasterBytes(shape) };
  const cursor = group.whole ? undefined : new RowCursor(group.rows(scope));
  let [gathered, gathering] = [0, Promise.resolve()];
  return async (window) => {
    const [from, count] = [gathered, window.y1 - gathered];
    if (cursor && count > 0 && "address" in whole) {
      gathering = gathering.then(() => cursor.copyTo(whole.address + from * stride, stride, count));
      gathered = window.y1;
    }
    await gathering;
    // Every helper's first windows are asked for at once.
    const turn = giveWay();
    if (turn) await turn;
    const all = "address" in whole ? view.u8(whole.address, whole.bytes) : whole;
    const length = widthOf(window) * pixelBytes(shape);
    const pixels = new Uint8Array(length * heightOf(window));
    for (let y = window.y0, at = y * stride + window.x0 * pixelBytes(shape); y < window.y1; y++, at += stride)
      pixels.set(all.subarray(at, at + length), (y - window.y0) * length);
    return pixels;
  };
}

/** A window's pixels in a message and on the heap, its samples, one channel's subbands, and the records on their way. */
function helperBytes(shape: Shape, planes: number, blockSide: number): number {
  const side = CELL_SIDE + 2 * MARGIN;
  const pixels = side * side * pixelBytes(shape);
  const subbands = CELL_LEVELS * levelBytes(side, side / 2, side / 2 + 1);
  return (
    BlockRunner.bytes +
    7 * pixels +
    shape.channels * side * side * SAMPLE_BYTES +
    subbands +
    callBytes(CELL_SIDE / 2, blockSide, planes, blockSide)
  );
}

/** Codes one group's components in every tile. False, with nothing done, where the job should do so by itself. */
export async function encodeInCells(
  canvas: Canvas,
  group: ComponentGroup,
  tiles: Tile<EncodedBlock>[],
  pass: Pass,
  runner: BlockRunner,
): Promise<boolean> {
  const { job, highThroughput, leastGain } = pass;
  const { first, shape } = group;
  const { style, components } = tiles[0];
  const factor = 2 ** levelsOf(style);
  if (factor === 1 || Math.min(widthOf(components[first].box), heightOf(components[first].box)) < LEAST_TILE_SIDE)
    return false;
  const cells = tiles.flatMap((tile) => cut(tile.components[first].box, CELL_SIDE).map((cell) => ({ tile, cell })));
  const low = shrink({ x0: 0, y0: 0, x1: shape.width, y1: shape.height }, factor);
  const planes = Math.max(...components[first].resolutions.flatMap(({ bands }) => bands.map((band) => band.planes)));
  const { blockWidth } = style.components[0].coding;
  const samples = shape.width * shape.height * shape.channels;
  const wish = {
    count: Math.floor(cells.length / 2),
    workMs: job.timeOf({ cpuMs: samples * MS_PER_SAMPLE[highThroughput ? "highThroughput" : "arithmetic"] }),
    bytesEach: helperBytes(shape, planes, blockWidth),
    // The pixels, the lowpass, and the slack after each row of blocks.
    bytes:
      (group.whole ? 0 : rasterBytes(shape)) +
      shape.channels *
        (footprint(areaOf(low) * SAMPLE_BYTES) + cells.length * 21 * (LARGEST_BLOCK_SIDE / blockWidth) * footprint(1)),
  };
  const crew = await Crew.hire<CellEncoder>(
    job,
    "jpeg2000.encode",
    wish,
    (): CellSetup => ({ canvas, style, highThroughput, leastGain, group: { first, shape } }),
  );
  if (!crew) return false;

  const scope = job.arena.scope();
  const stride = widthOf(low) * SAMPLE_BYTES;
  const rasters = Array.from({ length: shape.channels }, () => scope.alloc(heightOf(low) * stride));
  const addressOf = (channel: number, { x0, y0 }: Box): number => rasters[channel] + y0 * stride + x0 * SAMPLE_BYTES;
  const pixelsOf = windowsOf(group, scope);
  let done = 0;
  await crew.deal(cells.length, async (member, index) => {
    const { tile, cell } = cells[index];
    const window = intersect(grow(cell, MARGIN), tile.components[first].box);
    const { records, lengths, lowpass } = await member.ask("encode", tile.box, cell, window, await pixelsOf(window));
    job.requireLive();
    const part = shrink(cell, factor);
    let [at, count] = [0, 0];
    lowpass.forEach((values, channel) => {
      for (let level = 0; level < levelsOf(style); level++) {
        for (const row of rowsOfCell(tile, first + channel, cell, level)) {
          const own = records.subarray(at, at + lengths[count++]);
          collect(row, pass, own.length, () => own);
          at += own.length;
        }
      }
      for (let y = 0; y < heightOf(part); y++)
        view
          .i32(addressOf(channel, part) + y * stride, widthOf(part))
          .set(values.subarray(y * widthOf(part), (y + 1) * widthOf(part)));
    });
    await pass.report(runner, ++done / cells.length);
  });
  crew.close();

  const tileScope = job.arena.scope();
  for (const tile of tiles) {
    const pipelines = rasters.flatMap((_, channel) => {
      const coarser = tile.components[first + channel].resolutions.slice(0, -levelsOf(style));
      const { box } = coarser[coarser.length - 1];
      return sinkOf(coarser, pass, tileScope)?.write(addressOf(channel, box), stride, heightOf(box)) ?? [];
    });
    await runner.run(pipelines);
    tileScope.release();
  }
  scope.release();
  return true;
}
