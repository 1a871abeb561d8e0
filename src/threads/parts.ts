// The classes that a crew's members can be, by the name that `Crew.hire` is given. Each is loaded when first wanted.
import type { Job } from "../core/job.ts";

export const PARTS: Record<string, () => Promise<new (job: Job, setup: never) => object>> = {
  kernels: async () => (await import("../core/spread.ts")).KernelRunner,
  contourlet: async () => (await import("../codecs/contourlet/tile-parts.ts")).TileWorker,
  dct3d: async () => (await import("../codecs/dct3d/slice.ts")).SliceCoder,
  fractal: async () => (await import("../codecs/fractal/tile-parts.ts")).TileSearcher,
  jpeg: async () => (await import("../codecs/jpeg/encode/bands.ts")).BandStore,
  "jpeg2000.decode": async () => (await import("../codecs/jpeg2000/decode/cells.ts")).CellDecoder,
  "jpeg2000.encode": async () => (await import("../codecs/jpeg2000/encode/cells.ts")).CellEncoder,
  "vq.plane": async () => (await import("../codecs/vq/plane-coder.ts")).PlaneWorker,
  "vq.shard": async () => (await import("../codecs/vq/shards.ts")).Shard,
};
