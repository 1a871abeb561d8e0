// Reads of a file only what a region or a scale needs. `prepare` finds those ranges, and `open` fetches them.
import type { Job } from "../../../core/job.ts";
import {
  bytesIn,
  fetchingBytes,
  inTurns,
  joined,
  type Range,
  type RangeReader,
  READS_AT_ONCE,
  Window,
} from "../../../io/ranges.ts";
import { areaOf, cellsOf, grow, intersect, REACH, shrink } from "../box.ts";
import { admit, type Census, censusOf, partitionOf } from "../stream/layout.ts";
import { type TileStyle, tileBox } from "../stream/parameters.ts";
import { type Located, listedBounds, locate, type PartData } from "./locate.ts";
import { PART_BYTES, PartFinder, type TileParts } from "./part-finder.ts";
import type { MainHeader } from "./segments.ts";
import type { Supply, Tiles } from "./supply.ts";
import { type TileData, TileIndex } from "./tile-index.ts";
import { CUT_OFF, HEADER_OVERRUN, SOT_BYTES, splitPackedHeaders, TileHeader } from "./tile-part.ts";
import {
  hasPartPerResolution,
  indexBytes,
  partsExpected,
  type Selection,
  TilePlan,
  tileNumbers,
  tilesOf,
} from "./tile-plan.ts";

/** What was found of a tile. With packed headers its parts are read whole. */
interface Found extends Located {
  style: TileStyle;
  packed: Uint8Array[] | undefined;
}

/**
 * A tile-part's header must be read before its packets can be picked. A part that is small, or of which about half is
 * needed anyway, is read whole instead, which saves a request.
 */
const READ_WHOLE = { smallBytes: 8 * 1024, leastShare: 1 / 2, mostBytes: 4 * 2 ** 20, mostPrecinct: 256 };
const USUAL_HEADER_BYTES = 1024;
/** A job that has read more than this would read it again on another thread. */
const MOST_REREAD_BYTES = 128 * 1024;
/** The JavaScript memory of a tile's lists, of a number in one, and of a range. */
const BYTES = { tile: 600, number: 12, range: 90 };

export class RangeSupply implements Supply {
  styles: TileStyle[] | undefined;
  codedBytes = 0;
  private readonly found = new Map<number, Found>();
  private ranges: Range[] = [];
  private damage: string | undefined;
  private readonly packedParts: Uint8Array[] | undefined;
  /** Claims take turns, since a job can wait for only one. */
  private claiming = Promise.resolve();
  private passingBytes = 0;

  /** The first tile-part is at `start`. */
  constructor(
    private readonly reader: RangeReader,
    private readonly job: Job,
    private readonly main: MainHeader,
    private readonly start: number,
    private readonly selection: Selection,
  ) {
    this.packedParts = splitPackedHeaders(main.header);
  }

  heldBytes(): number {
    const { canvas, style } = this.main;
    admit(censusOf(canvas, style), areaOf(tilesOf(canvas, this.selection)));
    return this.codedBytes + fetchingBytes(this.ranges);
  }

  async prepare(): Promise<void> {
    const { reader, job, main, selection } = this;
    const numbers = tileNumbers(main.canvas, selection);
    const layoutBytes = indexBytes(main.canvas, main.style, 0, selection.reduction);
    await this.claim(Math.min(numbers.length, READS_AT_ONCE) * layoutBytes, true);
    const finder = new PartFinder(reader, main, this.start, numbers, () => this.checkpoint());
    const expected = ({ total }: TileParts): number =>
      partsExpected(main.style, total, selection.reduction) || Infinity;
    await finder.find((tile) => tile.parts.length >= expected(tile));
    await this.locateAll(finder, [...finder.tiles.values()], expected);
    // The guess was wrong, or the file miscounts its parts.
    const lacking = [...finder.tiles.values()].filter(({ tile }) => this.mayHaveMore(this.found.get(tile)));
    if (lacking.length > 0) await finder.find(() => false);
    await this.locateAll(finder, lacking, () => Infinity);
    for (const tile of lacking) if (!this.found.get(tile.tile)?.isComplete) finder.requireAllListed(tile);

    const own = [...this.found.values()].map(({ style }) => style).filter((style) => style !== main.style);
    [this.styles, this.damage] = [own, finder.damage];
    this.ranges = [...this.found.values()].flatMap(({ ranges }) => ranges);
    this.codedBytes = bytesIn(this.ranges);
    reader.requireRoomFor(this.ranges);
    job.account.unclaim(this.passingBytes);
    if (reader.bytesRead > MOST_REREAD_BYTES) job.staysHere = true;
  }

  async open(): Promise<Tiles> {
    this.job.arena.hold(this.codedBytes);
    const bytes = await this.reader.gather(this.ranges);
    const tiles = new Map<number, TileData>();
    let place = 0;
    for (const [tile, { style, packed, packets, ranges, damage }] of this.found) {
      const parts = ranges.flatMap(([start, end]) => {
        place += end - start;
        return [place - (end - start), place];
      });
      const offsets = ranges.map(([start]) => start);
      tiles.set(tile, { style, parts, packed, excerpt: packed ? undefined : { packets, offsets, damage } });
    }
    return { bytes, tiles, damage: undefined, hasEndMarker: this.damage !== CUT_OFF };
  }

  private mayHaveMore(found: Located | undefined): boolean {
    return !found?.isComplete && !found?.damage;
  }

  /** `isPassing` memory is given back at the end of `prepare`. */
  private claim(bytes: number, isPassing = false): Promise<void> {
    if (isPassing) this.passingBytes += bytes;
    this.claiming = this.claiming.then(() => this.job.account.claim(bytes, true));
    return this.claiming;
  }

  private checkpoint(): Promise<void> {
    return this.job.checkpoint("decode", 0);
  }

  /** Reads the first `count` parts of each tile. */
  private async locateAll(finder: PartFinder, tiles: TileParts[], count: (tile: TileParts) => number): Promise<void> {
    const counted = tiles.map((tile) => ({ tile, count: Math.min(tile.parts.length, count(tile)) }));
    const requests = this.requestsForHeaders(counted);
    await this.claim(
      bytesIn(requests) + tiles.reduce((sum, { parts }) => sum + BYTES.tile + parts.length * PART_BYTES, 0),
    );
    await this.reader.load(requests);
    const total: Partial<Census> = {};
    await inTurns(counted, async ({ tile, count }) => {
      if (count === 0) return;
      const found = await this.locateTile(finder, tile, count, total);
      await this.claim(found.packets.length * BYTES.number + found.ranges.length * BYTES.range);
      this.found.set(tile.tile, found);
      await this.checkpoint();
    });
  }

  private requestsForHeaders(counted: { tile: TileParts; count: number }[]): Range[] {
    const { reader } = this;
    const unknown = counted.flatMap(({ tile, count }) =>
      tile.parts.slice(0, count).flatMap(({ start, end }, number) => {
        if (reader.held(start).length > SOT_BYTES) return [];
        const isWorth = end - start <= READ_WHOLE.smallBytes || this.shareOf(tile, number) >= READ_WHOLE.leastShare;
        return [{ start, end: Math.min(end, reader.size), isWorth }];
      }),
    );
    const requests = (mayBeWhole: boolean): Range[] =>
      joined(
        unknown.map(({ start, end, isWorth }) => [
          start,
          mayBeWhole && isWorth ? end : Math.min(end, start + USUAL_HEADER_BYTES),
        ]),
      );
    const whole = requests(true);
    const most = Math.min(READ_WHOLE.mostBytes, this.job.limits.inputBytes - reader.bytesRead);
    return bytesIn(whole) <= most ? whole : requests(false);
  }

  /** About how much of a part is needed, going by the main header alone. */
  private shareOf({ tile, total }: TileParts, number: number): number {
    const { canvas, style } = this.main;
    const { reduction, box } = this.selection;
    const { coding } = style.components[0];
    const resolution = hasPartPerResolution(style, total) ? Math.min(number, coding.levels) : coding.levels;
    const level = coding.levels - resolution;
    if (level < reduction) return 0;
    const { precinctWidth, precinctHeight } = partitionOf(coding, resolution);
    const [width, height] = [precinctWidth, precinctHeight].map((side) => Math.min(side, READ_WHOLE.mostPrecinct));
    const all = shrink(tileBox(canvas, tile), 2 ** level);
    const needed = intersect(all, grow(shrink(box, 2 ** (level - reduction)), REACH));
    return areaOf(cellsOf(needed, width, height)) / areaOf(cellsOf(all, width, height));
  }

  private async locateTile(finder: PartFinder, tile: TileParts, count: number, total: Partial<Census>): Promise<Found> {
    const { reader, main, selection } = this;
    const [header, window] = [new TileHeader(main), new Window(reader)];
    const parts: PartData[] = [];
    let damage: string | undefined;
    for (const [number, { ordinal, start, end, isOpenEnded }] of tile.parts.slice(0, count).entries()) {
      const bytes = await finder.headerOf(tile, number, window);
      if (bytes.length > USUAL_HEADER_BYTES) await this.claim(bytes.length * (1 + 3 * BYTES.number), true);
      const packedPart = this.packedParts && (this.packedParts[ordinal] ?? new Uint8Array(0));
      const read = bytes.length >= SOT_BYTES ? header.add(bytes, packedPart) : undefined;
      if (!read) {
        damage = end > reader.size ? CUT_OFF : HEADER_OVERRUN;
        break;
      }
      parts.push({ start: start + read.dataStart, end, isOpenEnded, lengths: read.lengths() });
    }
    const { style, packed } = header;
    if (style !== main.style) {
      admit(censusOf(main.canvas, style), 1, total);
      await this.claim(indexBytes(main.canvas, style, 0, selection.reduction) + TileIndex.styleBytes(style));
    }
    if (packed) {
      const ranges = parts.map(({ start, end }): Range => [start, Math.min(end, reader.size)]);
      return { style, packed, packets: [], ranges, isComplete: count >= tile.total && tile.total > 0 };
    }
    const plan = (): TilePlan => new TilePlan(main.canvas, tile.tile, style, selection);
    const terms = { reader, claim: (bytes: number) => this.claim(bytes), checkpoint: () => this.checkpoint() };
    const listed = listedBounds(parts);
    const known = listed ?? reader.table(tile.tile);
    let located = await locate(plan, parts, known, terms);
    if (known && !listed && this.mayHaveMore(located)) located = await locate(plan, parts, undefined, terms);
    const { bounds, ...rest } = located;
    if (bounds && bounds.length > (known?.length ?? 0)) reader.keepTable(tile.tile, Float64Array.from(bounds));
    return { ...rest, style, packed, damage: located.isComplete ? undefined : (located.damage ?? damage) };
  }
}
