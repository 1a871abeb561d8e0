// Makes a PNG smaller with the same pixels. It works on the file's own chunks, so all that it does not know can stay.

import { concat, latin1 } from "../../../core/bytes.ts";
import type { Optimizer } from "../../../core/codec.ts";
import type { Job } from "../../../core/job.ts";
import { gather } from "../../../core/rows.ts";
import { Input } from "../../../io/input.ts";
import { sumNeeds } from "../../../memory/need.ts";
import { readChunks } from "../chunks.ts";
import { PixelData } from "../data.ts";
import { PALETTE_TYPE, SIGNATURE } from "../format.ts";
import { bigEndian, colorTypeOf, Packer } from "../pack.ts";
import { readRows, rowsNeed, shapeOf } from "../rows.ts";
import { FRAME_TYPES, restore, splitChunks, strip } from "./chunk-list.ts";
import { reducingNeed, storagesOf } from "./reduce.ts";
import { searchingNeed, smallestData } from "./search.ts";

async function rewrite(file: Uint8Array, effort: number, job: Job): Promise<Uint8Array | undefined> {
  const { chunks } = splitChunks(file);
  if (chunks.some(({ type }) => FRAME_TYPES.includes(type))) return undefined;
  const input = new Input(file, job);
  const png = await readChunks(input, job);
  const shape = shapeOf(png);
  const own = { held: 3 * file.length };
  await job.reserve(
    sumNeeds([rowsNeed(png), reducingNeed(shape), searchingNeed(shape, file.length, effort), Packer.NEED, own]),
  );
  const data = await PixelData.open(input, job);
  data.start(png.firstData);
  const raster = await gather(await readRows(png, data, { partial: false }, job, job.arena.scope()), job);

  const packer = await Packer.open(job);
  // A profile is for grey or for colour, so the picture stays what it is.
  const keepsKind = chunks.some(({ type }) => type === "iCCP");
  const storages = await storagesOf(
    raster,
    { keepsKind, palette: png.colorType === PALETTE_TYPE ? png.palette : undefined },
    job,
  );
  const { storage, stream } = await smallestData(storages, { effort, mostBytes: file.length }, packer, job);
  if (!stream) return undefined;
  const { rows, palette, key } = storage;
  const fields = Uint8Array.of(rows.depth, palette ? PALETTE_TYPE : colorTypeOf(rows.channels), 0, 0, 0);
  const output = concat([
    latin1(SIGNATURE),
    packer.chunk("IHDR", bigEndian(rows.width, rows.height), fields),
    ...(palette ? packer.paletteChunks({ colors: palette, hasAlpha: false }) : []),
    ...(key ? [packer.chunk("tRNS", Uint8Array.from(key.flatMap((sample) => [sample >> 8, sample])))] : []),
    packer.chunk("IDAT", ...stream),
    packer.chunk("IEND"),
  ]);
  return restore(output, file, true);
}

/** An animation is written again, unless it has a picture beside its frames for viewers that show none. */
function isWrittenAgain(file: Uint8Array): boolean {
  const types = splitChunks(file).chunks.map(({ type }) => type);
  return types.slice(0, types.indexOf("IDAT")).includes("fcTL");
}

export const optimizer: Optimizer = { strip, rewrite, restore, isWrittenAgain };
