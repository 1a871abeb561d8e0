// Names and saves results.
import { proxy } from "comlink";
import { describeError } from "../ui/messages.ts";
import type { Entry } from "../worker/zip.ts";
import { Runner } from "./runner.ts";
import { notice, packing, pending } from "./work.ts";

/** Long enough for a browser that asks where to save. */
const LINK_LIFE_MS = 60_000;
/** A page that reloads sooner than this might take a download with it. */
const HANDOVER_MS = 2000;

export function save(blob: Blob, path: string): void {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: path.split("/").at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), LINK_LIFE_MS);
  setTimeout(pending(), HANDOVER_MS);
}

/** It has a worker of its own, so it goes on whatever is closed or changed meanwhile. False if it failed. */
export async function saveZip(entries: Entry[]): Promise<boolean> {
  const runner = new Runner();
  const report = proxy((fraction: number) => {
    packing.value = fraction;
  });
  packing.value = 0;
  try {
    save(await runner.run(new AbortController().signal, (jobs) => jobs.zip(entries, report)), "blockwave.zip");
    return true;
  } catch (error) {
    notice.value = `The zip could not be made. ${describeError(error)}`;
    return false;
  } finally {
    runner.end();
    packing.value = undefined;
  }
}
