// All of a picture's bands, on this thread, dealt out to others in turn, or on the GPU.
import { view } from "../../../backends/wasm/heap.ts";
import { Crew } from "../../../core/crew.ts";
import type { Job } from "../../../core/job.ts";
import { RowCursor, type Rows, rowBytes } from "../../../core/rows.ts";
import { type Band, BandStore, bandsOf, sumCounts } from "./bands.ts";
import type { McuGrid } from "./grid.ts";
import type { Definitions } from "./huffman.ts";
import { restartInterval, restartMarker, type ScanPlan, scanHeader } from "./markers.ts";
import { Transformer } from "./transform.ts";
import type { Quantizer } from "./trellis.ts";

export type Store = Pick<BandStore, "quantize" | "count" | "code">;

export class Coefficients {
  /** From exact coefficients on the heap. */
  static async here(grid: McuGrid, exact: number, keepsExact: boolean, job: Job): Promise<Coefficients> {
    const store = new BandStore(job, { keepsExact });
    for (const band of bandsOf(grid)) await store.adopt(band, exact + band.top * grid.rowBytes);
    return new Coefficients(grid, [store]);
  }

  /** Undefined, with no row taken, where the job should do the work itself. The helpers take the memory that it stated for that. */
  static async shared(
    grid: McuGrid,
    source: Rows,
    keepsExact: boolean,
    workMs: number,
    job: Job,
  ): Promise<Coefficients | undefined> {
    const bands = bandsOf(grid);
    const stride = rowBytes(source);
    const bandBytes = bands[0].grid.height * stride;
    const bytesEach = BandStore.WORKING_SET + Transformer.workingSet(grid) + 2 * bandBytes;
    const wish = { count: bands.length, workMs, bytesEach, bytes: bandBytes };
    const crew = await Crew.hire<BandStore>(job, "jpeg", wish, () => ({ keepsExact }));
    if (!crew) return undefined;
    const { members } = crew;
    const [cursor, address] = [new RowCursor(source), job.arena.alloc(bandBytes)];
    const pixelsOf = async ({ top, grid: { height } }: Band): Promise<Uint8Array> => {
      if (source.resident) return source.resident.subarray(8 * grid.v * top * stride).subarray(0, height * stride);
      await cursor.copyTo(address, stride, height);
      return view.u8(address, height * stride);
    };
    const transforms: Promise<void>[] = [];
    for (const [index, band] of bands.entries()) {
      await transforms[index - 2 * members.length];
      transforms.push(members[index % members.length].ask("transform", band, await pixelsOf(band)));
      await job.checkpoint("encode", (index + 1) / bands.length);
    }
    await Promise.all(transforms);
    const stores = members.map(
      (member): Store => ({
        quantize: (...args) => member.ask("quantize", ...args),
        count: (...args) => member.ask("count", ...args),
        code: (...args) => member.ask("code", ...args),
      }),
    );
    return new Coefficients(grid, stores, () => crew.close());
  }

  constructor(
    readonly grid: McuGrid,
    private readonly stores: Store[],
    /** Frees what other threads hold of them. */
    readonly close: () => void = () => undefined,
  ) {}

  /** As `BandStore.quantize`. */
  async quantize(quantizer: Quantizer, last?: Uint32Array): Promise<Uint32Array> {
    return sumCounts(await Promise.all(this.stores.map((store) => store.quantize(quantizer, last))));
  }

  /** As `BandStore.count`. */
  async count(scans: ScanPlan[], rowStep = 1): Promise<Uint32Array[]> {
    const parts = await Promise.all(this.stores.map((store) => store.count(scans, rowStep)));
    return scans.map((_, scan) => sumCounts(parts.map((counts) => counts[scan])));
  }

  /** The pieces of the scans, with their headers. */
  async write(scans: ScanPlan[], tables: Definitions[]): Promise<Uint8Array[]> {
    const { grid, stores } = this;
    const bands = bandsOf(grid);
    const coded = await Promise.all(stores.map((store) => store.code(scans, tables)));
    return scans.flatMap((scan, index) => [
      ...(bands.length > 1 ? [restartInterval(bands[0].grid, scan)] : []),
      scanHeader(grid, scan, tables[index]),
      ...bands.flatMap((_, band) => {
        const data = coded[band % stores.length][index][Math.floor(band / stores.length)];
        return band > 0 ? [restartMarker(band - 1), data] : [data];
      }),
    ]);
  }
}
