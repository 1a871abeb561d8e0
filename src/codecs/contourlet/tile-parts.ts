// Tiles on many threads. The tiles of all a picture's planes are independent, so they are dealt out together, largest first.
// With a GPU, the encoder transforms every tile there and the helpers code them. The decoder's GPU takes whole tiles.

import { Fields } from "../../bwv/fields.ts";
import {
  type BytePlane,
  copyIn,
  copyOut,
  newPlane,
  planeBytes,
  rowOf,
  type Size,
  scaledSize,
} from "../../bwv/planes.ts";
import type { Advance } from "../../bwv/read.ts";
import { inWorkspace } from "../../bwv/workspace.ts";
import { concat } from "../../core/bytes.ts";
import { Crew, type Member } from "../../core/crew.ts";
import type { Job } from "../../core/job.ts";
import type { Rect } from "../../types.ts";
import { firstTile, type Layout, METHOD, tilesOf } from "./layout.ts";
import { areaOf } from "./program.ts";
import { requireEnd, TileReader, tileBytesOf } from "./tile-reader.ts";
import { TileWriter } from "./tile-writer.ts";

/** To transform and code a sample, or to decode it. */
const MS_PER_SAMPLE = 4e-5;
/** A tile's samples are in a message, in a plane, and on their way back. */
const SAMPLE_COPIES = 3;
/** The coefficients of a helper's tile, and of its next. */
const TILES_IN_MESSAGES = 2;

export class TileWorker {
  constructor(
    private readonly job: Job,
    private readonly layout: Layout,
    private readonly pause = (): Promise<void> => job.checkpoint("tile", 0),
  ) {}

  async encode(size: Size, samples: Uint8Array, lambda: number): Promise<Uint8Array> {
    const { job } = this;
    const scope = job.arena.scope();
    const [writer, plane, whole] = [new TileWriter(size, this.layout), newPlane(scope, size), { x: 0, y: 0, ...size }];
    copyIn(plane, whole, samples);
    const address = scope.alloc(writer.bytes);
    await writer.analyze(job, plane, whole, address, 1);
    const bytes = await writer.write(job, address, lambda, this.pause);
    scope.release();
    return bytes;
  }

  /** The second half of `encode`. */
  write(size: Size, coefficients: Uint8Array, lambda: number): Promise<Uint8Array> {
    const writer = new TileWriter(size, this.layout);
    return inWorkspace(this.job, (space) => writer.write(this.job, space.put(coefficients), lambda, this.pause));
  }

  async decode(size: Size, bytes: Uint8Array, scale: number): Promise<Uint8Array> {
    const { job } = this;
    const kernels = await job.kernels("contourlet");
    const scope = job.arena.scope();
    const plane = newPlane(scope, scaledSize(size, scale));
    const progress = { advance: this.pause, repeats: 1 };
    await new TileReader(size, this.layout, scale).read(
      job,
      new Fields(bytes, METHOD.label),
      progress,
      (address, y, width) => kernels.storeRow(rowOf(plane, y), address, width),
    );
    const samples = copyOut(plane, { x: 0, y: 0, width: plane.width, height: plane.height });
    scope.release();
    return samples;
  }
}

interface PlacedTile {
  plane: number;
  tile: Rect;
}

const sizeOf = ({ tile: { width, height } }: PlacedTile): Size => ({ width, height });

const allTiles = (sizes: Size[], layout: Layout): PlacedTile[] =>
  sizes.flatMap((size, plane) => [...tilesOf(size, layout)].map((tile) => ({ plane, tile })));

/** Calls `work` for every tile, if there is a crew for them. */
async function dealTiles(
  job: Job,
  layout: Layout,
  tiles: PlacedTile[],
  each: { bytes: number; scale: number },
  work: (member: Member<TileWorker>, placed: PlacedTile, index: number) => Promise<void>,
  own?: (placed: PlacedTile, index: number) => Promise<void>,
): Promise<boolean> {
  const samples = tiles.reduce((sum, { tile }) => sum + areaOf(tile), 0) * each.scale ** 2;
  const bytesEach = each.bytes + SAMPLE_COPIES * planeBytes(tiles[0].tile);
  const wish = { count: tiles.length, workMs: job.timeOf({ cpuMs: samples * MS_PER_SAMPLE }), bytesEach };
  const crew = await Crew.hire<TileWorker>(job, "contourlet", wish, () => layout);
  const order = [...tiles.keys()].sort((a, b) => areaOf(tiles[b].tile) - areaOf(tiles[a].tile));
  await crew?.deal(
    tiles.length,
    (member, rank) => work(member, tiles[order[rank]], order[rank]),
    own && ((rank) => own(tiles[order[rank]], order[rank])),
  );
  crew?.close();
  return crew !== undefined;
}

function coefficientsOf(job: Job, layout: Layout, plane: BytePlane, tile: Rect): Promise<Uint8Array> {
  const writer = new TileWriter(tile, layout);
  return inWorkspace(job, async (space) => {
    const coefficients = new Uint8Array(writer.bytes);
    await writer.analyze(job, plane, tile, space.alloc(writer.bytes), 1, (bytes) => coefficients.set(bytes));
    return coefficients;
  });
}

/** Each plane's payload, or undefined where the job should code them by itself. */
export async function encodeTiles(
  job: Job,
  layout: Layout,
  planes: BytePlane[],
  lambdas: number[],
  advance: Advance,
): Promise<Uint8Array[] | undefined> {
  const tiles = allTiles(planes, layout);
  const coded: Uint8Array[] = [];
  const writers = planes.map((plane) => new TileWriter(firstTile(plane, layout), layout));
  const bytes = Math.max(
    ...writers.map((writer) => writer.workingSet + (job.usesGpu ? TILES_IN_MESSAGES * writer.bytes : 0)),
  );
  /** The job has room to transform one tile at a time. */
  let transformed: Promise<Uint8Array> = Promise.resolve(new Uint8Array(0));
  let done = 0;
  const wasDealt = await dealTiles(job, layout, tiles, { bytes, scale: 1 }, async (member, { plane, tile }, index) => {
    const { width, height } = tile;
    if (job.usesGpu) {
      transformed = transformed.then(() => coefficientsOf(job, layout, planes[plane], tile));
      coded[index] = await member.ask("write", { width, height }, await transformed, lambdas[plane]);
    } else coded[index] = await member.ask("encode", { width, height }, copyOut(planes[plane], tile), lambdas[plane]);
    await advance(++done / tiles.length);
  });
  return wasDealt
    ? planes.map((_, plane) => concat(coded.filter((_bytes, index) => tiles[index].plane === plane)))
    : undefined;
}

/** The planes at `scale`, or undefined where the job should decode them by itself. */
export async function decodeTiles(
  job: Job,
  layout: Layout,
  payloads: Uint8Array[],
  sizes: Size[],
  scale: number,
  advance: Advance,
): Promise<BytePlane[] | undefined> {
  const tiles = allTiles(sizes, layout);
  const fields = payloads.map((payload) => new Fields(payload, METHOD.label));
  const streams = tiles.map(({ plane }) => tileBytesOf(fields[plane]));
  for (const own of fields) requireEnd(own);
  const longest = streams.reduce((most, { length }) => Math.max(most, length), 0);
  const bytes =
    2 * longest + Math.max(...sizes.map((size) => new TileReader(firstTile(size, layout), layout, scale).workingSet));
  const planes: BytePlane[] = [];
  let done = 0;
  const keep = ({ plane, tile }: PlacedTile, samples: Uint8Array): Promise<void> => {
    job.requireLive();
    planes[plane] ??= newPlane(job.arena, scaledSize(sizes[plane], scale));
    copyIn(planes[plane], { x: tile.x * scale, y: tile.y * scale, ...scaledSize(tile, scale) }, samples);
    return advance(++done / tiles.length);
  };
  const here = new TileWorker(job, layout, () => advance(done / tiles.length));
  const wasDealt = await dealTiles(
    job,
    layout,
    tiles,
    { bytes, scale },
    async (member, placed, index) => keep(placed, await member.ask("decode", sizeOf(placed), streams[index], scale)),
    job.options.backend === "webgpu"
      ? async (placed, index) => keep(placed, await here.decode(sizeOf(placed), streams[index], scale))
      : undefined,
  );
  return wasDealt ? planes : undefined;
}
