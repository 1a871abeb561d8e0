// Turns strips of CMYK into RGB.
import { footprint } from "../../../backends/wasm/heap.ts";
import type { Conversion } from "../../../color/conversion.ts";
import { inkConversion } from "../../../color/grids.ts";
import type { Job } from "../../../core/job.ts";
import { rowBytes, type Strip } from "../../../core/rows.ts";
import { type Need, sumNeeds, timeFor } from "../../../memory/need.ts";
import type { Layout } from "./layout.ts";

/** Files store each ink upside down, so that the peak is bare paper, but the first three come out of YCCK upright. */
const INVERTED = { cmyk: 0b1111, ycck: 0b1000 };
const PACE = { sample: 12 };

function conversionOf({ model, depth }: Layout, raw: boolean, icc: Uint8Array | undefined): Conversion {
  const inverted = model === "ycck" ? INVERTED.ycck : INVERTED.cmyk;
  return inkConversion({ sourceChannels: 4, targetChannels: 3, depth, inverted }, icc, raw);
}

export function inksNeed(layout: Layout, maxRows: number, raw: boolean, icc: Uint8Array | undefined): Need {
  const shape = { ...layout, channels: 3 } as const;
  const own = { heap: footprint(maxRows * rowBytes(shape)), cpuMs: timeFor(shape, PACE) };
  return sumNeeds([own, conversionOf(layout, raw, icc).need]);
}

export async function inkStrips(
  layout: Layout,
  maxRows: number,
  raw: boolean,
  icc: Uint8Array | undefined,
  job: Job,
): Promise<(inks: Strip) => Strip> {
  const scope = job.arena.scope();
  const convert = await conversionOf(layout, raw, icc).start(job, scope);
  const stride = rowBytes({ ...layout, channels: 3 });
  const address = scope.alloc(maxRows * stride);
  return (inks) => {
    for (let y = 0; y < inks.rows; y++) convert(address + y * stride, inks.address + y * inks.stride, layout.width);
    return { address, stride, rows: inks.rows };
  };
}
