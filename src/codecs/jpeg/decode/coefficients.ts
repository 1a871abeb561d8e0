// Runs the scans of a JPEG into blocks of coefficients.
// A file of one scan streams through one MCU row of blocks. Any other keeps them all, though only the frequencies that
// the scale needs; and a scan that has none of those is passed over undecoded.
import { footprints, view } from "../../../backends/wasm/heap.ts";
import type { Kernels } from "../../../backends/wasm/kernels.ts";
import type { Job } from "../../../core/job.ts";
import { BlockwaveError, corrupt } from "../../../errors.ts";
import type { Input } from "../../../io/input.ts";
import { ZIGZAG } from "../tables.ts";
import { type FrameHeader, LABEL, type ScanHeader } from "./headers.ts";
import { blockRowBytes, type ComponentLayout, type Layout } from "./layout.ts";
import type { Segments } from "./segments.ts";

const WINDOW_BYTES = 65536;
/** The window, the bit buffer, eight Huffman tables and the decoder's state. */
const FIXED_BYTES = 320 * 1024;
const MASK_BYTES = 8;
const DEFINITION_BYTES = 16 + 256;
const MCUS_PER_CHECKPOINT = 8192;
/** The bits of `takeDamage`. */
const DAMAGE = { fileEnds: 1, dataMissing: 2, dataDamaged: 4, strayBytes: 8 };

/** A file whose first scan header has been read. */
export interface OpenFile {
  input: Input;
  segments: Segments;
  frame: FrameHeader;
  firstScan: ScanHeader;
  /** Where in the file its data starts. */
  scanStart: number;
}

export function canStream({ frame, firstScan }: OpenFile): boolean {
  return !frame.progressive && firstScan.members.length === frame.components.length;
}

/** The table in force for a component, laid out like its blocks. */
export function quantTableOf({ frame, segments }: OpenFile, layout: Layout, index: number): Uint16Array {
  const slot = frame.components[index].quantSlot;
  const values = segments.quantTables[slot];
  if (!values) throw corrupt(LABEL, `quantisation table ${slot} is missing`);
  const { size } = layout.components[index];
  const table = new Uint16Array(64);
  ZIGZAG.forEach((place, k) => {
    if (place >> 3 < size && (place & 7) < size) table[(place >> 3) * size + (place & 7)] = values[k];
  });
  return table;
}

function storeBytes(
  component: ComponentLayout,
  mcuRows: number,
  frame: FrameHeader,
): { blocks: number; masks: number } {
  const rows = mcuRows * component.v;
  const hasMasks = frame.progressive && component.size > 1;
  return { blocks: rows * blockRowBytes(component), masks: hasMasks ? rows * component.across * MASK_BYTES : 0 };
}

export class Coefficients {
  static workingSet(frame: FrameHeader, layout: Layout, streams: boolean): number {
    const stores = layout.components.map((component) => storeBytes(component, streams ? 1 : layout.mcusDown, frame));
    return footprints(stores.flatMap(({ blocks, masks }) => [blocks, masks])) + FIXED_BYTES;
  }

  /** For each component, its quantisation steps, laid out like its blocks. */
  readonly quantTables: number[];
  private readonly stores: number[];
  private readonly states: number[];
  private readonly scan: number;
  private readonly window: number;
  private readonly definition: number;
  private readonly tables = new Map<string, { address: number; definition?: Uint8Array }>();
  /** For each component and zigzag position, the lowest bit that has come, or -1. */
  private readonly lowestBits: Int8Array[];
  private streamedRows = 0;
  private isDamaged = false;

  constructor(
    private readonly file: OpenFile,
    private readonly layout: Layout,
    /** Unless it `streams`, it keeps all blocks. A file that could stream is decoded only as far as `reach` asks. */
    private readonly mode: { streams: boolean; partial: boolean },
    private readonly kernels: Kernels<"jpeg">,
    private readonly job: Job,
  ) {
    const { arena } = job;
    this.scan = arena.alloc(kernels.scanBytes());
    this.window = arena.alloc(WINDOW_BYTES);
    this.definition = arena.alloc(DEFINITION_BYTES);
    kernels.setCoding(this.scan, arena.alloc(kernels.bitBufferBytes()), file.frame.progressive, file.frame.arithmetic);
    this.states = layout.components.map(() => arena.alloc(kernels.componentBytes()));
    this.quantTables = layout.components.map(() => arena.alloc(64 * Int16Array.BYTES_PER_ELEMENT));
    this.lowestBits = layout.components.map(() => new Int8Array(64).fill(-1));
    this.stores = layout.components.map((component, index) => {
      const bytes = storeBytes(component, mode.streams ? 1 : layout.mcusDown, file.frame);
      const store = arena.alloc(bytes.blocks);
      kernels.setUpComponent(this.states[index], store, arena.alloc(bytes.masks), component.across, component.size);
      return store;
    });
  }

  /** The blocks of component `index` in an MCU row that `reach` has just reached. */
  blocksOf(index: number, mcuRow: number): number {
    const component = this.layout.components[index];
    return this.stores[index] + (this.mode.streams ? 0 : mcuRow * component.v * blockRowBytes(component));
  }

  async start(): Promise<void> {
    if (canStream(this.file)) await this.startScan(this.file.firstScan, true);
    else await this.readAllScans();
  }

  /** Makes an MCU row's blocks ready. Rows are asked for in order. */
  async reach(mcuRow: number): Promise<void> {
    const { layout, kernels } = this;
    const { streams } = this.mode;
    for (; canStream(this.file) && this.streamedRows <= mcuRow; this.streamedRows++) {
      for (const [index, component] of streams ? layout.components.entries() : [])
        view.u8(this.stores[index], component.v * blockRowBytes(component)).fill(0);
      await this.drive(() => kernels.decodeRows(this.scan, streams ? this.streamedRows : 0, this.streamedRows + 1));
    }
  }

  private async readAllScans(): Promise<void> {
    const { file, job, kernels } = this;
    let header: ScanHeader | "end" | "cut" = file.firstScan;
    for (let count = 1; typeof header !== "string"; header = await file.segments.nextScan(), count++) {
      if (count > job.limits.scans) {
        throw new BlockwaveError(
          "too-large",
          `This JPEG has more than ${job.limits.scans} scans. Save it again or raise limits.scans.`,
        );
      }
      const isNeeded = header.first === 0 || this.layout.components[header.members[0].index].size > 1;
      const { across, down } = await this.startScan(header, isNeeded);
      for (let row = 0; isNeeded && row < down;) {
        row = Math.min(down, row + Math.ceil(MCUS_PER_CHECKPOINT / across));
        await this.drive(() => kernels.decodeRows(this.scan, 0, row));
        await job.checkpoint("read", file.input.length ? file.input.position / file.input.length : 1 - 0.8 ** count);
      }
      await this.drive(() => kernels.finishScan(this.scan));
      await file.input.skip(kernels.unusedFrom(this.scan) - this.window);
      if (!isNeeded && (await file.input.peek(2)).length < 2) job.missingPixels(LABEL, this.mode.partial);
      if (!file.frame.progressive && this.isComplete()) return;
    }
    if (header === "cut" && this.isComplete())
      job.warn("input-truncated", "This JPEG lacks its end marker.", { label: "JPEG" });
    else if (header === "cut") job.missingPixels(LABEL, this.mode.partial);
    else if (this.lowestBits.some(([dc]) => dc < 0))
      job.missingPixels(LABEL, this.mode.partial, "a component has no scan");
  }

  /** Whether every bit of every coefficient has come, and none was guessed. */
  get isSound(): boolean {
    return this.isComplete() && !this.isDamaged;
  }

  private isComplete(): boolean {
    return this.lowestBits.every((bits) => bits.every((bit) => bit === 0));
  }

  /** Calls `step` until it has had enough of the file to finish. */
  private async drive(step: () => number): Promise<void> {
    while (!step()) {
      this.reportDamage();
      await this.file.input.skip(this.kernels.unusedFrom(this.scan) - this.window);
      await this.feed();
    }
    this.reportDamage();
  }

  /** Shows the kernels the next bytes. The input moves on only past those that they have used. */
  private async feed(): Promise<void> {
    const bytes = await this.file.input.peek(WINDOW_BYTES);
    view.u8(this.window, bytes.length).set(bytes);
    this.kernels.feed(this.scan, this.window, bytes.length, bytes.length < WINDOW_BYTES);
  }

  private reportDamage(): void {
    const { job, mode } = this;
    const damage = this.kernels.takeDamage(this.scan);
    this.isDamaged ||= (damage & DAMAGE.dataDamaged) !== 0;
    if (damage & DAMAGE.fileEnds) job.missingPixels(LABEL, mode.partial);
    if (damage & DAMAGE.dataMissing) job.missingPixels(LABEL, mode.partial, "its data ends early");
    if (damage & DAMAGE.dataDamaged)
      job.warn("pixels-corrupt", "This JPEG has damaged data, so some pixels may be wrong.", { label: "JPEG" });
    if (damage & DAMAGE.strayBytes)
      job.warn("input-malformed", "This JPEG has stray bytes before a marker.", { label: "JPEG" });
  }

  /** A component keeps the steps that were in force at its first scan. */
  private latchQuantTable(index: number): void {
    if (this.lowestBits[index].some((bit) => bit >= 0)) return;
    view.u16(this.quantTables[index], 64).set(quantTableOf(this.file, this.layout, index));
  }

  /** The kernels' form of a table, built only if the scan uses it. */
  private table(kind: "dc" | "ac", slot: number, isUsed: boolean): number {
    const { kernels, file, layout } = this;
    if (isUsed && slot > 3) throw corrupt(LABEL, `a scan names table ${slot}; there are only 0 to 3`);
    const key = kind + (slot & 3);
    const table = this.tables.get(key) ?? { address: this.job.arena.alloc(kernels.huffmanTableBytes()) };
    this.tables.set(key, table);
    if (!isUsed) return table.address;
    if (file.frame.arithmetic) {
      kernels.setConditioning(table.address, file.segments.conditioning[kind][slot]);
      return table.address;
    }
    const definition = file.segments.huffman[kind][slot];
    if (!definition) throw corrupt(LABEL, `Huffman table ${slot} is missing`);
    if (definition === table.definition) return table.address;
    table.definition = definition;
    view.u8(this.definition, definition.length).set(definition);
    kernels.buildTable(table.address, this.definition);
    if (kind === "ac" && !file.frame.progressive) {
      kernels.buildCoefficients(table.address);
      if (layout.components.some(({ size }) => size < 8)) kernels.buildSkips(table.address);
    }
    return table.address;
  }

  /** Returns the scan's size in MCUs. A scan of one component has single blocks for MCUs, and no padding ones. */
  private async startScan(header: ScanHeader, isNeeded: boolean): Promise<{ across: number; down: number }> {
    const { kernels, layout } = this;
    const { members, first, last, shift, refines } = header;
    const isLone = members.length === 1;
    let next = 0;
    for (const { index, dcSlot, acSlot } of members.toReversed()) {
      const { h, v } = isLone ? { h: 1, v: 1 } : layout.components[index];
      this.latchQuantTable(index);
      this.lowestBits[index].fill(shift, first, last + 1);
      const tables = [
        this.table("dc", dcSlot, first === 0 && !refines),
        this.table("ac", acSlot, last > 0 && isNeeded),
      ];
      kernels.joinScan(this.states[index], next, h, v, tables[0], tables[1]);
      next = this.states[index];
    }
    const { ownAcross, ownDown } = layout.components[members[0].index];
    const [across, down] = isLone ? [ownAcross, ownDown] : [layout.mcusAcross, layout.mcusDown];
    kernels.setBand(this.scan, first, last, shift, refines);
    kernels.startScan(this.scan, next, across, down, this.file.segments.restartInterval);
    await this.feed();
    return { across, down };
  }
}
