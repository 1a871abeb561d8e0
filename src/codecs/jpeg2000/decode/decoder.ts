// Decodes a part of the picture in strips, one row of tiles at a time, into exact samples of each component.

import { footprint, footprints, move, view } from "../../../backends/wasm/heap.ts";
import { clamp } from "../../../core/bytes.ts";
import type { Scope } from "../../../memory/arena.ts";
import { areaOf, type Box, heightOf, shrink, widthOf } from "../box.ts";
import { LABEL } from "../limits.ts";
import { largestTileComponent } from "../stream/layout.ts";
import { type Canvas, type TileStyle, tileBox, tileCounts } from "../stream/parameters.ts";
import { BlockRunner, PIPELINES_AT_ONCE, type Pipeline, SAMPLE_BYTES } from "../work.ts";
import type { Decoding } from "./band-decoder.ts";
import { readPackets } from "./packets.ts";
import type { MainHeader } from "./segments.ts";
import type { Tiles } from "./supply.ts";
import { type RowSource, synthesisBytes, synthesisOf } from "./synthesis.ts";
import { type ComponentPlan, indexBytes, type Selection, TilePlan, tilesOf, withCompanions } from "./tile-plan.ts";

/** What the headers say of a codestream, as far as a decoding needs it. */
export type Codestream = Pick<MainHeader, "canvas" | "style"> & Omit<Tiles, "bytes">;

/** Rows `y0` to `y1` of a component's part of the selection, as i32. The row before them lies before `address`. */
export interface ComponentStrip {
  /** All of that part. */
  box: Box;
  y0: number;
  y1: number;
  address: number;
  stride: number;
}

/** One component of an open tile. */
interface Feed extends Pick<ComponentPlan, "component" | "reversible" | "box" | "spacing"> {
  source: RowSource;
  /** The source's next row, and room for one of them unless they fit the strip as they are. */
  row: number;
  spare: number | undefined;
}

/** A strip stays in cache from the wavelet to the pixels. A narrow one is taller, so that a small picture takes few steps. */
const STRIP = { leastRows: 8, mostRows: 64, pixels: 2 ** 15 };

export const stripRowsFor = (box: Box): number =>
  clamp(Math.floor(STRIP.pixels / widthOf(box)), STRIP.leastRows, STRIP.mostRows);

const stripBytes = (width: number, box: Box): number => (stripRowsFor(box) + 1) * width * SAMPLE_BYTES;

/** An upper bound on what a `Decoder` allocates and holds, if every tile has one of `styles`. */
export function decoderBytes(
  canvas: Canvas,
  styles: TileStyle[],
  selection: Selection,
  fileBytes: number,
  onGpu: boolean,
): { heap: number; held: number } {
  const components = withCompanions(canvas, selection.components);
  const tiles = widthOf(tilesOf(canvas, selection));
  const widths = canvas.components.map(({ dx }) => Math.ceil(widthOf(selection.box) / dx));
  let [perTile, perStep, perIndex] = [0, 0, 0];
  for (const style of styles) {
    perIndex = Math.max(perIndex, indexBytes(canvas, style, fileBytes, selection.reduction));
    let bytes = 0;
    for (const index of components) {
      const { coding } = style.components[index];
      const dropped = Math.min(selection.reduction, coding.levels);
      const full = largestTileComponent(canvas, canvas.components[index]);
      const size = { width: Math.ceil(full.width / 2 ** dropped), height: Math.ceil(full.height / 2 ** dropped) };
      const wanted = Math.min(size.width, widths[index] * 2 ** (selection.reduction - dropped));
      const { buffers, packing } = synthesisBytes(coding, coding.levels - dropped, size, wanted, fileBytes);
      const plane = onGpu ? footprint(size.width * size.height * SAMPLE_BYTES) : 0;
      bytes += buffers + footprint((wanted + 8) * SAMPLE_BYTES) + plane;
      perStep = Math.max(
        perStep,
        packing * Math.min(PIPELINES_AT_ONCE, onGpu ? PIPELINES_AT_ONCE : tiles * components.length) + plane,
      );
    }
    perTile = Math.max(perTile, bytes);
  }
  const strips = footprints(components.map((index) => stripBytes(widths[index], selection.box)));
  return { heap: BlockRunner.bytes + strips + tiles * perTile + perStep, held: tiles * perIndex };
}

/** Reads the packets that `plan` needs. */
export function readTile(stream: Codestream, index: number, plan: TilePlan, decoding: Decoding): void {
  const { job, partial, bytes } = decoding;
  const { tiles, hasEndMarker, damage: broken } = stream;
  const { tile } = plan;
  const data = tiles.get(index);
  // A tile so narrow that no component has a sample in it need not be in the file.
  if (!data && tile.components.every(({ box }) => areaOf(box) === 0)) return;
  const { damage, complete, hasExtraPasses } = data
    ? readPackets(tile, bytes, data, (precinct) => plan.needs(precinct))
    : { damage: `tile ${index} is missing`, complete: false, hasExtraPasses: false };
  if (hasExtraPasses)
    job.warn("input-malformed", `This ${LABEL} has code-blocks with more passes than bit-planes, which were ignored.`, {
      label: LABEL,
    });
  if (complete || broken) return;
  if (!hasEndMarker) job.missingPixels(LABEL, partial);
  else if (damage) job.missingPixels(LABEL, partial, damage);
  else
    job.warn(
      "input-truncated",
      `This ${LABEL} leaves out its last packets, so it has less detail than its header says.`,
      { label: LABEL },
    );
}

export class Decoder {
  /** By component, for those that are decoded. */
  readonly strips: ComponentStrip[] = [];
  /** The row of the selection that the next strip starts at. */
  y: number;
  private readonly components: number[];
  private readonly runner: BlockRunner;
  private readonly tileScope: Scope;
  private readonly tiles: Box;
  private tileRow: number;
  private tileRowEnd: number;
  private open: { feeds: Feed[]; decorrelated: boolean }[] = [];

  constructor(
    private readonly stream: Codestream,
    private readonly selection: Selection,
    private readonly decoding: Decoding,
  ) {
    const scope = decoding.job.arena.scope();
    this.components = withCompanions(stream.canvas, selection.components);
    for (const index of this.components) {
      const { dx, dy } = stream.canvas.components[index];
      const box = shrink(selection.box, dx, dy);
      const stride = widthOf(box) * SAMPLE_BYTES;
      this.strips[index] = {
        box,
        y0: box.y0,
        y1: box.y0,
        address: scope.alloc(stripBytes(widthOf(box), selection.box)) + stride,
        stride,
      };
    }
    this.runner = new BlockRunner(decoding.job, "decode");
    this.tileScope = decoding.job.arena.scope();
    this.tiles = tilesOf(stream.canvas, selection);
    this.tileRow = this.tiles.y0;
    this.y = this.tileRowEnd = selection.box.y0;
  }

  /**
   * Fills `strips` for up to `stripRowsFor` more rows of the selection. A caller that `canJoin` the first three components by
   * itself may get them as the wavelet left them, and is then told whether they are reversible.
   */
  async next(canJoin = false): Promise<{ reversible: boolean } | undefined> {
    const { box } = this.selection;
    while (this.y >= this.tileRowEnd) await this.openTileRow();
    this.y = Math.min(this.y + stripRowsFor(box), this.tileRowEnd, box.y1);
    for (const index of this.components) {
      const strip = this.strips[index];
      const { address, stride, y0, y1 } = strip;
      if (y1 > y0) move(address - stride, address + (y1 - y0 - 1) * stride, stride);
      [strip.y0, strip.y1] = [y1, Math.ceil(this.y / this.stream.canvas.components[index].dy)];
    }
    await this.runner.run(this.open.flatMap(({ feeds }) => feeds.map((feed) => this.fill(feed))));
    const reversible = this.open[0]?.feeds[0]?.reversible;
    const isLeft =
      canJoin && this.open.every(({ feeds, decorrelated }) => decorrelated && feeds[0]?.reversible === reversible);
    if (!isLeft) for (const { feeds, decorrelated } of this.open) this.restore(feeds, decorrelated);
    if (this.y === box.y1) this.tileScope.release();
    this.runner.fraction = (this.y - box.y0) / heightOf(box);
    await this.decoding.job.checkpoint("decode", this.runner.fraction);
    return isLeft ? { reversible } : undefined;
  }

  private addressOf({ component, box }: Feed): number {
    const strip = this.strips[component];
    return strip.address + (box.x0 - strip.box.x0) * SAMPLE_BYTES;
  }

  private *fill(feed: Feed): Pipeline {
    const { y0, y1, stride } = this.strips[feed.component];
    const { source, spare, spacing, box } = feed;
    const target = this.addressOf(feed);
    for (let y = y0; y < y1; y++) {
      if (spare === undefined) {
        if (feed.row < y) yield* source.read(target, 0, y - feed.row);
        feed.row = y1;
        return yield* source.read(target, stride, y1 - y0);
      }
      yield* source.read(spare, 0, y * spacing + 1 - feed.row);
      feed.row = y * spacing + 1;
      const from = view.i32(spare, widthOf(source.box)).subarray(box.x0 * spacing - source.box.x0);
      const to = view.i32(target + (y - y0) * stride, widthOf(box));
      if (spacing === 1) to.set(from.subarray(0, to.length));
      else for (let x = 0; x < to.length; x++) to[x] = from[x * spacing];
    }
  }

  /** Undoes the colour transform and the level shift in one tile's part of the strips. */
  private restore(feeds: Feed[], decorrelated: boolean): void {
    const { kernels } = this.decoding;
    feeds.forEach((feed, index) => {
      const { y0, y1, stride } = this.strips[feed.component];
      const { depth, signed } = this.stream.canvas.components[feed.component];
      const [address, width, half] = [this.addressOf(feed), widthOf(feed.box), 2 ** (depth - 1)];
      const rows = { width, height: y1 - y0, stride, reversible: feed.reversible };
      if (decorrelated && feed.component === 0) {
        const [cb, cr] = [this.addressOf(feeds[index + 1]), this.addressOf(feeds[index + 2])];
        kernels.correlateRows(address, cb, cr, rows);
      }
      kernels.restoreRows(address, rows, half, signed && !this.selection.movesSigned ? 0 : half);
    });
  }

  private async openTileRow(): Promise<void> {
    const { canvas } = this.stream;
    const first = this.tileRow++ * tileCounts(canvas).across;
    this.tileScope.release();
    this.open = [];
    this.tileRowEnd = shrink(tileBox(canvas, first), 2 ** this.selection.reduction).y1;
    for (let column = this.tiles.x0; column < this.tiles.x1; column++) {
      await this.openTile(first + column);
      await this.decoding.job.checkpoint("decode", this.runner.fraction);
    }
  }

  private async openTile(index: number): Promise<void> {
    const { tileScope, selection } = this;
    const arrived = await this.stream.arrive?.(index, tileScope);
    const stream = arrived ? { ...this.stream, ...arrived } : this.stream;
    const decoding = arrived ? { ...this.decoding, bytes: arrived.bytes } : this.decoding;
    const style = stream.tiles.get(index)?.style ?? stream.style;
    tileScope.hold(indexBytes(stream.canvas, style, decoding.bytes.length, selection.reduction));
    const plan = new TilePlan(stream.canvas, index, style, selection);
    readTile(stream, index, plan, decoding);

    const feeds: Feed[] = [];
    for (const { component, reversible, box, spacing, wanted, kept, windows } of plan.components) {
      const source = decoding.onGpu
        ? await (await import("../gpu/decoder.ts")).synthesisOnGpu(kept, wanted, decoding, this.runner, tileScope)
        : (synthesisOf(kept, windows, decoding, tileScope) as RowSource);
      const fits = spacing === 1 && widthOf(source.box) === widthOf(box);
      feeds.push({
        component,
        reversible,
        box,
        spacing,
        source,
        row: source.box.y0,
        spare: fits ? undefined : tileScope.alloc(widthOf(source.box) * SAMPLE_BYTES),
      });
    }
    this.open.push({ feeds, decorrelated: style.decorrelated });
  }
}
