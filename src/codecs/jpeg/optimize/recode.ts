// Codes a JPEG's own coefficients again, with the best tables and the best scans that a search finds.
import { view } from "../../../backends/wasm/heap.ts";
import type { Job } from "../../../core/job.ts";
import { Coefficients, canStream, type OpenFile } from "../decode/coefficients.ts";
import { MAX_MCU_BLOCKS } from "../decode/headers.ts";
import { blockRowBytes, type Layout, layoutOf } from "../decode/layout.ts";
import { sumCounts } from "../encode/bands.ts";
import { optimalDefinitions } from "../encode/huffman.ts";
import { type ScanPlan, SEQUENTIAL, scanSegments, segment } from "../encode/markers.ts";
import { ScanCoder } from "../encode/scans.ts";
import { searchScript, spectralScript } from "../encode/script.ts";
import { MARKER, ZIGZAG } from "../tables.ts";
import { PlanarCoder, type Scan } from "./planar-coder.ts";

/** What 8-bit samples can give. The coder's tables have no room for more. */
const COEFFICIENT_RANGE = { least: -1024, most: 1023 };
const FROM_EFFORT = { search: 3, wideSearch: 6 };
const BLOCK_NS = { usual: 5000, wide: 15_000 };
/** The best file so far, and the pieces of another with their join. Huffman codes may be longer than arithmetic ones. */
const FILE_COPIES = 4;
const TABLE_BYTES = 64 * 1024;

const lengthOf = (pieces: Uint8Array[]): number => pieces.reduce((sum, { length }) => sum + length, 0);
const blocksIn = ({ components }: Layout): number =>
  components.reduce((sum, { ownAcross, ownDown }) => sum + ownAcross * ownDown, 0);

function isInRange(planes: number[], { components, mcusDown }: Layout): boolean {
  return components.every((component, index) => {
    const values = view.i16(planes[index], (mcusDown * component.v * blockRowBytes(component)) / 2);
    for (let at = 0; at < values.length; at++)
      if (values[at] < COEFFICIENT_RANGE.least || values[at] > COEFFICIENT_RANGE.most) return false;
    return true;
  });
}

/** The tables, of which equal ones are stored once, and the frame header. */
function frameSegments({ frame }: OpenFile, quantTables: number[], isProgressive: boolean): Uint8Array[] {
  const steps = quantTables.map((address) => ZIGZAG.map((place) => view.u16(address, 64)[place]));
  const distinct = [...new Set(steps.map(String))];
  const isWide = (table: number[]): boolean => table.some((step) => step > 255);
  const tables = distinct.map((text, slot) => {
    const table = text.split(",").map(Number);
    return isWide(table) ? [0x10 | slot, ...table.flatMap((step) => [step >> 8, step])] : [slot, ...table];
  });
  const { width, height, components } = frame;
  const marker = isProgressive ? MARKER.progressive : steps.some(isWide) ? MARKER.extended : MARKER.baseline;
  const members = components.map(({ id, h, v }, index) => [id, (h << 4) | v, distinct.indexOf(String(steps[index]))]);
  return [
    segment(MARKER.quantTables, ...tables),
    segment(marker, [8, height >> 8, height, width >> 8, width, components.length], ...members),
  ];
}

/** The segments from the tables to the last scan. Nothing for a file that other decoders might then show otherwise. */
export async function recode(file: OpenFile, effort: number, job: Job): Promise<Uint8Array[] | undefined> {
  const { frame } = file;
  const ids = frame.components.map(({ id }) => id);
  if (frame.lossless || frame.depth !== 8 || new Set(ids).size < ids.length) return undefined;
  const layout = layoutOf(frame, "ycc", 1, true);
  const isWide = effort >= FROM_EFFORT.wideSearch;
  await job.reserve({
    heap: Coefficients.workingSet(frame, layout, false) + ScanCoder.WORKING_SET,
    held: FILE_COPIES * (file.input.length as number) + TABLE_BYTES,
    cpuMs: (blocksIn(layout) * BLOCK_NS[isWide ? "wide" : "usual"]) / 1e6,
    timeAdvice: "Lower effort; with 0, only the metadata is taken out.",
  });
  const kernels = await job.kernels("jpeg");
  const coefficients = new Coefficients(file, layout, { streams: false, partial: false }, kernels, job);
  await coefficients.start();
  for (let row = 0; canStream(file) && row < layout.mcusDown; row++) {
    await coefficients.reach(row);
    await job.checkpoint("read", row / layout.mcusDown);
  }
  const planes = ids.map((_, index) => coefficients.blocksOf(index, 0));
  if (!coefficients.isSound || !isInRange(planes, layout)) return undefined;

  const coder = new PlanarCoder(layout, planes, kernels, job);
  const all = ids.map((_, index) => index);
  const blocksPerMcu = layout.components.reduce((sum, { h, v }) => sum + h * v, 0);
  const groups = blocksPerMcu <= MAX_MCU_BLOCKS ? [all] : all.map((index) => [index]);
  const scansOf = (plan: ScanPlan): Scan[] =>
    (plan.first > 0 ? [[plan.component]] : groups).map((members) => ({ ...plan, members }));
  async function count(plans: ScanPlan[], rowStep = 1): Promise<Uint32Array[]> {
    const counts: Uint32Array[] = [];
    for (const plan of plans) {
      const parts: Uint32Array[] = [];
      for (const scan of scansOf(plan)) parts.push(await coder.count(0, scan, { rowStep, top: 0 }));
      counts.push(sumCounts(parts));
    }
    return counts;
  }
  async function write(script: ScanPlan[]): Promise<Uint8Array[]> {
    const pieces = frameSegments(file, coefficients.quantTables, script.length > 1);
    for (const scan of script.flatMap(scansOf)) {
      const definitions = optimalDefinitions(await coder.count(0, scan, { rowStep: 1, top: 0 }));
      pieces.push(scanSegments(scan, scan.members, ids, definitions), await coder.code(0, scan, definitions));
    }
    return pieces;
  }

  // The search goes by estimates, so the two scripts that other tools write are tried in full beside its own.
  const scripts = [spectralScript(ids.length), [SEQUENTIAL]];
  const grid = { across: layout.mcusAcross, down: layout.mcusDown, blocksPerMcu, channels: ids.length };
  if (effort >= FROM_EFFORT.search) scripts.push(await searchScript({ grid, count }, false, isWide));
  let best: Uint8Array[] | undefined;
  for (const script of scripts) {
    const pieces = await write(script);
    if (!best || lengthOf(pieces) < lengthOf(best)) best = pieces;
  }
  return best;
}
