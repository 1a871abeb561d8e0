// Reads .bwv files of method 2. Maps have no resolution of their own, so they are drawn at the size asked for.

import type { Fields } from "../../bwv/fields.ts";
import { type BytePlane, newPlane, rowOf, type Size, scaledSize } from "../../bwv/planes.ts";
import { type Advance, bwvReader, openFile, type PlaneDecoder } from "../../bwv/read.ts";
import { inWorkspace } from "../../bwv/workspace.ts";
import { clamp } from "../../core/bytes.ts";
import type { Open } from "../../core/codec.ts";
import type { Job } from "../../core/job.ts";
import { type Layout, largestTile, levelsOf, METHOD, readLayout } from "./layout.ts";
import { eachTile, listBytes } from "./plane.ts";

/** Scales run from 2^-MAX_ZOOM to 2^MAX_ZOOM. */
const MAX_ZOOM = 2;

/** The least zoom, from the one wanted up, at which every range and domain starts on a whole sample. */
function canvasZoom(layout: Layout, scale: number): number {
  const lengths = [2 ** layout.leafLevel, ...levelsOf(layout).map((level) => layout.domainSteps[level - 1])];
  let zoom = Math.log2(scale);
  while (lengths.some((length) => !Number.isInteger(length * 2 ** zoom))) zoom++;
  return zoom;
}

async function drawPlane(
  fields: Fields,
  size: Size,
  layout: Layout,
  scale: number,
  job: Job,
  advance: Advance,
): Promise<BytePlane> {
  const kernels = await job.kernels("fractal");
  const zoom = canvasZoom(layout, scale);
  const shrink = zoom - Math.log2(scale);
  let plane: BytePlane | undefined;
  await eachTile(fields, size, layout, { job, kernels }, (tile) =>
    inWorkspace(job, async (space) => {
      const { width, height } = scaledSize(tile, 2 ** zoom);
      const canvas = space.alloc(2 * width * height);
      const { lists, iterations, softening, from, to } = tile;
      for (const { address, count } of lists) kernels.drawMeans(canvas, width, zoom, address, count);
      // Each doubling of the size takes one more pass to fill with detail.
      const passes = iterations + zoom;
      for (let pass = 0; pass < passes; pass++) {
        for (const { address, count } of lists) kernels.applyMaps(canvas, width, zoom, address, count);
        await advance(from + ((to - from) * (pass + 1)) / passes);
      }
      if (zoom >= 0)
        for (const { address, count } of lists) kernels.softenEdges(canvas, width, zoom, address, count, softening);

      plane ??= newPlane(job.arena, scaledSize(size, scale));
      const [left, top] = [tile.x * scale, tile.y * scale];
      const count = Math.min(tile.width * scale, plane.width - left);
      for (let y = 0; y < Math.min(tile.height * scale, plane.height - top); y++)
        kernels.finishRow(rowOf(plane, top + y) + left, count, canvas + 2 * width * (y << shrink), width, shrink);
    }),
  );
  return plane as BytePlane;
}

export const open: Open = async (input, job) => {
  const file = await openFile(input, METHOD);
  const layout = readLayout(file.parameters);
  const decoder: PlaneDecoder = {
    nativeScale: (wanted) => 2 ** clamp(Math.ceil(Math.log2(wanted)), -MAX_ZOOM, MAX_ZOOM),
    pace: { sample: 40 },
    workingSet(size, scale) {
      const tile = largestTile(size, layout);
      const canvas = 2 * tile.width * tile.height * 4 ** canvasZoom(layout, scale);
      return canvas + listBytes(tile, layout) + 2 * (tile.width + tile.height);
    },
    decode: (payload, size, { scale }, advance) => drawPlane(payload, size, layout, scale, job, advance),
  };
  return bwvReader(file, "fractal", decoder, input, job);
};
