// SSIMULACRA 2 in WebAssembly. Rows pass down a pyramid as they come, and each scale keeps the nine that its blur spans.
import { NORMS, RADIUS } from "#kernels/perceptual";
import { footprints, view } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import { roundUp } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import type { Size } from "../../core/turn.ts";
import type { Scope } from "../../memory/arena.ts";
import { type Need, type Pace, timeFor } from "../../memory/need.ts";
import type { Shape } from "../../types.ts";
import { lightCurve, scalesOf, scoreOf, TERMS } from "./score.ts";

const RING_ROWS = 2 * RADIUS + 1;
/** Three channels of two pictures. */
const PLANES = 6;
const FLOAT_BYTES = 4;
/** Of a picture of three channels, over one backdrop. */
const PACE: Pace = { sample: 25, row: 4000 };

/** The spare line keeps the planes of a round width in different cache sets. */
const planeBytesOf = (width: number): number => roundUp(width * FLOAT_BYTES, 64) + 64;

/** An even and an odd row of linear light, and the ring. */
const scaleBytes = ({ width }: Size): number => (2 + RING_ROWS) * PLANES * planeBytesOf(width);

/** For all backdrops: the curve and the blur's scratch. */
const sharedBlocks = ({ width }: Size): number[] => [lightCurve().byteLength, 4 * (width + 3 * RADIUS) * FLOAT_BYTES];

/** For each backdrop: the sums, and the scales. */
const pyramidBlocks = (size: Size): number[] => [scalesOf(size).length * TERMS * 8, ...scalesOf(size).map(scaleBytes)];

class Scale {
  readonly planeBytes: number;
  private readonly rowBytes: number;
  private y = 0;

  constructor(
    private readonly kernels: Kernels<"perceptual">,
    private readonly size: Size,
    private readonly memory: { rows: number; scratch: number; sums: number },
    private readonly smaller: Scale | undefined,
  ) {
    this.planeBytes = planeBytesOf(size.width);
    this.rowBytes = PLANES * this.planeBytes;
  }

  /** Where the next row's linear light goes. */
  get light(): number {
    return this.memory.rows + (this.y % 2) * this.rowBytes;
  }

  /** Takes the row at `light`. */
  advance(): void {
    const { kernels, light, planeBytes, smaller, y } = this;
    const { width, height } = this.size;
    const isLast = y === height - 1;
    kernels.opponentRows(this.ringRow(y), light, planeBytes, width);
    this.measureAbove(y);
    for (let past = height; isLast && past < height + RADIUS; past++) {
      view.u8(this.ringRow(past), this.rowBytes).fill(0);
      this.measureAbove(past);
    }
    this.y++;
    if (!smaller || (y % 2 === 0 && !isLast)) return;
    for (let plane = 0; plane < PLANES; plane++) {
      const offset = plane * planeBytes;
      kernels.halveRow(smaller.light + plane * smaller.planeBytes, this.memory.rows + offset, light + offset, width, 0);
    }
    smaller.advance();
  }

  private ringRow(y: number): number {
    return this.memory.rows + (2 + (y % RING_ROWS)) * this.rowBytes;
  }

  /** Measures the row whose blur ends at row `y`. The ring starts as zeros, which stand for the rows above the picture. */
  private measureAbove(y: number): void {
    const { planeBytes, rowBytes } = this;
    const { scratch, sums } = this.memory;
    for (let channel = 0; channel < 3 && y >= RADIUS; channel++) {
      const rows = this.ringRow(0) + 2 * channel * planeBytes;
      const ring = { rows, rowBytes, planeBytes, top: (y + 1) % RING_ROWS, width: this.size.width, scratch };
      this.kernels.addMaps(sums + channel * NORMS * 8, ring);
    }
  }
}

export class Scorer {
  static need(size: Size, backdrops: number[]): Need {
    return {
      heap: footprints(sharedBlocks(size)) + backdrops.length * footprints(pyramidBlocks(size)),
      cpuMs: backdrops.length * timeFor({ ...size, channels: 3 }, PACE),
    };
  }

  /** For two pictures of one size, of which the original comes first. */
  static async open(shapes: Shape[], backdrops: number[], job: Job, scope: Scope): Promise<Scorer> {
    return new Scorer(await job.kernels("perceptual"), shapes, backdrops, scope);
  }

  private readonly curve: number;
  private readonly pyramids: { backdrop: number; sums: number; top: Scale }[];

  private constructor(
    private readonly kernels: Kernels<"perceptual">,
    private readonly shapes: Shape[],
    backdrops: number[],
    scope: Scope,
  ) {
    const [curve, scratch] = sharedBlocks(shapes[0]).map((bytes) => scope.alloc(bytes));
    view.f32(curve, lightCurve().length).set(lightCurve());
    this.curve = curve;
    this.pyramids = backdrops.map((backdrop) => {
      const [sums, ...rows] = pyramidBlocks(shapes[0]).map((bytes) => scope.alloc(bytes));
      const top = scalesOf(shapes[0]).reduceRight<Scale | undefined>(
        (smaller, size, index) =>
          new Scale(kernels, size, { rows: rows[index], scratch, sums: sums + index * TERMS * 8 }, smaller),
        undefined,
      );
      return { backdrop, sums, top: top as Scale };
    });
  }

  /** Takes the next row of each picture. */
  addRows(...rows: [original: number, other: number]): void {
    for (const { backdrop, top } of this.pyramids) {
      for (const [index, { width, channels, depth }] of this.shapes.entries()) {
        const levels = { channels, depth, backdrop, curve: this.curve };
        this.kernels.linearRow(top.light + 3 * index * top.planeBytes, top.planeBytes, rows[index], width, levels);
      }
      top.advance();
    }
  }

  /** Once it has had every row. */
  get score(): number {
    const [size] = this.shapes;
    return Math.min(...this.pyramids.map(({ sums }) => scoreOf(view.f64(sums, scalesOf(size).length * TERMS), size)));
  }
}
