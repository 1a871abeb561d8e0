// Keeps the Hono app's variants in a folder, up to a size. The least recently used go first.
// An entry is one file: a line of JSON, and then the bytes. It appears by a rename, so a kill leaves it whole or absent.
import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { readFile, rename, rm, utimes, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { concat } from "../core/bytes.ts";
import type { R2Bucket, R2Object } from "../edge/bindings.ts";
import { BlockwaveError, invalidOption, messageOf } from "../errors.ts";
import { pathOf } from "./path.ts";

export interface DiskCacheOptions {
  /** Default 1 GiB. */
  maxBytes?: number;
}

/** Only files that end so are ever removed, so the folder may hold others. */
const SUFFIX = { whole: ".variant", unfinished: ".variant-part" };
const NEWLINE = 10;

const nameOf = (key: string): string => encodeURIComponent(key) + SUFFIX.whole;

/** The entries' sizes by their names, oldest first. What a killed process left unfinished goes. */
function survey(path: string): Map<string, number> {
  try {
    mkdirSync(path, { recursive: true });
    const names = readdirSync(path);
    for (const name of names) if (name.endsWith(SUFFIX.unfinished)) rmSync(join(path, name), { force: true });
    const entries = names
      .filter((name) => name.endsWith(SUFFIX.whole))
      .map((name) => ({ name, size: 0, mtimeMs: 0, ...statSync(join(path, name), { throwIfNoEntry: false }) }));
    return new Map(entries.sort((a, b) => a.mtimeMs - b.mtimeMs).map(({ name, size }) => [name, size]));
  } catch (cause) {
    throw new BlockwaveError("io", `${path} cannot be used as a cache: ${messageOf(cause)}.`, { cause });
  }
}

/** Nothing for a file that a power cut or another program has spoilt. */
function parse(file: Uint8Array): { object: R2Object; bytes: Uint8Array } | undefined {
  const end = file.indexOf(NEWLINE);
  try {
    const object: R2Object = JSON.parse(new TextDecoder().decode(file.subarray(0, end)));
    return object.size === file.length - end - 1 ? { object, bytes: file.subarray(end + 1) } : undefined;
  } catch {
    return undefined;
  }
}

/**
 * A store for the app's `variants`, which lasts from one run to the next. Give each process a folder of its own.
 * @example const app = blockwave({ bucket: folder("photos"), variants: diskCache(".cache", { maxBytes: 5e9 }) });
 */
export function diskCache(place: string | URL, { maxBytes = 2 ** 30 }: DiskCacheOptions = {}): R2Bucket {
  if (!(maxBytes >= 0)) throw invalidOption(`maxBytes must be a number from 0, not ${maxBytes}.`);
  const path = resolve(pathOf(place));
  const sizes = survey(path);
  /** With the files that are being written. */
  let total = [...sizes.values()].reduce((sum, size) => sum + size, 0);

  function forget(name: string): void {
    total -= sizes.get(name) ?? 0;
    sizes.delete(name);
  }
  function remove(name: string): void {
    forget(name);
    rmSync(join(path, name), { force: true });
  }
  function makeRoom(bytes: number): boolean {
    for (const name of sizes.keys()) {
      if (total + bytes <= maxBytes) break;
      remove(name);
    }
    return total + bytes <= maxBytes;
  }
  async function load(key: string): Promise<ReturnType<typeof parse>> {
    const name = nameOf(key);
    const file = sizes.has(name) ? await readFile(join(path, name)).catch(() => undefined) : undefined;
    const size = sizes.get(name);
    if (!file || size === undefined) return undefined;
    sizes.delete(name);
    sizes.set(name, size);
    // The order of use outlasts the process in the files' times. If that fails, only the order suffers.
    utimes(join(path, name), new Date(), new Date()).catch(() => undefined);
    return parse(file);
  }
  makeRoom(0);

  return {
    isLocal: true,
    maxBytes,
    head: async (key) => (await load(key))?.object ?? null,
    async get(key) {
      const entry = await load(key);
      return entry
        ? { ...entry.object, body: new Response(entry.bytes as Uint8Array<ArrayBuffer>).body as ReadableStream }
        : null;
    },
    async put(key, bytes, options) {
      const object: R2Object = { key, etag: crypto.randomUUID(), size: bytes.length, ...options };
      const file = concat([new TextEncoder().encode(`${JSON.stringify(object)}\n`), bytes]);
      if (file.length > maxBytes || !makeRoom(file.length)) return;
      const [name, unfinished] = [nameOf(key), join(path, object.etag + SUFFIX.unfinished)];
      total += file.length;
      try {
        mkdirSync(path, { recursive: true });
        await writeFile(unfinished, file);
        await rename(unfinished, join(path, name));
      } catch (error) {
        total -= file.length;
        await rm(unfinished, { force: true });
        throw error;
      }
      forget(name);
      sizes.set(name, file.length);
    },
    async list({ prefix }) {
      const found = [...sizes].filter(([name]) => name.startsWith(encodeURIComponent(prefix)));
      return {
        objects: found.map(([name, size]) => ({
          key: decodeURIComponent(name.slice(0, -SUFFIX.whole.length)),
          etag: "",
          size,
        })),
      };
    },
    async delete(keys) {
      for (const key of keys) remove(nameOf(key));
    },
  };
}
