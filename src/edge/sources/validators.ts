// What an origin last said of each picture, so that asking whether it has changed costs no download.
import { localCache } from "../exchange.ts";
import { digest } from "../variant.ts";

/** The headers of a 200 that a 304 stands for. */
export type Known = [name: string, value: string][];

const KEPT_HEADERS = ["ETag", "Last-Modified", "Content-Length", "Content-Encoding", "Content-Type", "Accept-Ranges"];
const MOST_IN_MEMORY = 4096;
const LONGEST_RECORD = 1024;

const inMemory = new Map<string, Known>();

function hold(name: string, known: Known): void {
  inMemory.delete(name);
  inMemory.set(name, known);
  if (inMemory.size > MOST_IN_MEMORY) inMemory.delete(inMemory.keys().next().value as string);
}

/** `home` is the service's own origin, under which the data centre's cache shares a record among isolates. */
export async function recall(url: URL, home: string | undefined): Promise<Known | undefined> {
  const name = await digest(url.href);
  if (inMemory.has(name) || !home) return inMemory.get(name);
  const stored = await localCache()
    ?.match(`${home}/image/cached/source/${name}`)
    .catch(() => undefined);
  const known = (await stored?.json()) as Known | undefined;
  if (known) hold(name, known);
  return known;
}

export async function remember(url: URL, headers: Headers, home: string | undefined): Promise<void> {
  const name = await digest(url.href);
  const known = KEPT_HEADERS.flatMap(
    (header): Known => (headers.has(header) ? [[header, headers.get(header) as string]] : []),
  );
  const record = JSON.stringify(known);
  if (record.length > LONGEST_RECORD || record === JSON.stringify(inMemory.get(name))) return;
  hold(name, known);
  const response = new Response(record, { headers: { "Cache-Control": "public, max-age=31536000" } });
  if (home)
    await localCache()
      ?.put(`${home}/image/cached/source/${name}`, response)
      .catch(() => undefined);
}
