// The segments of the files that the encoder writes.
import { clamp, concat, latin1 } from "../../../core/bytes.ts";
import type { Job } from "../../../core/job.ts";
import { resourcesFromIptc } from "../../../metadata/iptc.ts";
import type { Density, Metadata } from "../../../types.ts";
import { MARKER, SIGNATURE } from "../tables.ts";
import type { McuGrid } from "./grid.ts";
import type { Definitions } from "./huffman.ts";
import type { QuantTables } from "./quantization.ts";

export const MAX_BODY_BYTES = 65533;
const MAX_ICC_PARTS = 255;
export const START_OF_FILE = Uint8Array.of(0xff, MARKER.start);
export const END_OF_FILE = Uint8Array.of(0xff, MARKER.end);

/** A band of zigzag positions. One that starts at 0 has all components; any other has `component` alone. */
export interface ScanPlan {
  component: number;
  first: number;
  last: number;
  shift: number;
  refines: boolean;
}

export const SEQUENTIAL: ScanPlan = { component: 0, first: 0, last: 63, shift: 0, refines: false };

export function segment(marker: number, ...parts: (Uint8Array | number[])[]): Uint8Array {
  const body = concat(parts.map((part) => Uint8Array.from(part)));
  return concat([Uint8Array.of(0xff, marker, (body.length + 2) >> 8, body.length + 2), body]);
}

/** Version 1.1; pixels an inch, or else just square pixels; no thumbnail. */
function jfifFields(density: Density | undefined): number[] {
  const [x, y] = [density?.x, density?.y].map((value = 1) => clamp(Math.round(value), 1, 0xffff));
  return [1, 1, density ? 1 : 0, x >> 8, x, y >> 8, y, 0, 0];
}

/** Photoshop's resources run on from one APP13 segment to the next. */
export function packResources(resources: Uint8Array): Uint8Array[] {
  const step = MAX_BODY_BYTES - SIGNATURE.photoshop.length;
  return Array.from({ length: Math.ceil(resources.length / step) }, (_, index) =>
    segment(MARKER.photoshop, latin1(SIGNATURE.photoshop), resources.subarray(index * step, (index + 1) * step)),
  );
}

/** The start of the file, up to its tables. */
export function preamble({ exif, xmp, icc, iptc, density }: Metadata, job: Job): Uint8Array {
  const parts: Uint8Array[] = [START_OF_FILE, segment(MARKER.jfif, latin1(SIGNATURE.jfif), jfifFields(density))];
  for (const [kind, signature, bytes] of [
    ["exif", SIGNATURE.exif, exif],
    ["xmp", SIGNATURE.xmp, xmp],
  ] as const) {
    if (bytes && signature.length + bytes.length > MAX_BODY_BYTES)
      job.warn("metadata-dropped", `The ${kind.toUpperCase()} is too long for a JPEG, so it was left out.`, { kind });
    else if (bytes) parts.push(segment(MARKER.exif, latin1(signature), bytes));
  }
  if (iptc) parts.push(...packResources(resourcesFromIptc(iptc)));
  const room = MAX_BODY_BYTES - SIGNATURE.icc.length - 2;
  const count = Math.ceil((icc?.length ?? 0) / room);
  if (count > MAX_ICC_PARTS)
    job.warn("metadata-dropped", "The colour profile is too long for a JPEG, so it was left out.", { kind: "icc" });
  for (let part = 0; icc && count <= MAX_ICC_PARTS && part < count; part++) {
    parts.push(
      segment(MARKER.icc, latin1(SIGNATURE.icc), [part + 1, count], icc.subarray(part * room, (part + 1) * room)),
    );
  }
  return concat(parts);
}

export function frameHeader(
  { width, height, channels, h, v }: McuGrid,
  quantTables: QuantTables,
  progressive: boolean,
): Uint8Array {
  const tables = quantTables.slice(0, channels).map((table, slot) => [slot, ...table]);
  const components = [
    [1, (h << 4) | v, 0],
    [2, 0x11, 1],
    [3, 0x11, quantTables.length - 1],
  ].slice(0, channels);
  const size = [8, height >> 8, height, width >> 8, width, channels];
  return concat([
    segment(MARKER.quantTables, ...tables),
    segment(progressive ? MARKER.progressive : MARKER.baseline, size, ...components),
  ]);
}

/** A scan's tables and its header. `members` are places in `ids`, the frame's components. All but the first use chroma's tables. */
export function scanSegments(
  { first, last, shift, refines }: ScanPlan,
  members: number[],
  ids: number[],
  definitions: Definitions,
): Uint8Array {
  const tables = definitions.flatMap((definition, table) =>
    definition ? [[((table & 1) << 4) | (table >> 1)], definition] : [],
  );
  const chromaTables = (first === 0 ? 0x10 : 0) | (last > 0 ? 0x01 : 0);
  const selectors = members.map((index) => [ids[index], index === 0 ? 0 : chromaTables]);
  const band = [first, last, ((refines ? shift + 1 : 0) << 4) | shift];
  return concat([segment(MARKER.huffmanTables, ...tables), segment(MARKER.scan, [members.length], ...selectors, band)]);
}

export function scanHeader({ channels }: McuGrid, plan: ScanPlan, definitions: Definitions): Uint8Array {
  return scanSegments(plan, plan.first === 0 ? [0, 1, 2].slice(0, channels) : [plan.component], [1, 2, 3], definitions);
}

/** Has `scan` restart after every `band`. In a scan of one component, an MCU is one block, and none pads a row. */
export function restartInterval(band: McuGrid, { component, first }: ScanPlan): Uint8Array {
  const mcus = first > 0 && component === 0 ? Math.ceil(band.width / 8) * band.v * band.down : band.across * band.down;
  return segment(MARKER.restartInterval, [mcus >> 8, mcus]);
}

export const restartMarker = (count: number): Uint8Array => Uint8Array.of(0xff, MARKER.firstRestart + (count % 8));
