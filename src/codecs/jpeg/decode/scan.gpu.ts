// Huffman-decodes a sequential scan on the GPU: unstuff it, find the state in which the decoder enters each subsequence,
// check every symbol, and sum the DC differences. Blocks are then written a band at a time, as they are wanted.
// A scan that does not synchronise, or that the CPU's decoder would have anything to say about, is given up.
import { sumGroups } from "#shaders/common/sums";
import { countMarks, unstuff } from "#shaders/jpeg/decode/bits";
import { checkBlocks, writeBlocks } from "#shaders/jpeg/decode/sequential";
import { sumMcus, writeDcs } from "#shaders/jpeg/decode/sequential.dc";
import { countBlocks, synchronize } from "#shaders/jpeg/decode/sequential.sync";
import { type GpuTask, type Slice, subSlice } from "../../../backends/webgpu/task.ts";
import { ZIGZAG } from "../tables.ts";
import type { OpenFile } from "./coefficients.ts";
import type { Layout } from "./layout.ts";
import { type HuffmanTable, MAX_TABLES, packTables } from "./tables.gpu.ts";

const WORD_BYTES = 4;
/** The workgroup of every pass, and what one of its invocations takes. */
const GROUP = 256;
const UNSTUFFED_BYTES = 16;
const SUBSEQUENCE_BYTES = 128;
/** Dispatches of `synchronize`. Photos settle in two. */
const SWEEPS = 4;
const STATUS_BYTES = 16;
const ZIGZAG_ORDER = Uint32Array.from(ZIGZAG);

/** Where a component's blocks lie in a band, in coefficients. It is part of `Component` in idct.wgsl. */
export interface BlockPlaces {
  firstBlock: number;
  mcuStride: number;
  rowStride: number;
  mcuRowStride: number;
}

/** The blocks of some MCU rows, which are the caller's to free. */
export interface BlockBand {
  blocks: Slice;
  places: BlockPlaces[];
}

export interface GpuScan {
  /** Whether the blocks are those of the CPU's decoder. It waits for the GPU. */
  isSound(): Promise<boolean>;
  band(top: number, end: number): BlockBand;
}

/** One block of an MCU. */
interface Place {
  component: number;
  dcTable: number;
  acTable: number;
}

/** Nothing if a table is missing, or there are too many. */
function placesOf(
  { firstScan, segments }: OpenFile,
  layout: Layout,
): { places: Place[]; tables: HuffmanTable[] } | undefined {
  const tables: HuffmanTable[] = [];
  const indexOf = (kind: "dc" | "ac", slot: number): number => {
    const [definition, isAc] = [segments.huffman[kind][slot], kind === "ac"];
    if (!definition) return MAX_TABLES;
    const known = tables.findIndex((table) => table.isAc === isAc && `${table.definition}` === `${definition}`);
    return known >= 0 ? known : tables.push({ definition, isAc }) - 1;
  };
  const places = firstScan.members.flatMap(({ index, dcSlot, acSlot }) => {
    const { h, v } = layout.components[index];
    return new Array<Place>(h * v).fill({
      component: index,
      dcTable: indexOf("dc", dcSlot),
      acTable: indexOf("ac", acSlot),
    });
  });
  return places.every(({ dcTable, acTable }) => Math.max(dcTable, acTable) < MAX_TABLES)
    ? { places, tables }
    : undefined;
}

/** Blocks with the same tables cannot be told apart, so the decoder's state counts blocks only up to this. */
function periodOf(places: Place[]): number {
  const repeatsAfter = (period: number): boolean =>
    places.every(({ dcTable, acTable }, at) => {
      const later = places[(at + period) % places.length];
      return later.dcTable === dcTable && later.acTable === acTable;
    });
  let period = 1;
  while (!repeatsAfter(period)) period++;
  return period;
}

/** The struct `Scan` of scan.wgsl. */
function describeScan(file: OpenFile, layout: Layout, places: Place[], bytes: number, tableWords: number) {
  const mcus = layout.mcusAcross * layout.mcusDown;
  const interval = Math.min(file.segments.restartInterval || mcus, mcus);
  const sizeOf = ({ component }: Place): number => layout.components[component].size;
  const packed = (bits: number, field: (place: Place) => number): number =>
    places.reduce((word, place, at) => word | (field(place) << (bits * at)), 0);
  return {
    bytes,
    blocks: mcus * places.length,
    intervals: Math.ceil(mcus / interval),
    blocksPerInterval: interval * places.length,
    blocksPerMcu: places.length,
    period: periodOf(places),
    tableWords,
    dcTableOf: packed(3, ({ dcTable }) => dcTable),
    acTableOf: packed(3, ({ acTable }) => acTable),
    componentOf: packed(2, ({ component }) => component),
    logSizeOf: packed(2, (place) => Math.log2(sizeOf(place))),
    coefficientsPerMcu: places.reduce((sum, place) => sum + sizeOf(place) ** 2, 0),
  };
}

type Scan = ReturnType<typeof describeScan>;

/** Room for `lists` of workgroups' totals. `sum` turns them into offsets. */
function newTotals(task: GpuTask, groupCount: number, lists: number): { totals: Slice; sum(): void } {
  const totals = task.buffer(lists * (groupCount + 1) * WORD_BYTES);
  return { totals, sum: () => task.dispatch(sumGroups, { groupCount, totals }, [lists]) };
}

async function unstuffScan(
  task: GpuTask,
  data: Uint8Array,
  scan: Scan,
  status: Slice,
): Promise<{ stream: Slice; starts: Slice }> {
  const groups = Math.floor(data.length / (GROUP * UNSTUFFED_BYTES)) + 1;
  // Both passes look a little past their own bytes.
  const room = (groups * GROUP + 1) * UNSTUFFED_BYTES;
  const raw = subSlice(await task.upload(data, undefined, room), 0, room);
  const [stream, starts] = [task.zeroed(room), task.zeroed((scan.intervals + 1) * WORD_BYTES)];
  const { totals, sum } = newTotals(task, groups, 2);
  task.dispatch(countMarks, { scan, status, raw, totals }, [groups]);
  sum();
  task.dispatch(unstuff, { scan, status, raw, totals, stream, starts }, [groups]);
  task.free(raw);
  return { stream, starts };
}

function blockPlacesOf({ components, mcusAcross }: Layout, places: Place[], mcuStride: number): BlockPlaces[] {
  return components.map(({ h, size }, index) => {
    const before = places.slice(
      0,
      places.findIndex(({ component }) => component === index),
    );
    const firstBlock = before.reduce((sum, { component }) => sum + components[component].size ** 2, 0);
    return { firstBlock, mcuStride, rowStride: h * size ** 2, mcuRowStride: mcusAcross * mcuStride };
  });
}

/** Starts the GPU on `data`, all that follows the scan's header. Nothing if it cannot take this scan. */
export async function startScan(
  task: GpuTask,
  file: OpenFile,
  layout: Layout,
  data: Uint8Array,
): Promise<GpuScan | undefined> {
  const coding = placesOf(file, layout);
  if (!coding) return undefined;
  const { words, lookUpWords } = packTables(coding.tables);
  const scan = describeScan(file, layout, coding.places, data.length, lookUpWords);
  const [tables, zigzagOrder] = [await task.upload(words), await task.upload(ZIGZAG_ORDER)];
  const status = task.zeroed(STATUS_BYTES);
  const unstuffed = await unstuffScan(task, data, scan, status);

  const groups = Math.floor(data.length / (GROUP * SUBSEQUENCE_BYTES)) + 1;
  const blockTotals = newTotals(task, groups, 1);
  const subsequences = task.zeroed(groups * GROUP * 2 * WORD_BYTES);
  const reading = { scan, status, tables, ...unstuffed, subsequences, totals: blockTotals.totals };
  for (let sweep = 0; sweep < SWEEPS; sweep++) task.dispatch(synchronize, reading, [groups]);
  task.dispatch(countBlocks, reading, [groups]);
  blockTotals.sum();
  const differences = task.buffer(scan.blocks * WORD_BYTES);
  task.dispatch(checkBlocks, { ...reading, differences }, [groups]);

  const [mcus, components] = [scan.blocks / scan.blocksPerMcu, layout.components.length];
  const dcTotals = newTotals(task, Math.ceil(mcus / GROUP), components);
  const dcs = { scan, differences, sums: task.buffer(components * mcus * WORD_BYTES), totals: dcTotals.totals };
  task.dispatch(sumMcus, dcs, [Math.ceil(mcus / GROUP), components]);
  dcTotals.sum();
  task.send();

  const places = blockPlacesOf(layout, coding.places, scan.coefficientsPerMcu);
  return {
    isSound: () =>
      task.read(status, (bytes) => {
        const [, isDamaged, isUnsettled, isComplete] = new Uint32Array(bytes.slice().buffer);
        return isComplete === 1 && !isDamaged && !isUnsettled;
      }),
    band(top, end) {
      const band = { firstMcu: top * layout.mcusAcross, endMcu: end * layout.mcusAcross };
      const count = band.endMcu - band.firstMcu;
      const blocks = task.zeroed(count * scan.coefficientsPerMcu * Int16Array.BYTES_PER_ELEMENT);
      if (scan.logSizeOf !== 0) task.dispatch(writeBlocks, { ...reading, band, blocks, zigzagOrder }, [groups]);
      task.dispatch(writeDcs, { ...dcs, band, blocks }, [Math.ceil(count / GROUP), components]);
      return { blocks, places };
    },
  };
}
