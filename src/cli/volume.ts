// `blockwave transform dct3`, which takes frames where the other transforms take a picture.

import { invalidOption } from "../errors.ts";
import { type DecodeOptions, decodeFrames } from "../index.ts";
import type { Volume } from "../transforms/dct3.ts";
import { lumaOf } from "../transforms/pictures.ts";
import type { Image, Report } from "../types.ts";
import { openSource } from "./files.ts";
import { withLimits } from "./video.ts";

/** The luma of the first `most` frames or pages of a file, centred on zero. */
export async function readVolume(
  path: string,
  most: number,
  common: DecodeOptions,
): Promise<Volume<Int16Array> & Pick<Image, "depth"> & Pick<Report, "diagnostics">> {
  const { source, limits } = await withLimits(openSource(path), common);
  const planes: ReturnType<typeof lumaOf>[] = [];
  let diagnostics: Report["diagnostics"] = [];
  let depth: Image["depth"] = 8;
  for await (const frame of decodeFrames(source, { ...common, limits })) {
    const { width, height } = planes[0] ?? frame;
    if (frame.width !== width || frame.height !== height)
      throw invalidOption(`The pages of ${path} differ in size, so they are no volume.`);
    ({ diagnostics, depth } = frame);
    if (planes.push(lumaOf(frame)) === most) break;
  }
  const [{ width, height }] = planes;
  const data = new Int16Array(planes.length * width * height);
  for (const [index, plane] of planes.entries()) data.set(plane.data, index * width * height);
  return { width, height, frames: planes.length, data, depth, diagnostics };
}
