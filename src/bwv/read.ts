// The reader of any .bwv method: chunks, alpha and colour. The method decodes one plane at a time.

import { view } from "../backends/wasm/heap.ts";
import type { Reader, ReadRequest } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { hasAlpha } from "../core/rows.ts";
import { corrupt, endsEarly } from "../errors.ts";
import type { Input } from "../io/input.ts";
import { type Pace, timeFor } from "../memory/need.ts";
import type { Format } from "../types.ts";
import { readAlpha } from "./alpha.ts";
import { CHUNK, ContainerReader, type FileHeader, type Method, tooNew } from "./container.ts";
import { Fields } from "./fields.ts";
import {
  type BytePlane,
  colorSizes,
  joinBytes,
  joinPlanes,
  newPlane,
  planeBytes,
  type Size,
  scaledSize,
} from "./planes.ts";

const SMALL_BYTES = 64 * 1024;
const MID_GREY = 128;
const OPAQUE = 255;

/** Tells how much of a plane is done, from 0 to 1, and throws if the job is cancelled. */
export type Advance = (fraction: number) => Promise<void>;

export interface PlaneDecoder {
  /** Powers of two only. */
  nativeScale?(wanted: number): number;
  isCosited?: Reader["isCosited"];
  pace: Pace;
  /** What `decode` allocates for a plane of `size`, beyond a copy of the payload and `planeBytes` of the scaled size. */
  workingSet(size: Size, scale: number): number;
  /** The plane at `request.scale`, in the job's arena. */
  decode(payload: Fields, size: Size, request: ReadRequest, advance: Advance): Promise<BytePlane>;
  /** All the planes at once, on other threads. Undefined if there are none to be had. */
  decodeTogether?(
    payloads: Uint8Array[],
    sizes: Size[],
    request: ReadRequest,
    advance: Advance,
  ): Promise<BytePlane[] | undefined>;
}

export interface OpenFile {
  header: FileHeader;
  container: ContainerReader;
  /** The payload of the method's chunk. */
  parameters: Fields;
}

/** Reads up to the first plane. */
export async function openFile(input: Input, method: Method): Promise<OpenFile> {
  const container = new ContainerReader(input, method.label);
  const header = await container.header();
  if (header.method !== method.id) throw corrupt(method.label, `its method is ${header.method}, not ${method.id}`);
  if (header.methodVersion > method.version)
    throw tooNew(method.label, `version ${header.methodVersion} of its method`);
  const parameters = await container.next(CHUNK.method);
  if (!parameters) throw endsEarly(method.label);
  return { header, container, parameters: new Fields(parameters, method.label) };
}

/** The payload of the luma plane, for those who look inside a file. */
export async function firstPlane({ header, container, parameters: { label } }: OpenFile, job: Job): Promise<Fields> {
  job.requirePixels(label, header.width, header.height);
  await container.input.gather();
  const payload = await container.next(CHUNK.plane);
  if (!payload) throw endsEarly(label);
  return new Fields(payload, label);
}

function filledPlane(size: Size, value: number, job: Job): BytePlane {
  const plane = newPlane(job.arena, size);
  view.u8(plane.address, plane.stride * plane.height).fill(value);
  return plane;
}

export function bwvReader(file: OpenFile, format: Format, decoder: PlaneDecoder, input: Input, job: Job): Reader {
  const { header, container } = file;
  const { label } = file.parameters;
  const { width, height, channels } = header;
  const sizes = colorSizes(header);
  return {
    header: { format, width, height, channels, depth: 8, frames: 1, metadata: container.metadata },
    nativeScale: decoder.nativeScale,
    isCosited: decoder.isCosited,

    prepare: () => input.measure(),
    need({ scale }) {
      const planes = sizes.reduce((sum, size) => sum + planeBytes(scaledSize(size, scale)), 0);
      const scaled = { ...header, ...scaledSize(header, scale) };
      const alpha = hasAlpha(header) ? planeBytes(scaled) + (scale === 1 ? 0 : planeBytes(header)) + 2 * width : 0;
      // The heap takes a copy of one chunk at a time.
      const chunk = input.length ?? 0;
      return {
        heap: planes + alpha + chunk + decoder.workingSet(header, scale) + joinBytes(scaled) + SMALL_BYTES,
        held: input.gatherBytes + SMALL_BYTES,
        cpuMs: timeFor(scale > 1 ? scaled : header, decoder.pace),
      };
    },

    async rows(request) {
      const { scale, partial } = request;
      await input.gather();
      // All checksums are tested before any pixel is decoded.
      const payloads: (Uint8Array | undefined)[] = [];
      for (const _ of sizes) payloads.push(await container.next(CHUNK.plane));
      const alphaPayload = hasAlpha(header) ? await container.next(CHUNK.alpha) : undefined;
      if (!(await container.finish())) job.missingPixels(label, partial);

      const isWhole = payloads.every((payload) => payload !== undefined);
      const report: Advance = (fraction) => job.checkpoint("decode", fraction);
      const together = isWhole
        ? await decoder.decodeTogether?.(payloads as Uint8Array[], sizes, request, report)
        : undefined;
      const colors = together ?? [];
      for (const [index, size] of together ? [] : sizes.entries()) {
        const payload = payloads[index];
        const advance: Advance = (fraction) => job.checkpoint("decode", (index + fraction) / sizes.length);
        if (payload) colors.push(await decoder.decode(new Fields(payload, label), size, request, advance));
        else colors.push(filledPlane(scaledSize(size, scale), MID_GREY, job));
      }
      const scaled = { ...header, ...scaledSize(header, scale) };
      let alpha: BytePlane | undefined;
      if (alphaPayload) alpha = await readAlpha(alphaPayload, header, scale, label, job);
      else if (hasAlpha(header)) alpha = filledPlane(scaled, OPAQUE, job);
      await job.checkpoint("decode", 1);
      return joinPlanes({ colors, alpha }, scaled, job);
    },
  };
}
