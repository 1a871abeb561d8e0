// Times the engines on a picture, for `blockwave bench`, `blockwave tune` and the app.
import { findGpu } from "../backends/webgpu/device.ts";
import { decode, encode, thumbnail } from "../index.ts";
import type { EncodeOptions } from "../options/schema.ts";
import type { Backend, Image, OutputFormat } from "../types.ts";

export const METHODS: OutputFormat[] = ["jpeg", "jpeg2000", "htj2k", "vq", "fractal", "contourlet"];
const ROUNDS = { least: 1, most: 9 };
/** Rounds stop once they have taken this long. */
const PATIENCE_MS = 400;
const THUMBNAIL_WIDTH = 320;

/** The median time of `work` in milliseconds, after one run to warm it. */
export async function timed(work: () => Promise<unknown>, patienceMs = PATIENCE_MS): Promise<number> {
  await work();
  const times: number[] = [];
  for (
    const first = performance.now();
    times.length < ROUNDS.least || (times.length < ROUNDS.most && performance.now() - first < patienceMs);
  ) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

/** A stand-in for a photo: waves of several sizes, edges and grain. */
export function testPicture(width: number, height: number): Image {
  const data = new Uint8Array(width * height * 3);
  let noise = 1;
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      noise = Math.imul(noise, 1103515245) + 12345;
      const wave = 50 * Math.sin(x / 61 + 2 * Math.cos(y / 47));
      const level =
        110 + 12 * Math.sin(x / 3 + y / 5) * Math.cos(y / 83) + (((x + 2 * y) >> 7) % 2) * 30 + (noise >>> 29);
      [data[at++], data[at++], data[at++]] = [level + wave, level + wave / 2, level - wave / 3];
    }
  }
  return { width, height, channels: 3, depth: 8, data };
}

export interface Timing {
  format: OutputFormat;
  job: "encode" | "decode" | "thumbnail";
  /** By back end. One that would hand the job to another is left out. */
  ms: Partial<Record<Backend, number>>;
}

/** Yields a row as each is done. A software adapter is left out, as its times say nothing of a GPU. */
export async function* timeEngines(
  image: Image,
  formats: OutputFormat[],
  options: Pick<EncodeOptions, "signal" | "threads"> = {},
): AsyncGenerator<Timing> {
  const gpu = await findGpu();
  const backends: Backend[] = ["reference", "simd", ...(gpu && !gpu.info.software ? (["webgpu"] as const) : [])];
  for (const format of formats) {
    const { bytes } = await encode(image, { ...options, format });
    const jobs = {
      encode: (backend: Backend) => encode(image, { ...options, format, backend }),
      decode: (backend: Backend) => decode(bytes, { ...options, backend }),
      thumbnail: (backend: Backend) => thumbnail(bytes, { ...options, width: THUMBNAIL_WIDTH, backend }),
    };
    for (const [job, run] of Object.entries(jobs)) {
      const ms: Timing["ms"] = {};
      for (const backend of backends) {
        let ran: Backend | undefined;
        const time = await timed(async () => ({ backend: ran } = await run(backend)));
        if (ran === backend) ms[backend] = time;
      }
      yield { format, job: job as Timing["job"], ms };
    }
  }
}
