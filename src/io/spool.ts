// Bytes that wait on a disk, because a job's memory could not hold them.

export interface Spool {
  readonly length: number;
  append(bytes: Uint8Array): void;
  /** Fills `target` from `offset` on. */
  readInto(target: Uint8Array, offset: number): void;
  /** Starts again from nothing. */
  clear(): void;
  close(): void;
}

/** Undefined where there is no disk. Each runtime has its own. */
export type SpoolMaker = (() => Spool) | undefined;
