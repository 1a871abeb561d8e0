// Works out where the packets that a selection needs lie in one tile. PLT says so at once. Without it the packets' headers
// are read in turn, as far as the last that is needed, and their bodies are jumped over.
import { type Range, type RangeReader, Window } from "../../../io/ranges.ts";
import { Runs } from "../../../memory/runs.ts";
import { areaOf, indexIn } from "../box.ts";
import { type Precinct, packetsOf, precinctsOf } from "../stream/progression.ts";
import { type CodedBlock, Damage, PacketReader, RUNS_OUT, TruncatedPacket } from "./packets.ts";
import { lyingIndex } from "./tile-part.ts";
import type { TilePlan } from "./tile-plan.ts";

/** The packets of a tile-part. */
export interface PartData {
  start: number;
  end: number;
  isOpenEnded?: boolean;
  /** From PLT. */
  lengths: number[] | undefined;
}

export interface Located {
  /** As `TileExcerpt.packets`. */
  packets: number[];
  /** What is needed of them, in order. */
  ranges: Range[];
  /** Whether the parts had all the packets. */
  isComplete: boolean;
  damage?: string;
  /** The start and end of each packet, where they had to be found. */
  bounds?: number[];
}

/** Of a precinct this large, where few blocks are needed, only those and the headers are read. */
const TRIMMING = { leastBlocks: 256, mostShare: 1 / 4 };
/** What a packet's header usually stays within. If one does not, the tile is read again with `growth` times as much. */
const HEADER_BYTES = { least: 64, block: 5, growth: 16 };
/** An SOP before a header, or an EPH after it, is only seen if it is all there. */
const MARKER_BYTES = 6;
const PACKETS_PER_CHECKPOINT = 4096;

/** The start and end of each packet, if every part lists its own. */
export function listedBounds(parts: PartData[]): number[] | undefined {
  if (parts.some(({ start, end, lengths }) => end > start && !lengths)) return undefined;
  const bounds: number[] = [];
  for (const { start, end, isOpenEnded, lengths = [] } of parts) {
    let at = start;
    for (const length of lengths) {
      bounds.push(at, at + length);
      at += length;
    }
    if (lengths.includes(0) || (isOpenEnded ? at > end : at !== end)) throw lyingIndex("PLT");
  }
  return bounds;
}

const blockCount = ({ bands }: Precinct<CodedBlock>): number => bands.reduce((sum, { grid }) => sum + areaOf(grid), 0);

class ShortRead extends Error {}

export interface Terms {
  reader: RangeReader;
  /** Counts memory that is about to be held. */
  claim(bytes: number): Promise<void>;
  checkpoint(): Promise<void>;
}

class Locator {
  private readonly located: Located = { packets: [], ranges: [], isComplete: false };
  private readonly headers = new PacketReader();
  private readonly window: Window;
  private part = 0;

  constructor(
    private readonly plan: TilePlan,
    private readonly parts: PartData[],
    private readonly terms: Terms,
    private readonly margin: number,
  ) {
    this.window = new Window(terms.reader);
  }

  /** `known` are the bounds of the first packets. If the needed ones go further, that takes another run without them. */
  async run(known: ArrayLike<number> | undefined): Promise<Located> {
    const { plan, located } = this;
    const precincts = precinctsOf(plan.tile);
    const wanted = new Map(precincts.flatMap((one) => (plan.needs(one) ? [[one, this.isTrimmed(one)] as const] : [])));
    const bounds: number[] = [];
    let [left, ordinal] = [wanted.size * plan.tile.style.layers, -1];
    for (const { precinct, layer } of packetsOf(plan.tile, precincts)) {
      if (left === 0) break;
      if (++ordinal % PACKETS_PER_CHECKPOINT === PACKETS_PER_CHECKPOINT - 1) await this.terms.checkpoint();
      const start = known ? known[2 * ordinal] : this.nextStart(bounds.at(-1));
      if (start === undefined) break;
      const isTrimmed = wanted.get(precinct);
      const limit = known ? known[2 * ordinal + 1] : this.parts[this.part].end;
      if (known && isTrimmed === undefined) continue;
      const read = known && !isTrimmed ? undefined : await this.readHeader(precinct, layer, start, limit);
      if (located.damage) break;
      const end = known ? limit : (read?.end as number);
      if (!known) bounds.push(start, end);
      if (isTrimmed !== undefined) {
        left--;
        located.packets.push(ordinal, start, end);
        if (read && isTrimmed) this.addBlocks(precinct, start, read.bodyStart);
        else this.add(start, end);
        if (read) await this.retain(start, isTrimmed ? read.bodyStart : end, isTrimmed);
      }
      if (end > Math.min(limit, this.terms.reader.size) && (!known || isTrimmed !== undefined)) {
        located.damage = RUNS_OUT;
        break;
      }
    }
    located.isComplete = left === 0 && !located.damage;
    return known || located.damage ? located : { ...located, bounds };
  }

  private isTrimmed(precinct: Precinct<CodedBlock>): boolean {
    const all = blockCount(precinct);
    if (all < TRIMMING.leastBlocks) return false;
    const needed = precinct.bands.reduce(
      (sum, { band, grid }) => sum + areaOf(this.plan.blocksIn(precinct, band, grid)),
      0,
    );
    return needed <= TRIMMING.mostShare * all;
  }

  /** After the packet that ends at `end`. */
  private nextStart(end = 0): number | undefined {
    for (; this.part < this.parts.length; this.part++) {
      const part = this.parts[this.part];
      if (Math.max(end, part.start) < part.end) return Math.max(end, part.start);
    }
    return undefined;
  }

  private async readHeader(
    precinct: Precinct<CodedBlock>,
    layer: number,
    start: number,
    limit: number,
  ): Promise<{ bodyStart: number; end: number } | undefined> {
    const { window, headers } = this;
    const most = Math.max(0, Math.min(limit, this.terms.reader.size) - start);
    const count = Math.min(most, this.margin * (HEADER_BYTES.least + HEADER_BYTES.block * blockCount(precinct)));
    const bytes = (window.peek(start, count) ?? (await window.at(start, count, limit))).subarray(0, most);
    try {
      const headerBytes = headers.readHeaderIn(bytes, precinct, layer);
      if (bytes.length < Math.min(most, headerBytes + MARKER_BYTES)) throw new TruncatedPacket();
      const bodyStart = start + headerBytes;
      return { bodyStart, end: headers.announced.reduce((end, { length }) => end + length, bodyStart) };
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      if (error instanceof TruncatedPacket && bytes.length < most) throw new ShortRead();
      this.located.damage = error.message;
      return undefined;
    }
  }

  private add(start: number, stated: number): void {
    const { ranges } = this.located;
    const [last, end] = [ranges.at(-1), Math.min(stated, this.terms.reader.size)];
    if (last?.[1] === start) last[1] = Math.max(start, end);
    else if (end > start) ranges.push([start, end]);
  }

  /** Adds the header that was just read, and the bytes of the blocks that are needed. */
  private addBlocks(precinct: Precinct<CodedBlock>, start: number, bodyStart: number): void {
    const needed = new Set<CodedBlock | undefined>();
    for (const { band, grid } of precinct.bands) {
      const { x0, y0, x1, y1 } = this.plan.blocksIn(precinct, band, grid);
      for (let y = y0; y < y1; y++) for (let x = x0; x < x1; x++) needed.add(band.blocks[indexIn(band.grid, x, y)]);
    }
    this.add(start, bodyStart);
    let at = bodyStart;
    for (const { block, length } of this.headers.announced) {
      if (needed.has(block)) this.add(at, at + length);
      at += length;
    }
  }

  /** Holds on to what has come of a needed range, so that it is not read twice. */
  private async retain(start: number, end: number, isHeader: boolean): Promise<void> {
    const { reader, claim } = this.terms;
    const bytes = this.window.peek(start, 1)?.subarray(0, end - start);
    if (!bytes || reader.held(start).length >= bytes.length) return;
    // With what follows it, since a later call asks for as many bytes as a header usually has.
    if (isHeader) reader.keep(start, this.window.peek(start, 1) as Uint8Array);
    await claim(bytes.length + Runs.RUN_BYTES);
    reader.loaded.add(start, bytes.slice());
  }
}

/** `plan` must give a new layout each time, since reading headers fills it in. */
export async function locate(
  plan: () => TilePlan,
  parts: PartData[],
  known: ArrayLike<number> | undefined,
  terms: Terms,
): Promise<Located> {
  for (let margin = 1; ; margin *= HEADER_BYTES.growth) {
    try {
      return await new Locator(plan(), parts, terms, margin).run(known);
    } catch (error) {
      if (!(error instanceof ShortRead)) throw error;
    }
  }
}
