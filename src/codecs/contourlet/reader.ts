// Reads .bwv files of method 3, a tile at a time.
import type { Fields } from "../../bwv/fields.ts";
import { type BytePlane, colorSizes, newPlane, rowOf, type Size, scaledSize } from "../../bwv/planes.ts";
import { type Advance, bwvReader, openFile, type PlaneDecoder } from "../../bwv/read.ts";
import { clamp } from "../../core/bytes.ts";
import type { Open } from "../../core/codec.ts";
import { firstTile, METHOD, readLayout, repeatsOf, requireModestPadding, tileCount, tilesOf } from "./layout.ts";
import { decodeTiles } from "./tile-parts.ts";
import { requireEnd, TileReader } from "./tile-reader.ts";

export const open: Open = async (input, job) => {
  const file = await openFile(input, METHOD);
  const layout = readLayout(file.parameters);
  const sizes = colorSizes(file.header);
  const repeats = repeatsOf(sizes, layout);

  const readPlane = async (fields: Fields, size: Size, scale: number, advance: Advance): Promise<BytePlane> => {
    requireModestPadding(job, size, layout);
    const kernels = await job.kernels("contourlet");
    const plane = newPlane(job.arena, scaledSize(size, scale));
    const count = tileCount(size, layout);
    let done = 0;
    for (const tile of tilesOf(size, layout)) {
      const progress = { advance: (part: number) => advance((done + part) / count), repeats };
      await new TileReader(tile, layout, scale).read(job, fields, progress, (address, y, width) =>
        kernels.storeRow(rowOf(plane, tile.y * scale + y) + tile.x * scale, address, width),
      );
      done++;
    }
    requireEnd(fields);
    return plane;
  };

  const decoder: PlaneDecoder = {
    nativeScale: (wanted) => 2 ** clamp(Math.ceil(Math.log2(wanted)), -layout.directions.length, 0),
    isCosited: true,
    pace: { sample: 50 },
    workingSet: (_, scale) =>
      Math.max(...sizes.map((size) => new TileReader(firstTile(size, layout), layout, scale).workingSet)),
    decode: (payload, size, { scale }, advance) => readPlane(payload, size, scale, advance),
    decodeTogether(payloads, _, { scale }, advance) {
      requireModestPadding(job, sizes[0], layout);
      return decodeTiles(job, layout, payloads, sizes, scale, advance);
    },
  };
  return bwvReader(file, "contourlet", decoder, input, job);
};
