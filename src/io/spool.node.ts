// A spool in the folder for temporary files. Its name is removed at once, so it goes with the process, however that ends.

import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasPermission } from "../backends/permissions.node.ts";
import { BlockwaveError, messageOf } from "../errors.ts";
import type { Spool, SpoolMaker } from "./spool.ts";

function attempt<T>(work: () => T): T {
  try {
    return work();
  } catch (cause) {
    const advice = "Make room there, or set TMPDIR to another folder.";
    throw new BlockwaveError("io", `A temporary file in ${tmpdir()} failed: ${messageOf(cause)}. ${advice}`, { cause });
  }
}

export class FileSpool implements Spool {
  length = 0;
  private file: number | undefined;

  constructor() {
    const path = join(tmpdir(), `blockwave-${crypto.randomUUID()}.tmp`);
    this.file = attempt(() => openSync(path, "wx+", 0o600));
    attempt(() => unlinkSync(path));
  }

  append(bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length;)
      done += attempt(() => writeSync(this.file as number, bytes, done, bytes.length - done, this.length + done));
    this.length += bytes.length;
  }

  readInto(target: Uint8Array, offset: number): void {
    attempt(() => {
      if (readSync(this.file as number, target, 0, target.length, offset) < target.length)
        throw new Error("it ends early");
    });
  }

  clear(): void {
    this.length = 0;
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }
}

export function spoolMaker(): SpoolMaker {
  return ["read", "write", "env"].every((name) => hasPermission({ name })) ? () => new FileSpool() : undefined;
}
