// What jobs have learnt of files that they read by ranges, kept for later calls by each file's version. Nothing in it is
// pending or parsed: a job that finds its headers here reads them as it would from the file.
import { Runs } from "./runs.ts";

/** For all files together. */
const MOST_BYTES = 16 * 2 ** 20;
const BUDGET_SHARE = 1 / 16;
/** A file with no version has an index for one job, which only spares it reading a header twice. */
const MOST_PRIVATE_BYTES = 64 * 1024;

/** The least recently used first. */
const kept = new Map<string, FileIndex>();
let keptBytes = 0;

export class FileIndex {
  /** The file's headers and directories. */
  runs = new Runs();
  /** Offsets that the file does not list, so that they had to be found by reading it. */
  readonly tables = new Map<number, Float64Array>();
  private bytes = 0;

  constructor(private readonly key?: string) {}

  /** `budgetBytes` is that of the job's budget, of which all indexes take a small share. */
  keepRun(start: number, bytes: Uint8Array, budgetBytes?: number): void {
    if (this.runs.from(start).length >= bytes.length) return;
    if (this.admit(bytes.length + Runs.RUN_BYTES, budgetBytes)) this.runs.add(start, bytes.slice());
  }

  keepTable(name: number, table: Float64Array, budgetBytes?: number): void {
    if (this.key !== undefined && this.admit(table.byteLength + Runs.RUN_BYTES, budgetBytes))
      this.tables.set(name, table);
  }

  forget(): void {
    if (this.key !== undefined && kept.get(this.key) === this && kept.delete(this.key)) keptBytes -= this.bytes;
    this.runs = new Runs();
    this.tables.clear();
    this.bytes = 0;
  }

  private admit(bytes: number, budgetBytes = Number.POSITIVE_INFINITY): boolean {
    const { key } = this;
    const most = key === undefined ? MOST_PRIVATE_BYTES : Math.min(MOST_BYTES, BUDGET_SHARE * budgetBytes);
    // Another job may have started an index of the same file meanwhile.
    if (bytes > most || (key !== undefined && (kept.get(key) ?? this) !== this)) return false;
    if (this.bytes + bytes > most) this.forget();
    this.bytes += bytes;
    if (key === undefined) return true;
    kept.set(key, this);
    keptBytes += bytes;
    for (const other of kept.values()) if (keptBytes > most && other !== this) other.forget();
    return true;
  }
}

/** An empty one for a file that is not known. */
export function indexOf({ size, version }: { size: number; version?: string }): FileIndex {
  if (typeof version !== "string" || version === "") return new FileIndex();
  const key = `${size} ${version}`;
  const index = kept.get(key);
  if (!index) return new FileIndex(key);
  kept.delete(key);
  kept.set(key, index);
  return index;
}

export const indexesBytes = (): number => keptBytes;

export function dropIndexes(): void {
  for (const index of kept.values()) index.forget();
}
