// Runs the scans of a lossless JPEG, a row at a time.
import { footprints, view } from "../../../backends/wasm/heap.ts";
import type { Kernels } from "../../../backends/wasm/kernels.ts";
import type { Job } from "../../../core/job.ts";
import { corrupt, unsupported } from "../../../errors.ts";
import type { OpenFile } from "../decode/coefficients.ts";
import { LABEL, type ScanHeader } from "../decode/headers.ts";

const WINDOW_BYTES = 65536;
/** The window, the bit buffer, four Huffman tables and the decoder's state. */
const FIXED_BYTES = 192 * 1024;
const DEFINITION_BYTES = 16 + 256;
const STATUS = { needsBytes: 0, done: 1, dataEnds: 2, damaged: 3 };
const LEFT_PREDICTOR = 1;

const codedRowBytes = ({ frame }: OpenFile): number =>
  frame.width * frame.components.length * Uint16Array.BYTES_PER_ELEMENT;

export class LosslessScans {
  static workingSet(file: OpenFile): number {
    return FIXED_BYTES + footprints([codedRowBytes(file), codedRowBytes(file)]);
  }

  /** Whether the data has failed. No more rows come then. */
  isLost = false;
  private readonly state: number;
  private readonly window: number;
  private readonly definition: number;
  private readonly tables: number[];
  private readonly tableList: number;
  private row: number;
  private above: number;
  private header: ScanHeader;
  private rowsPerInterval = 0;
  private y = 0;

  constructor(
    private readonly file: OpenFile,
    private readonly partial: boolean,
    private readonly kernels: Kernels<"jpeg">,
    private readonly job: Job,
  ) {
    const { arena } = job;
    this.header = file.firstScan;
    this.state = arena.alloc(kernels.scanBytes());
    this.window = arena.alloc(WINDOW_BYTES);
    this.definition = arena.alloc(DEFINITION_BYTES);
    this.tables = file.frame.components.map(() => arena.alloc(kernels.huffmanTableBytes()));
    this.tableList = arena.put(Uint32Array.from(this.tables));
    [this.row, this.above] = [0, 1].map(() => arena.alloc(codedRowBytes(file)));
    kernels.setCoding(this.state, arena.alloc(kernels.bitBufferBytes()), false, false);
  }

  async start(header: ScanHeader): Promise<void> {
    const { segments, frame } = this.file;
    if (segments.restartInterval % frame.width !== 0) throw unsupported(LABEL, "restarts within a lossless row");
    this.rowsPerInterval = segments.restartInterval / frame.width || frame.height;
    this.header = header;
    this.y = 0;
    header.members.forEach(({ dcSlot }, member) => {
      const definition = segments.huffman.dc[dcSlot];
      if (!definition) throw corrupt(LABEL, `Huffman table ${dcSlot} is missing`);
      view.u8(this.definition, definition.length).set(definition);
      this.kernels.buildTable(this.tables[member], this.definition);
    });
    this.kernels.startLossless(this.state);
    await this.feed();
  }

  /** Writes the scan's components of the next row into the pixels at `target`, unless the data is lost. */
  async nextRow(target: number): Promise<void> {
    const { kernels, state } = this;
    const { width, depth, components } = this.file.frame;
    const { members, first: predictor, shift } = this.header;
    const count = width * members.length;
    const startsInterval = this.y % this.rowsPerInterval === 0;
    [this.row, this.above] = [this.above, this.row];
    if (startsInterval && this.y > 0) await this.drive(() => kernels.readRestart(state));
    await this.drive(() => kernels.readDifferences(state, this.row, count, this.tableList, members.length));
    if (this.isLost) return;
    if (startsInterval) view.u16(this.above, members.length).fill(2 ** (depth - shift - 1));
    kernels.addPredictions(this.row, this.above, count, members.length, startsInterval ? LEFT_PREDICTOR : predictor);
    members.forEach(({ index }, member) => {
      const [to, from] = [target + index * (depth > 8 ? 2 : 1), this.row + member * Uint16Array.BYTES_PER_ELEMENT];
      kernels.placeSamples(to, { channels: components.length, depth }, from, members.length, width, shift);
    });
    this.y++;
  }

  /** Moves the input past the bytes that the kernels have taken. */
  async passUsed(): Promise<void> {
    await this.file.input.skip(this.kernels.unusedFrom(this.state) - this.window);
  }

  private async drive(step: () => number): Promise<void> {
    while (!this.isLost) {
      const status = step();
      if (status === STATUS.done) return;
      if (status === STATUS.needsBytes) {
        await this.passUsed();
        await this.feed();
        continue;
      }
      this.isLost = true;
      this.job.missingPixels(
        LABEL,
        this.partial,
        `its data ${status === STATUS.damaged ? "is damaged" : "ends early"}`,
      );
    }
  }

  private async feed(): Promise<void> {
    const bytes = await this.file.input.peek(WINDOW_BYTES);
    view.u8(this.window, bytes.length).set(bytes);
    this.kernels.feed(this.state, this.window, bytes.length, bytes.length < WINDOW_BYTES);
  }
}
