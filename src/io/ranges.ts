// Reads a `ByteSource` for a job: in few requests, several at a time, and not at all where the bytes are at hand.
import type { Job } from "../core/job.ts";
import { type FileIndex, indexOf } from "../memory/indexes.ts";
import { Runs } from "../memory/runs.ts";
import type { ByteSource } from "../types.ts";

export type Range = [start: number, end: number];

/** A Worker may wait for six responses at once. */
export const READS_AT_ONCE = 6;
const MOST_READ_BYTES = 2 ** 21;
/** A gap this small is always read through. Larger ones are while there are more than `reads`, up to `bytes` in all. */
const JOINING = { gap: 2048, reads: 8, bytes: 512 * 1024 };
/** A window grows while it answers `hits` questions, as it does among small parts. */
const WINDOW = { least: 4096, most: 256 * 1024, hits: 8 };

export const bytesIn = (ranges: Range[]): number => ranges.reduce((sum, [start, end]) => sum + end - start, 0);

/** The requests that cover `ranges`. They never take more than twice the bytes, small gaps aside. */
export function joined(ranges: Range[]): Range[] {
  const sorted = ranges.filter(([start, end]) => end > start).sort((a, b) => a[0] - b[0]);
  const join = (list: Range[], widestGap: number): Range[] => {
    const requests: Range[] = [];
    for (const [start, end] of list) {
      const last = requests.at(-1);
      if (last && start - last[1] <= widestGap) last[1] = Math.max(last[1], end);
      else requests.push([start, end]);
    }
    return requests;
  };
  const near = join(sorted, JOINING.gap);
  const gaps = near.slice(1).map(([start], index) => start - near[index][1]);
  gaps.sort((a, b) => a - b);
  let [widestGap, spare] = [0, Math.min(JOINING.bytes, bytesIn(near))];
  for (let index = 0; near.length - index > JOINING.reads || gaps[index] === gaps[index - 1]; index++) {
    spare -= gaps[index];
    if (!(spare >= 0)) break;
    if (gaps[index + 1] !== gaps[index]) widestGap = gaps[index];
  }
  return join(near, widestGap).flatMap(([start, end]) =>
    Array.from({ length: Math.ceil((end - start) / MOST_READ_BYTES) }, (_, index): Range => {
      const from = start + index * MOST_READ_BYTES;
      return [from, Math.min(end, from + MOST_READ_BYTES)];
    }),
  );
}

/** What `gather` holds beside its result. */
export const fetchingBytes = (ranges: Range[]): number =>
  Math.min(bytesIn(joined(ranges)), READS_AT_ONCE * MOST_READ_BYTES);

/** Does a few at a time. After a failure no more are started. */
export async function inTurns<Item>(items: Item[], work: (item: Item) => Promise<void>): Promise<void> {
  let next = 0;
  const lane = async (): Promise<void> => {
    try {
      while (next < items.length) await work(items[next++]);
    } finally {
      next = items.length;
    }
  };
  const lanes = await Promise.allSettled(Array.from({ length: Math.min(READS_AT_ONCE, items.length) }, lane));
  for (const outcome of lanes) if (outcome.status === "rejected") throw outcome.reason;
}

export class RangeReader {
  readonly size: number;
  /** From the source itself. */
  bytesRead = 0;
  /** What the job has read ahead of its use. Its caller counts the memory. */
  loaded = new Runs();
  private readonly index: FileIndex;

  /** `admit` throws if the job may not read that many bytes in all. */
  constructor(
    private readonly source: ByteSource,
    private readonly job: Job,
    private readonly admit: (bytes: number) => void,
  ) {
    this.size = source.size;
    this.index = indexOf(source);
  }

  /** What is at hand in one piece from `offset` on. */
  held(offset: number): Uint8Array {
    const [own, kept] = [this.loaded.from(offset), this.index.runs.from(offset)];
    return own.length >= kept.length ? own : kept;
  }

  async fetch(offset: number, length: number): Promise<Uint8Array> {
    this.bytesRead += length;
    this.admit(this.bytesRead);
    return this.job.account.fromSource(this.source.read(offset, length));
  }

  /** Keeps headers for later calls. */
  keep(offset: number, bytes: Uint8Array): void {
    this.index.keepRun(offset, bytes, this.job.options.budget?.bytes);
  }

  table(name: number): Float64Array | undefined {
    return this.index.tables.get(name);
  }

  keepTable(name: number, table: Float64Array): void {
    this.index.keepTable(name, table, this.job.options.budget?.bytes);
  }

  /** Refuses ranges that would pass the job's limit, before any is read. */
  requireRoomFor(ranges: Range[]): void {
    this.admit(this.bytesRead + bytesIn(joined(ranges.flatMap((range) => this.lacking(range)))));
  }

  /** Reads `requests` into `loaded`. */
  async load(requests: Range[]): Promise<void> {
    this.admit(this.bytesRead + bytesIn(requests));
    await inTurns(requests, async ([start, end]) => void this.loaded.add(start, await this.fetch(start, end - start)));
  }

  /** The bytes of `ranges`, one after the other. They must lie within the file. */
  async gather(ranges: Range[]): Promise<Uint8Array> {
    const whole = new Uint8Array(bytesIn(ranges));
    const holes: { start: number; end: number; place: number }[] = [];
    let place = 0;
    for (const range of ranges) {
      const origin = place - range[0];
      for (const [start, end] of this.lacking(range, (at, bytes) => whole.set(bytes, origin + at)))
        holes.push({ start, end, place: origin + start });
      place += range[1] - range[0];
    }
    this.loaded = new Runs();
    holes.sort((a, b) => a.start - b.start);
    let first = 0;
    await inTurns(joined(holes.map(({ start, end }) => [start, end])), async ([start, end]) => {
      while (holes[first].end <= start) first++;
      const from = first;
      const bytes = await this.fetch(start, end - start);
      for (let index = from; index < holes.length && holes[index].start < end; index++) {
        const hole = holes[index];
        const [left, right] = [Math.max(start, hole.start), Math.min(end, hole.end)];
        if (right > left) whole.set(bytes.subarray(left - start, right - start), hole.place + left - hole.start);
      }
    });
    return whole;
  }

  /** The parts of a range that are not at hand. `take` is given the others. */
  private lacking([start, end]: Range, take?: (offset: number, bytes: Uint8Array) => void): Range[] {
    const holes: Range[] = [];
    for (let at = start; at < end;) {
      const bytes = this.held(at).subarray(0, end - at);
      const next = at + bytes.length;
      if (next > at) take?.(at, bytes);
      else holes.push([at, Math.min(end, this.loaded.nextStart(at), this.index.runs.nextStart(at))]);
      at = next > at ? next : holes[holes.length - 1][1];
    }
    return holes;
  }
}

/** For a walk from header to header. It reads a little ahead, and holds only its last read. */
export class Window {
  static readonly MOST_BYTES = WINDOW.most;
  private start = 0;
  private bytes: Uint8Array = new Uint8Array(0);
  private ahead = WINDOW.least;
  private hits = 0;

  constructor(private readonly reader: RangeReader) {}

  /** What is at hand from `offset` on, if that is at least `count` bytes or the rest of the file. */
  peek(offset: number, count: number): Uint8Array | undefined {
    const wanted = Math.min(count, this.reader.size - offset);
    if (offset >= this.start && offset + wanted <= this.start + this.bytes.length) {
      this.hits++;
      return this.bytes.subarray(offset - this.start);
    }
    const held = this.reader.held(offset);
    return held.length >= wanted ? held : undefined;
  }

  /** As `peek`, reading if it must. It reads ahead no further than `limit`. */
  async at(offset: number, count: number, limit = this.reader.size): Promise<Uint8Array> {
    const known = this.peek(offset, count);
    if (known) return known;
    this.ahead = this.hits >= WINDOW.hits ? Math.min(2 * this.ahead, WINDOW.most) : WINDOW.least;
    const length = Math.min(Math.max(count, Math.min(this.ahead, limit - offset)), this.reader.size - offset);
    [this.bytes, this.start, this.hits] = [await this.reader.fetch(offset, length), offset, 0];
    return this.bytes;
  }
}
