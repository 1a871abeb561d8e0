// A pool of GPU buffers, so that warm jobs allocate nothing.

/** GPUBufferUsage and GPUMapMode, which Dawn's addon does not make global. */
const FLAG = { mapRead: 1, mapWrite: 2, copySource: 4, copyTarget: 8, uniform: 64, storage: 128, query: 512 };
export const BUFFER_USAGE = FLAG;
export const MAP_MODE = { read: 1, write: 2 };

export const USAGE = {
  storage: FLAG.storage | FLAG.copySource | FLAG.copyTarget,
  uniform: FLAG.uniform | FLAG.copyTarget,
  upload: FLAG.mapWrite | FLAG.copySource,
  download: FLAG.mapRead | FLAG.copyTarget,
  query: FLAG.query | FLAG.copySource,
};
export type BufferKind = keyof typeof USAGE;

export const isForUploads = ({ usage }: GPUBuffer): boolean => usage === USAGE.upload;

const MAX_IDLE_BYTES = 1024 * 2 ** 20;
const MIN_BUFFER_BYTES = 4096;

/** Sizes are rounded up to eight steps an octave, so that pictures of about one size share buffers. */
function sizeClass(bytes: number): number {
  const step = Math.max(MIN_BUFFER_BYTES, 2 ** (Math.floor(Math.log2(bytes)) - 3));
  return Math.max(1, Math.ceil(bytes / step)) * step;
}

/** What the pool knows of a buffer, since every property of the buffer itself is a call into the driver. */
interface Label {
  /** The idle buffers of its lane, kind and size, oldest last. */
  shelf: GPUBuffer[];
  size: number;
  serial: number;
}

/**
 * Each lane has buffers of its own and hands them out in one order, so that a job like the last meets the same bind groups.
 * Upload buffers are mapped again as soon as they come back, so that the next upload need not wait for that.
 */
export class BufferPool {
  /** Longest idle first. */
  private readonly idle = new Set<GPUBuffer>();
  private idleBytes = 0;
  private readonly shelves = new Map<string, GPUBuffer[]>();
  private readonly labels = new WeakMap<GPUBuffer, Label>();
  private made = 0;
  private readonly mappings = new WeakMap<GPUBuffer, Promise<unknown>>();

  constructor(
    private readonly device: GPUDevice,
    private readonly watch: (mapping: Promise<unknown>) => Promise<unknown>,
  ) {}

  /** An idle buffer, if one fits. */
  take(kind: BufferKind, bytes: number, lane: number): GPUBuffer | undefined {
    const buffer = this.shelfFor(kind, bytes, lane).at(-1);
    if (buffer) this.remove(buffer);
    return buffer;
  }

  create(kind: BufferKind, bytes: number, lane: number): GPUBuffer {
    const size = sizeClass(bytes);
    const buffer = this.device.createBuffer({ size, usage: USAGE[kind], mappedAtCreation: kind === "upload" });
    this.labels.set(buffer, { shelf: this.shelfFor(kind, bytes, lane), size, serial: this.made++ });
    return buffer;
  }

  /** Settles once an upload buffer is mapped, or has failed to be. */
  async mapping(buffer: GPUBuffer): Promise<void> {
    await this.mappings.get(buffer);
  }

  giveBack(buffer: GPUBuffer): void {
    if (buffer.usage === USAGE.download) buffer.unmap();
    if (isForUploads(buffer) && buffer.mapState === "unmapped") {
      this.mappings.set(buffer, this.watch(buffer.mapAsync(MAP_MODE.write)));
    }
    const { shelf, size, serial } = this.labelOf(buffer);
    shelf.splice(shelf.findLastIndex((other) => this.labelOf(other).serial > serial) + 1, 0, buffer);
    this.idle.add(buffer);
    this.idleBytes += size;
    while (this.idleBytes > MAX_IDLE_BYTES) {
      const [oldest] = this.idle;
      this.remove(oldest);
      oldest.destroy();
    }
  }

  private labelOf(buffer: GPUBuffer): Label {
    return this.labels.get(buffer) as Label;
  }

  private shelfFor(kind: BufferKind, bytes: number, lane: number): GPUBuffer[] {
    return this.shelves.getOrInsert(`${lane} ${kind} ${sizeClass(bytes)}`, []);
  }

  private remove(buffer: GPUBuffer): void {
    const { shelf, size } = this.labelOf(buffer);
    shelf.splice(shelf.lastIndexOf(buffer), 1);
    this.idle.delete(buffer);
    this.idleBytes -= size;
  }
}
