// Chooses how a source is read: by ranges where its format gains from that and its keeper gives them, or else as a stream.

import { CODECS } from "../../codecs/index.ts";
import { raceSignal } from "../../core/deadline.ts";
import { peeked } from "../../io/peek.ts";
import { HEAD_BYTES } from "../../io/url.ts";
import { indexOf } from "../../memory/indexes.ts";
import type { ByteSource, Source } from "../../types.ts";
import { IgnoresRanges, type Original } from "./original.ts";

const RANGED = CODECS.filter(({ traits }) => traits.readsRanges);
const EXTENSIONS = RANGED.flatMap(({ extensions, bareExtensions = [] }) => [...extensions, ...bareExtensions]);

const readsRanges = (head: Uint8Array): boolean => RANGED.some(({ sniff }) => sniff(head));

/** A name only decides what is asked for first. The bytes decide the rest. */
export const suggestsRanges = (name: string): boolean =>
  EXTENSIONS.includes(name.split(".").pop()?.toLowerCase() ?? "");

/** Nothing where the server turns out to ignore ranges. */
async function headOf(original: Original, ranges: ByteSource): Promise<Uint8Array | undefined> {
  try {
    original.head ??= await ranges.read(0, Math.min(ranges.size, HEAD_BYTES));
  } catch (error) {
    if (!(error instanceof IgnoresRanges)) throw error;
    original.ranges = undefined;
  }
  return original.head;
}

type Opened = Awaited<ReturnType<typeof peeked>>;

async function chooseSource(original: Original): Promise<Opened> {
  const { ranges } = original;
  if (!ranges?.size) return peeked(await original.open());
  const known = indexOf(ranges).runs.from(0);
  if (known.length > 0) original.head ??= known;
  if (!original.head && !suggestsRanges(original.id)) {
    const opened = await peeked(await original.open());
    if (!readsRanges(opened.head)) return opened;
    opened.close?.();
  }
  original.close();
  const head = await headOf(original, ranges);
  if (!head || !readsRanges(head)) return peeked(await original.open());
  const read: ByteSource["read"] = async (offset, length) =>
    offset + length <= head.length ? head.slice(offset, offset + length) : ranges.read(offset, length);
  return { head, source: { ...ranges, read } };
}

/** For a job that may need only a part of the picture. `head` is its start. A photo takes no more requests for this. */
export const openPart = (original: Original, signal: AbortSignal | undefined): Promise<Opened> =>
  raceSignal(chooseSource(original), signal, ({ close }) => close?.());

export const openWhole = (original: Original, signal: AbortSignal | undefined): Promise<Source> =>
  raceSignal(original.open(), signal, original.close);
