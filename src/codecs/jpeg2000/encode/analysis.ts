// The encoder in WebAssembly: rows go through the colour transform and the wavelet, and each row of code-blocks is coded
// as soon as it is whole.

import { footprint, move } from "../../../backends/wasm/heap.ts";
import { RowCursor, stripBytes } from "../../../core/rows.ts";
import type { Scope } from "../../../memory/arena.ts";
import type { Shape } from "../../../types.ts";
import { areaOf, heightOf, rowsOf, subband, widthOf } from "../box.ts";
import { Level, levelBytes } from "../level.ts";
import type { Band, Resolution, Tile } from "../stream/layout.ts";
import type { Coding } from "../stream/parameters.ts";
import { type BlockRunner, type Pipeline, SAMPLE_BYTES } from "../work.ts";
import { type BandRow, type EncodedBlock, encodeBlockRows, type Pass } from "./band-encoder.ts";
import type { ComponentGroup } from "./source.ts";

/** Few enough to stay in cache from the pixels to the wavelet. */
const STRIP_ROWS = 8;

/** Takes the 32-bit rows of one resolution, from top to bottom. */
interface RowSink {
  write(source: number, stride: number, count: number): Pipeline;
}

const blockRowEnd = (y: number, { blockHeight }: Band<unknown>): number =>
  (Math.floor(y / blockHeight) + 1) * blockHeight;

/** The lowest resolution, which is a subband itself. */
class LowpassSink implements RowSink {
  private readonly row: BandRow;

  constructor(
    band: Band<EncodedBlock>,
    private readonly pass: Pass,
    scope: Scope,
  ) {
    const stride = widthOf(band.box) * SAMPLE_BYTES;
    const address = scope.alloc(stride * Math.min(band.blockHeight, heightOf(band.box)));
    this.row = { band, box: { ...band.box, y1: band.box.y0 }, address, stride };
  }

  *write(source: number, stride: number, count: number): Pipeline {
    const { band, box, address, stride: bytes } = this.row;
    for (let index = 0; index < count; index++) {
      move(address + (box.y1++ - box.y0) * bytes, source + index * stride, bytes);
      if (box.y1 < Math.min(blockRowEnd(box.y0, band), band.box.y1)) continue;
      yield* encodeBlockRows([this.row], this.pass);
      box.y0 = box.y1;
    }
  }
}

class LevelSink implements RowSink {
  private readonly level: Level;
  private readonly lastEnd: number;
  /** The subband rows that the buffers stand for. */
  private top = 0;
  private end: number;

  constructor(
    private readonly resolution: Resolution<EncodedBlock>,
    private readonly lowpass: RowSink | undefined,
    private readonly pass: Pass,
    scope: Scope,
  ) {
    const { box, bands } = resolution;
    this.end = Math.floor(box.y0 / 2);
    this.lastEnd = Math.ceil(box.y1 / 2);
    this.level = new Level(
      box,
      bands[0].step === 0,
      Math.ceil(widthOf(box) / 2),
      Math.min(bands[0].blockHeight, this.lastEnd - this.end),
      scope,
    );
    this.advance();
  }

  *write(source: number, stride: number, count: number): Pipeline {
    for (let done = 0; this.top < this.lastEnd; this.advance()) {
      done += this.pass.kernels.analyze(this.level.state, source + done * stride, stride, count - done);
      if (this.level.pair < this.end) return;
      yield* this.flush();
    }
  }

  private advance(): void {
    [this.top, this.end] = [this.end, Math.min(blockRowEnd(this.end, this.resolution.bands[0]), this.lastEnd)];
    this.level.place(this.top, this.end);
  }

  private *flush(): Pipeline {
    const { level, top, end, resolution } = this;
    const { stride } = level;
    const rowOf = (orientation: number): Omit<BandRow, "band"> => {
      const box = rowsOf(subband(resolution.box, orientation), top, end);
      return { box, address: level.bands[orientation] + (box.y0 - top) * stride, stride };
    };
    yield* encodeBlockRows(
      resolution.bands.map((band) => ({ band, ...rowOf(band.orientation) })),
      this.pass,
    );
    const low = rowOf(0);
    if (this.lowpass) yield* this.lowpass.write(low.address, stride, heightOf(low.box));
  }
}

export function sinkOf(resolutions: Resolution<EncodedBlock>[], pass: Pass, scope: Scope): RowSink | undefined {
  return resolutions.reduce<RowSink | undefined>((lowpass, resolution, index) => {
    if (areaOf(resolution.box) === 0) return undefined;
    return index === 0
      ? new LowpassSink(resolution.bands[0], pass, scope)
      : new LevelSink(resolution, lowpass, pass, scope);
  }, undefined);
}

/** An upper bound on the buffers of `encodeOnCpu`, for `across` tiles of the size of `tile`. */
export function analysisBytes(
  shape: Shape,
  tile: { width: number; height: number },
  across: number,
  { levels, blockHeight }: Coding,
): number {
  let { width, height } = tile;
  let bytes = 0;
  for (let level = 0; level < levels; level++) {
    bytes += levelBytes(width, Math.ceil(width / 2), Math.min(blockHeight, Math.ceil(height / 2) + 1));
    [width, height] = [Math.ceil(width / 2), Math.ceil(height / 2)];
  }
  bytes += footprint(width * Math.min(blockHeight, height) * SAMPLE_BYTES);
  const strips = footprint(shape.channels * STRIP_ROWS * shape.width * SAMPLE_BYTES) + footprint(stripBytes(shape));
  return strips + across * shape.channels * bytes;
}

/** Codes one source's components in every tile. `tiles` come in rows of `across`, and may be a part of the picture that `source` is cut to. */
export async function encodeOnCpu(
  source: ComponentGroup,
  tiles: Tile<EncodedBlock>[],
  across: number,
  pass: Pass,
  runner: BlockRunner,
): Promise<void> {
  const { kernels, job } = pass;
  const { width, height, channels, depth } = source.shape;
  const [scope, tileScope] = [job.arena.scope(), job.arena.scope()];
  const cursor = new RowCursor(source.rows(scope));
  const stride = width * SAMPLE_BYTES;
  const gap = STRIP_ROWS * stride;
  const strips = scope.alloc(channels * gap);
  const reversible = tiles[0].components[0].coding.reversible;
  const decorrelated = tiles[0].style.decorrelated && source.first === 0;

  const corner = tiles[0].components[source.first].box;

  const readStrip = async (count: number): Promise<void> => {
    for (let row = 0; row < count;) {
      const pixels = await cursor.take(count - row);
      for (let index = 0; index < pixels.rows; index++, row++) {
        const from = pixels.address + index * pixels.stride;
        kernels.splitPixels(from, strips + row * stride, gap, { width, channels, depth, decorrelated, reversible });
      }
    }
  };

  for (let first = 0; first < tiles.length; first += across) {
    const feeds = tiles.slice(first, first + across).flatMap((tile) =>
      tile.components.slice(source.first, source.first + channels).map(({ box, resolutions }, channel) => ({
        sink: sinkOf(resolutions, pass, tileScope),
        address: strips + channel * gap + (box.x0 - corner.x0) * SAMPLE_BYTES,
      })),
    );
    const { y0, y1 } = tiles[first].components[source.first].box;
    for (let y = y0; y < y1; y += STRIP_ROWS) {
      const count = Math.min(STRIP_ROWS, y1 - y);
      await readStrip(count);
      await runner.run(feeds.flatMap(({ sink, address }) => (sink ? [sink.write(address, stride, count)] : [])));
      await pass.report(runner, (y + count - corner.y0) / height);
    }
    tileScope.release();
  }
  scope.release();
}
