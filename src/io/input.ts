// A reader over any `Source`, held to `limits.inputBytes`. It goes forward, and to any place where the source allows.
// The arrays that it returns may be the caller's own bytes: never write to them.
import { clamp, concat } from "../core/bytes.ts";
import type { Job } from "../core/job.ts";
import { BlockwaveError, invalidOption } from "../errors.ts";
import type { Source } from "../types.ts";
import { RangeReader, Window } from "./ranges.ts";
import { type Chunks, openSource } from "./source.ts";

const NO_BYTES = new Uint8Array(0);
/** Ranges are read ahead of what is asked for, and further the longer reading goes straight on. */
const READ_AHEAD = { least: 16 * 1024, most: 256 * 1024 };
const USUAL_CHUNK_BYTES = 64 * 1024;

export class Input {
  /** Bytes consumed so far. */
  position = 0;
  /** The whole length. That of a stream may be unknown until it has been gathered. */
  length: number | undefined;
  /** The bytes from `position` on that have come. */
  private pending: Uint8Array = NO_BYTES;
  /** The file from `start` to its end, once that is in memory. */
  private resident: { start: number; bytes: Uint8Array } | undefined;
  private readonly reader: RangeReader | undefined;
  /** Set while what is read is the file's index. */
  private window: Window | undefined;
  /** The first read, until the format is known. */
  private head: Uint8Array | undefined;
  private isHeldWhole = false;
  private chunks: Chunks | undefined;
  /** All that has come during `lookAhead`. */
  private seen: Uint8Array[] | undefined;
  private received = 0;
  private readAhead = READ_AHEAD.least;

  constructor(
    source: Source,
    private readonly job: Job,
  ) {
    const opened = openSource(source);
    if (opened instanceof Uint8Array) this.settle(opened);
    else {
      if ("read" in opened) this.reader = new RangeReader(opened, job, (bytes) => this.requireRead(bytes));
      else this.chunks = opened;
      this.length = opened.size;
    }
    if (!this.isResident) job.inputs.push(this);
    if (!this.reader) this.requireWhole();
  }

  /** For a codec that picks the parts that it reads. Until `requireWhole`, only those count against the limit. */
  get ranges(): RangeReader | undefined {
    return this.resident ? undefined : this.reader;
  }

  /** Holds the file's whole size to the limit. */
  requireWhole(): void {
    this.requireSize(this.length ?? 0);
    [this.isHeldWhole, this.head] = [true, undefined];
  }

  /** What `work` reads is kept for later calls, with the file's first bytes. */
  async indexing<T>(work: () => Promise<T>): Promise<T> {
    const { ranges, head } = this;
    if (!ranges || this.window) return work();
    if (head) ranges.keep(0, head);
    [this.window, this.head] = [new Window(ranges), undefined];
    try {
      return await work();
    } finally {
      this.window = undefined;
    }
  }

  /** Whether all that is left is in memory, so that reading it costs the job no more. */
  get isResident(): boolean {
    return this.resident !== undefined;
  }

  /** Whether `seek` and `readAt` work. For a stream they do after `gather`, on the bytes that were then unread. */
  get canSeek(): boolean {
    return this.isResident || this.reader !== undefined;
  }

  /** What reading straight on holds: one piece, and its join with the last. */
  get bufferBytes(): number {
    return this.isResident
      ? 0
      : 2 * Math.min(this.reader ? READ_AHEAD.most : USUAL_CHUNK_BYTES, this.length ?? Infinity);
  }

  /** What `gather` adds to a plan. A stream of unknown length is gathered before the plan is made, by `measure`. */
  get gatherBytes(): number {
    return this.isResident ? 0 : (this.length ?? this.position) - this.position;
  }

  /** The next `count` bytes, left unread. Fewer at the end of the source. */
  async peek(count: number): Promise<Uint8Array> {
    if (this.pending.length < count && !this.resident) {
      const parts = this.pending.length > 0 ? [this.pending] : [];
      for (let length = this.pending.length; length < count;) {
        const part = await this.receive(this.position + length, count - length);
        if (!part) break;
        parts.push(part);
        length += part.length;
      }
      this.pending = parts.length === 1 ? parts[0] : concat(parts);
    }
    return this.pending.subarray(0, count);
  }

  /** The next `count` bytes. Fewer at the end of the source. For a count that a file states, use `copy`. */
  async read(count: number): Promise<Uint8Array> {
    const bytes = await this.peek(count);
    this.pending = this.pending.subarray(bytes.length);
    this.position += bytes.length;
    return bytes;
  }

  /** Whatever comes next, up to `limit` bytes, without copying. Empty at the end of the source. */
  async chunk(limit: number): Promise<Uint8Array> {
    await this.peek(1);
    return this.read(Math.min(limit, this.pending.length));
  }

  /** Passes over `count` bytes without holding them. Returns false if the source ends first. */
  async skip(count: number): Promise<boolean> {
    const target = this.position + count;
    if (this.canSeek) this.seek(target);
    while (this.position < target) if ((await this.chunk(target - this.position)).length === 0) return false;
    return true;
  }

  /** Goes to `position`, or to the end if that comes first. */
  seek(position: number): void {
    const target = Math.min(position, this.length as number);
    const step = target - this.position;
    if (this.resident) this.pending = this.resident.bytes.subarray(target - this.resident.start);
    else if (step >= 0 && step <= this.pending.length) this.pending = this.pending.subarray(step);
    else [this.pending, this.readAhead] = [NO_BYTES, READ_AHEAD.least];
    this.position = target;
  }

  /** Any range, without moving. Fewer bytes where it passes the end. The caller counts them. */
  async readAt(offset: number, count: number): Promise<Uint8Array> {
    const length = clamp((this.length as number) - offset, 0, count);
    const { start, bytes } = this.resident ?? { start: this.position, bytes: this.pending };
    if (length === 0) return NO_BYTES;
    if (offset >= start && offset + length <= start + bytes.length)
      return bytes.subarray(offset - start, offset - start + length);
    const reader = this.reader as RangeReader;
    const held = this.window ? await this.window.at(offset, length) : reader.held(offset);
    if (this.window) reader.keep(offset, held.subarray(0, length));
    return held.length >= length ? held.subarray(0, length) : reader.fetch(offset, length);
  }

  /** Lets `look` read on in a stream, and then goes back. What it read is claimed, since it must be kept until it is read again. */
  async lookAhead<T>(look: (input: Input) => Promise<T>): Promise<T> {
    const { position } = this;
    const seen = [this.pending];
    this.seen = seen;
    const result = await look(this);
    [this.seen, this.position, this.pending] = [undefined, position, concat(seen)];
    return result;
  }

  /** Puts back bytes that were just read. */
  unread(bytes: Uint8Array): void {
    if (this.resident) this.seek(this.position - bytes.length);
    else {
      this.position -= bytes.length;
      this.pending = concat([bytes, this.pending]);
    }
  }

  /** The next `count` bytes as the job's own, claimed before they are read. Fewer at the end of the source. */
  async copy(count: number): Promise<Uint8Array> {
    const { account } = this.job;
    if (this.length !== undefined) {
      const length = Math.min(count, this.length - this.position);
      await account.claim(length, count === Number.POSITIVE_INFINITY);
      return this.fill(length);
    }
    const parts: Uint8Array[] = [];
    for (let left = count; left > 0;) {
      const part = await this.chunk(left);
      if (part.length === 0) break;
      await account.claim(2 * part.length); // The parts and their join.
      parts.push(part);
      left -= part.length;
    }
    const whole = concat(parts);
    account.unclaim(whole.length);
    return whole;
  }

  /** Brings all that is left into memory. After the plan, that must have stated `gatherBytes`. */
  async gather(): Promise<void> {
    if (this.resident) return;
    const { position, gatherBytes } = this;
    const isStated = this.job.account.isPlanned && this.length !== undefined;
    if (isStated) this.job.arena.hold(gatherBytes);
    const bytes = await (isStated ? this.fill(gatherBytes) : this.copy(Number.POSITIVE_INFINITY));
    this.position = position;
    this.settle(bytes);
  }

  /** Makes `length` known, for a reader that will gather the file and must say how much that takes. */
  async measure(): Promise<void> {
    if (this.length === undefined) await this.gather();
  }

  /** Reads everything that is left, by `gather`. */
  async rest(): Promise<Uint8Array> {
    await this.gather();
    return this.read(this.pending.length);
  }

  /** Tells a stream that no more is wanted. */
  close(): void {
    this.chunks?.close();
    this.chunks = undefined;
  }

  private settle(bytes: Uint8Array): void {
    this.resident = { start: this.position, bytes };
    this.pending = bytes;
    this.length = this.position + bytes.length;
  }

  private async fill(count: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(count);
    for (let filled = 0; filled < count;) {
      const part = await this.chunk(count - filled);
      if (part.length === 0) return bytes.subarray(0, filled);
      bytes.set(part, filled);
      filled += part.length;
    }
    return bytes;
  }

  private requireRead(bytes: number): void {
    const limit = this.job.limits.inputBytes;
    // A file that is within the limit stays so, however often a part of it is read.
    if (this.isHeldWhole || bytes <= limit || (this.length as number) <= limit) return;
    const advice = "Ask for a smaller region or scale, or raise limits.inputBytes.";
    throw new BlockwaveError("too-large", `This job would read more than the limit of ${limit} bytes. ${advice}`, {
      data: { reason: "limit-exceeded", limit: "inputBytes", actual: bytes, maximum: limit },
    });
  }

  private requireSize(bytes: number): void {
    const limit = this.job.limits.inputBytes;
    if (bytes <= limit) return;
    const advice = "Use a smaller file or raise limits.inputBytes.";
    throw new BlockwaveError("too-large", `This file has more than the limit of ${limit} bytes. ${advice}`, {
      data: { reason: "limit-exceeded", limit: "inputBytes", actual: bytes, maximum: limit },
    });
  }

  /** The bytes at `offset`, where those that have come end. Nothing at the end of the source. */
  private async receive(offset: number, wanted: number): Promise<Uint8Array | undefined> {
    if (this.reader) {
      const held = this.reader.held(offset);
      if (held.length > 0) return held;
      const ahead = Math.min(this.readAhead, this.job.limits.inputBytes);
      const part = await this.readAt(offset, Math.max(wanted, ahead));
      if (offset === 0 && !this.isHeldWhole && !this.window) this.head = part;
      this.readAhead = Math.min(2 * this.readAhead, READ_AHEAD.most);
      return part.length > 0 ? part : undefined;
    }
    const part = this.chunks && (await this.job.account.fromSource(this.chunks.next()));
    if (!part) this.chunks = undefined;
    this.received += part?.length ?? 0;
    this.requireSize(this.received);
    if (this.received > (this.length ?? Infinity))
      throw invalidOption(`The source stream has more than the ${this.length} bytes of its size.`);
    if (part && this.seen) {
      await this.job.account.claim(2 * part.length);
      this.seen.push(part);
    }
    return part;
  }
}
