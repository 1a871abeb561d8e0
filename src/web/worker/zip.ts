// Packs a batch's results. They are compressed already, so they are stored as they are.
import { Zip, ZipPassThrough } from "fflate";

/** Counts and offsets have 16 and 32 bits. fflate writes no wider ones, and would let them wrap. */
const MAX_FILES = 0xfffe;
const MAX_BYTES = 4e9;
/** Unless a zip says that Unix made it, Debian's unzip takes its names for a DOS code page, though they are marked as UTF-8. */
const AS_ON_UNIX = { os: 3, attrs: 0o100644 * 2 ** 16 };

export interface Entry {
  path: string;
  blob: Blob;
}

export async function zipOf(files: Entry[], report: (fraction: number) => void): Promise<Blob> {
  const total = files.reduce((sum, { blob }) => sum + blob.size, 0);
  if (files.length > MAX_FILES || total > MAX_BYTES)
    throw new RangeError(`A zip holds at most ${MAX_FILES} files and ${MAX_BYTES / 1e9} GB. Open fewer at a time.`);
  const parts: Blob[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    parts.push(new Blob([chunk as Uint8Array<ArrayBuffer>]));
  });
  let done = 0;
  for (const { path, blob } of files) {
    const entry = Object.assign(new ZipPassThrough(path), AS_ON_UNIX);
    zip.add(entry);
    entry.push(new Uint8Array(await blob.arrayBuffer()), true);
    done += blob.size;
    report(done / total);
  }
  zip.end();
  return new Blob(parts, { type: "application/zip" });
}
