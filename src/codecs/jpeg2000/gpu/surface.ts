// An HTJ2K picture as a surface. The CPU reads only the packets' headers; the code-blocks, the wavelet and the colour
// transform are shaders. Each rectangle is decoded as a region of its own.
import { joinColor } from "#shaders/jpeg2000/color.join";
import type { GpuTask, Slice } from "../../../backends/webgpu/task.ts";
import { groupsFor, partOf, type Surface, type Tile, tileBindings } from "../../../core/surface.ts";
import type { Rect } from "../../../types.ts";
import { areaOf, type Box, heightOf, indexIn, intersect, REACH, shrink, widthOf } from "../box.ts";
import { type Decoding, reportDamage } from "../decode/band-decoder.ts";
import { type Codestream, readTile } from "../decode/decoder.ts";
import type { CodedBlock } from "../decode/packets.ts";
import type { PixelSelection } from "../decode/pixels.ts";
import { indexBytes, TilePlan, tileNumbers } from "../decode/tile-plan.ts";
import type { Resolution } from "../stream/layout.ts";
import { BlockBatch, type Subbands } from "./blocks.ts";
import { cellsFor, MAX_SAMPLES, synthesizeOnGpu } from "./wavelet.ts";

const CELL_UNIT = 128;
/** Of a binding. The rest is for code-blocks that stick out of the cells' windows. */
const CELL_SHARE = 0.75;

interface OpenTile {
  /** Its part of the selection. */
  box: Box;
  /** Each component's resolutions, without those left out. */
  components: Resolution<CodedBlock>[][];
  isReversible: boolean;
  isDecorrelated: boolean;
}

/** A part of one tile. */
interface Cell {
  tile: OpenTile;
  box: Box;
}

const rectOf = (box: Box): Rect => ({ x: box.x0, y: box.y0, width: widthOf(box), height: heightOf(box) });

function halvesOf({ tile, box }: Cell): Cell[] {
  const [x, y] = [Math.floor((box.x0 + box.x1) / 2), Math.floor((box.y0 + box.y1) / 2)];
  const halves = widthOf(box) > heightOf(box) ? [{ x1: x }, { x0: x }] : [{ y1: y }, { y0: y }];
  return halves.map((half) => ({ tile, box: { ...box, ...half } }));
}

class Painter {
  private readonly tiles = new Map<number, OpenTile>();
  private readonly damagedBlocks: Slice;
  private painted = 0;

  constructor(
    private readonly task: GpuTask,
    private readonly stream: Codestream,
    private readonly pixels: PixelSelection,
    private readonly decoding: Decoding,
  ) {
    this.damagedBlocks = task.zeroed(4);
  }

  async paint({ x, y, width, height }: Rect, target: Tile): Promise<void> {
    const { selection, shape } = this.pixels;
    const [x0, y0] = [selection.box.x0 + x, selection.box.y0 + y];
    const wanted = { x0, y0, x1: x0 + width, y1: y0 + height };
    const cellPixels = Math.floor((CELL_SHARE * MAX_SAMPLES) / shape.channels);
    let [cells, batched]: [Cell[], number] = [[], 0];
    for (const number of tileNumbers(this.stream.canvas, { ...selection, box: wanted })) {
      const tile = this.tiles.get(number) ?? this.open(number);
      const part = intersect(tile.box, wanted);
      for (const box of areaOf(part) > 0 ? (cellsFor(part, CELL_UNIT, REACH, cellPixels) as Box[]) : []) {
        if (batched + areaOf(box) > cellPixels) {
          await this.paintCells(cells, wanted, target);
          [cells, batched] = [[], 0];
        }
        cells.push({ tile, box });
        batched += areaOf(box);
      }
      await this.decoding.job.checkpoint("decode", Math.min(1, this.painted / areaOf(selection.box)));
    }
    await this.paintCells(cells, wanted, target);
    if (await this.task.read(this.damagedBlocks, (count) => count.some(Boolean))) reportDamage(this.decoding);
  }

  private open(number: number): OpenTile {
    const { stream, decoding } = this;
    const { selection } = this.pixels;
    const style = stream.tiles.get(number)?.style ?? stream.style;
    decoding.job.arena.hold(indexBytes(stream.canvas, style, decoding.bytes.length, selection.reduction));
    const plan = new TilePlan(stream.canvas, number, style, selection);
    const box = intersect(shrink(plan.tile.box, 2 ** selection.reduction), selection.box);
    const components = plan.tile.components.map(({ resolutions, coding }) =>
      resolutions.slice(0, coding.levels + 1 - selection.reduction),
    );
    readTile(stream, number, plan, decoding);
    const tile = {
      box,
      components,
      isReversible: style.components[0].coding.reversible,
      isDecorrelated: style.decorrelated,
    };
    this.tiles.set(number, tile);
    return tile;
  }

  /** `target` is the tile of `wanted`. */
  private async paintCells(cells: Cell[], wanted: Box, target: Tile): Promise<void> {
    const { task } = this;
    const batch = new BlockBatch(this.decoding);
    const subbands = cells.map(({ tile, box }) => tile.components.map((resolutions) => batch.add(resolutions, box)));
    if (!batch.fits) {
      const middle = cells.length >> 1;
      const halves =
        middle > 0 ? [cells.slice(0, middle), cells.slice(middle)] : halvesOf(cells[0]).map((half) => [half]);
      for (const half of halves) await this.paintCells(half, wanted, target);
      return;
    }
    const samples = await batch.decode(task, this.damagedBlocks);
    cells.forEach((cell, index) => {
      this.join(cell, samples, subbands[index], partOf(target, rectOf(wanted), rectOf(cell.box)));
      this.painted += areaOf(cell.box);
    });
    task.free(samples);
    task.send();
  }

  private join({ tile, box }: Cell, samples: Slice, subbands: Subbands[], output: Tile): void {
    const { task } = this;
    const { shape } = this.pixels;
    const planes = subbands.map(({ resolutions, windows }) =>
      synthesizeOnGpu(task, samples, resolutions, windows, tile.isReversible),
    );
    const four = [0, 1, 2, 3].map((channel) => planes[channel] ?? planes[0]);
    const channels = {
      starts: four.map(({ placed }) => placed.offset + indexIn(placed.box, box.x0, box.y0)),
      strides: four.map(({ placed }) => widthOf(placed.box)),
      isReversible: Number(tile.isReversible),
      isDecorrelated: Number(tile.isDecorrelated),
    };
    const [first, second, third, fourth] = four.map(({ slice }) => slice);
    const { tiles, outputs } = tileBindings(output, shape, output, shape, rectOf(box));
    task.dispatch(joinColor, { tiles, outputs, channels, first, second, third, fourth }, groupsFor(rectOf(box)));
  }
}

/** For a file that `suitsGpu`. */
export function surfaceOf(task: GpuTask, stream: Codestream, pixels: PixelSelection, decoding: Decoding): Surface {
  const painter = new Painter(task, stream, pixels, decoding);
  return { ...pixels.shape, paint: (rect, tile) => painter.paint(rect, tile) };
}
