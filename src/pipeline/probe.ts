// Implements `probe`.
import { FORMATS } from "../codecs/index.ts";
import { declaredProfile } from "../color/declared.ts";
import type { Header } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { hasAlpha } from "../core/rows.ts";
import { turnedSize, uprightTurn } from "../core/turn.ts";
import { exifDensity, orientationOf } from "../metadata/exif.ts";
import type { ProbeOptions } from "../options/schema.ts";
import type { Info, Source } from "../types.ts";
import { openHeader } from "./picture.ts";

function getDetails(header: Header, job: Job): Partial<Info> {
  const density = (header.metadata.density ?? exifDensity(header.metadata.exif))?.x;
  return { ...header.details, ...(density && { density }), ...(declaredProfile(header, job) && { hasProfile: true }) };
}

export async function probeSource(job: Job, options: ProbeOptions, source: Source): Promise<Info> {
  const reader = await openHeader(source, job);
  const frames = (await reader.countFrames?.()) ?? reader.header.frames;
  const { header } = reader;
  const { format, mime = FORMATS[format].mime, channels, depth, loop } = header;
  const orientation = orientationOf(header.metadata.exif);
  const size = turnedSize(header, uprightTurn(orientation));
  const timing = frames > 1 && loop !== undefined && { loop };
  return {
    format,
    mime,
    ...size,
    channels,
    depth,
    hasAlpha: hasAlpha(header),
    frames,
    ...timing,
    orientation,
    ...getDetails(header, job),
    ...(options.structure && reader.structure && { structure: await reader.structure() }),
    diagnostics: job.report().diagnostics,
  };
}
