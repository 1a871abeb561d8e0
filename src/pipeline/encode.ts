// Plans `encode`.

import { DEFAULT_FORMATS, FORMATS } from "../codecs/index.ts";
import type { Reader } from "../core/codec.ts";
import { imageOf } from "../core/image.ts";
import type { Job } from "../core/job.ts";
import { FileSink } from "../io/sink.ts";
import { isForArchives, toStore } from "../metadata/policy.ts";
import type { EncodeOptions } from "../options/schema.ts";
import type { Metadata, Plane } from "../types.ts";
import { writeChosen } from "./auto.ts";
import { decodeToPlanes } from "./decode.ts";
import { defaultFormat } from "./formats.ts";
import { openPicture } from "./picture.ts";
import { Plan } from "./plan.ts";
import { orient } from "./stages/orient.ts";
import { finishFile, fitMetadata, type Written, writeOptions } from "./write.ts";

export async function encodePicture(reader: Reader, options: EncodeOptions, job: Job): Promise<Written> {
  const { format = defaultFormat(reader.header, options, reader), lossless, isAuto } = options;
  const {
    colorSpace = lossless || isForArchives(options) || (!isAuto && FORMATS[format].traits.keepsSamples)
      ? "source"
      : "srgb",
  } = options;
  const plan = new Plan(reader, options, job);
  const { width, height } = reader.header;
  plan.select(1, { x: 0, y: 0, width, height });
  const { depth = "source" } = options;
  if (lossless && reader.altersSamples && !options.window && depth === "source") {
    const { writer } = await FORMATS[format].writer();
    const isUpright = !Object.values(plan.upright).includes(true);
    if (writer.writePlanes && reader.planesSuffice && isUpright && colorSpace === "source") {
      const planes = await decodeToPlanes(reader, options, job);
      // The writer's plan takes the place of the reader's, of which only the planes stay.
      const bytes = planes.reduce((sum, { data }) => sum + data.byteLength, 0);
      job.arena.releaseAll();
      job.account.keep(bytes);
      return encodePlanes(planes, options, job, toStore(plan.metadata, options));
    }
    job.warn(
      "samples-converted",
      reader.planes
        ? "This file's components were turned into pixels. Use decodePlanes for their exact samples."
        : "This file's CMYK or CIELab colours were turned into RGB, so the copy is not exact.",
      { conversion: reader.planes ? "components-to-pixels" : "to-rgb" },
    );
  }
  if (colorSpace === "srgb") plan.convertToSrgb();
  if (depth !== "source") plan.setDepth(depth, true);
  plan.chain.add((shape) => orient(shape, plan.upright));
  return writeChosen(plan, isAuto ? options : { ...options, format }, job);
}

export async function encodePlanes(
  planes: Plane[],
  options: EncodeOptions,
  job: Job,
  metadata: Metadata = {},
): Promise<Written> {
  const { format = DEFAULT_FORMATS.planes } = options;
  const { writer } = await FORMATS[format].writer();
  const forPixels = (["targetScore", "window"] as const).find((name) => options[name] !== undefined);
  if (!writer.writePlanes || forPixels)
    return encodePicture(await openPicture(imageOf(planes, writer.writePlanes && forPixels), job), options, job);
  if (typeof options.depth === "number" && planes.some(({ depth }) => depth !== options.depth))
    job.warn("option-ignored", "Planes keep their depth, so the option depth was not applied.", { option: "depth" });
  const size = {
    width: Math.min(...planes.map((plane) => plane.width * plane.dx)),
    height: Math.min(...planes.map((plane) => plane.height * plane.dy)),
  };
  job.requirePixels("picture", size.width, size.height);
  const settings = writeOptions(options, format, size, metadata);
  const channels = planes.length < 3 ? 1 : 3;
  job.addDiagnostics(...fitMetadata(settings, writer, { ...size, channels }));
  return finishFile(
    await writer.writePlanes(planes, settings, job),
    new FileSink(job, 0, options.sink),
    settings,
    size,
  );
}
