// A tiled codestream that comes as a stream. Each tile is handed over as soon as it has its packets, the parts of tiles
// that are not needed are passed over, and reading stops after the last that is.
import { concat } from "../../../core/bytes.ts";
import type { Job } from "../../../core/job.ts";
import type { Input } from "../../../io/input.ts";
import type { Scope } from "../../../memory/arena.ts";
import { LABEL, MAX_TILE_SEGMENTS, requireAtMost } from "../limits.ts";
import { admit, type Census, censusOf } from "../stream/layout.ts";
import { MARKER, tileCounts } from "../stream/parameters.ts";
import { endOfLastPart } from "./codestream.ts";
import { readPackets } from "./packets.ts";
import type { MainHeader } from "./segments.ts";
import type { Supply, Tiles } from "./supply.ts";
import { NO_END_MARKER, warnOfTrailer } from "./supply.whole.ts";
import type { TileData } from "./tile-index.ts";
import {
  CUT_OFF,
  HEADER_OVERRUN,
  markerAt,
  readSot,
  SOT_BYTES,
  type Sot,
  splitPackedHeaders,
  TileHeader,
} from "./tile-part.ts";
import { partsExpected, type Selection, TilePlan, tileNumbers } from "./tile-plan.ts";

/** A tile that has begun to come. */
interface Arriving {
  header: TileHeader;
  /** The packets of each part. */
  parts: Uint8Array[];
  heldBytes: number;
  total: number;
  /** How many parts it had when it was last found to lack packets. */
  tried: number;
}

/** The JavaScript memory of a part beside its bytes, with its share of the tile's header. */
const PART_BYTES = 1200;
const UNKNOWN_LENGTH = Number.MAX_SAFE_INTEGER;
const BOX_HEADER_BYTES = 8;

export class StreamSupply implements Supply {
  readonly styles = undefined;
  readonly codedBytes: number;
  /** The tiles that are needed and have not been handed over, with what has come of them. */
  private readonly awaited: Map<number, Arriving | undefined>;
  private readonly packedParts: Uint8Array[] | undefined;
  private readonly tileCount: number;
  private readonly total: Partial<Census> = {};
  private partCount = 0;
  /** The bytes that the plan and the claims have room for, and those in use. */
  private room = 0;
  private used = 0;
  private end: { damage?: string; hasEndMarker: boolean } | undefined;
  private partial = false;

  constructor(
    private readonly input: Input,
    private readonly job: Job,
    private readonly main: MainHeader,
    private readonly selection: Selection,
  ) {
    const { across, down } = tileCounts(main.canvas);
    this.tileCount = across * down;
    this.awaited = new Map(tileNumbers(main.canvas, selection).map((tile) => [tile, undefined]));
    this.packedParts = splitPackedHeaders(main.header);
    this.codedBytes = input.length ?? UNKNOWN_LENGTH;
    // Twice an even share for a row of tiles. What passes that is claimed as it comes.
    this.room = Math.min(input.length ?? 0, Math.ceil((2 * (input.length ?? 0)) / down));
  }

  heldBytes(): number {
    this.input.requireWhole();
    admit(censusOf(this.main.canvas, this.main.style), this.tileCount);
    return this.room;
  }

  async prepare(): Promise<void> {}

  async open(partial: boolean): Promise<Tiles> {
    this.partial = partial;
    const nothing = { bytes: new Uint8Array(0), tiles: new Map(), damage: undefined, hasEndMarker: true };
    return { ...nothing, arrive: (tile, scope) => this.arrive(tile, scope) };
  }

  private async arrive(tile: number, scope: Scope): Promise<Tiles> {
    while (!this.end && !this.isComplete(tile)) await this.readPart();
    const arrived = this.awaited.get(tile);
    this.awaited.delete(tile);
    // Only the end can tell that a file is whole, and where its last tile is needed, that is near.
    if (tile === this.tileCount - 1) while (!this.end) await this.readPart();
    const { damage, hasEndMarker = true } = this.end ?? {};
    if (!arrived) return { bytes: new Uint8Array(0), tiles: new Map(), damage, hasEndMarker };
    if (tile === this.tileCount - 1 && !damage && !hasEndMarker)
      this.job.warn("input-truncated", NO_END_MARKER, { label: LABEL });
    const { bytes, data } = this.dataOf(arrived);
    if (data.style !== this.main.style) admit(censusOf(this.main.canvas, data.style), 1, this.total);
    scope.onRelease(() => this.give(arrived.heldBytes));
    return { bytes, tiles: new Map([[tile, data]]), damage, hasEndMarker };
  }

  private dataOf({ header, parts }: Arriving): { bytes: Uint8Array; data: TileData } {
    let place = 0;
    const bounds = parts.flatMap(({ length }) => {
      place += length;
      return [place - length, place];
    });
    const bytes = parts.length === 1 ? parts[0] : concat(parts);
    return { bytes, data: { style: header.style, parts: bounds, packed: header.packed } };
  }

  /** A file may miscount its parts, or not count them, so the packets decide. */
  private isComplete(tile: number): boolean {
    const arriving = this.awaited.get(tile);
    if (!arriving) return false;
    const { main, selection } = this;
    const { header, parts, total, tried } = arriving;
    const expected = partsExpected(header.style, total, selection.reduction);
    // Past the first few, each try waits for half as many parts again.
    if (parts.length < expected || parts.length <= (tried < 16 ? tried : 1.5 * tried)) return false;
    arriving.tried = parts.length;
    const { bytes, data } = this.dataOf(arriving);
    admit(censusOf(main.canvas, data.style), 1);
    const plan = new TilePlan(main.canvas, tile, data.style, selection);
    const { complete, damage } = readPackets(plan.tile, bytes, data, (precinct) => plan.needs(precinct));
    return complete || damage !== undefined;
  }

  private async readPart(): Promise<void> {
    const { input, job } = this;
    const head = await input.peek(SOT_BYTES);
    if (markerAt(head) !== MARKER.SOT) return this.finish(head);
    const sot = readSot(head, 0, this.main.canvas);
    if (typeof sot === "string") return this.fail(sot);
    requireAtMost(this.partCount++, MAX_TILE_SEGMENTS, "tile-parts");
    if (this.awaited.has(sot.tile)) await this.takePart(sot);
    else if (sot.length === 0) this.end = { hasEndMarker: true };
    else if (!(await input.skip(sot.length))) this.fail(CUT_OFF);
    job.requireLive();
  }

  private async takePart({ tile, length, total }: Sot): Promise<void> {
    const arriving = this.awaited.get(tile) ?? {
      header: new TileHeader(this.main),
      parts: [],
      heldBytes: 0,
      total,
      tried: 0,
    };
    const chunks: Uint8Array[] = [];
    let received = 0;
    while (received < (length || Infinity)) {
      const chunk = await this.input.chunk((length || Infinity) - received);
      if (chunk.length === 0) break;
      // Its copy, and the join of those.
      await this.take(2 * chunk.length);
      chunks.push(chunk.slice());
      received += chunk.length;
    }
    const all = concat(chunks.splice(0));
    this.give(received);
    await this.take(PART_BYTES);
    arriving.heldBytes += received + PART_BYTES;
    const bytes = length > 0 ? all : all.subarray(0, endOfLastPart(all, 0));
    const packedPart = this.packedParts && (this.packedParts[this.partCount - 1] ?? new Uint8Array(0));
    const read = arriving.header.add(bytes, packedPart);
    if (read) {
      arriving.parts.push(bytes.subarray(read.dataStart));
      arriving.total = Math.max(arriving.total, total);
      this.awaited.set(tile, arriving);
    }
    if (received < length) this.fail(CUT_OFF);
    else if (!read) this.fail(HEADER_OVERRUN);
    else if (length === 0) this.finish(all.subarray(bytes.length));
  }

  /** `rest` follows the last part. */
  private finish(rest: Uint8Array): void {
    this.end = { hasEndMarker: markerAt(rest) === MARKER.EOC };
    warnOfTrailer(rest.subarray(2, 2 + BOX_HEADER_BYTES), this.job);
  }

  private fail(damage: string): void {
    this.end = { damage, hasEndMarker: false };
    this.job.missingPixels(LABEL, this.partial, damage);
  }

  private async take(bytes: number): Promise<void> {
    const more = this.used + bytes - this.room;
    if (more > 0) {
      await this.job.account.claim(more);
      this.job.arena.hold(-more);
      this.room += more;
    }
    this.job.arena.hold(bytes);
    this.used += bytes;
  }

  private give(bytes: number): void {
    this.job.arena.hold(-bytes);
    this.used -= bytes;
  }
}
