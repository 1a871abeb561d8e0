// A transform is a program: a list of instructions over regions of memory, which every engine runs alike.
import * as kernel from "#kernels/contourlet";
import { AXIS_BYTES, Axis, Filter, HEAD_BYTES, Permutation, Pointwise } from "#kernels/contourlet";
import type { RecordType } from "#kernels/index";
import type { Size } from "../../bwv/planes.ts";
import { dataView, roundUp } from "../../core/bytes.ts";

export const WORD = 4;
export const TAP_UNIT = 2 ** kernel.TAP_BITS;
export const RATE = { same: kernel.SAME, down: kernel.DOWN, up: kernel.UP };
export const BORDER = {
  periodic: kernel.PERIODIC,
  mirror: kernel.MIRROR,
  mirrorEven: kernel.MIRROR_EVEN,
  mirrorOdd: kernel.MIRROR_ODD,
};
export const KIND = {
  qa: kernel.QA,
  qb: kernel.QB,
  p0: kernel.P0,
  p2: kernel.P2,
  untwist: kernel.UNTWIST,
  shearRows: kernel.SHEAR_ROWS,
  shearColumns: kernel.SHEAR_COLUMNS,
};
export const OPERATION = { unpack: kernel.UNPACK, energy: kernel.ENERGY, shrink: kernel.SHRINK, choose: kernel.CHOOSE };
/** Where the taps of odd outputs start, in a filter that doubles the size. */
export const ODD_TAPS = kernel.MAX_TAPS / 2;
/** A GPU binds ranges that start on 256 bytes. */
const REGION_STEP = 64;

/** A range of words in a bank, which is one heap block or one GPU buffer. */
export interface Region {
  bank: number;
  start: number;
  words: number;
}

/** An array that starts `offset` words into a region. */
export interface Area extends Size {
  region: Region;
  offset: number;
}

/** One direction of a filter. */
export interface Pass {
  rate: number;
  border: number;
  origin: number;
  tapCount: number;
  taps: number[];
}

export interface Instruction {
  kernel: "filter" | "permute" | "pointwise";
  record: Uint8Array;
  regions: [target: Region, source: Region, other: Region];
  /** It does `count` arrays of this size. */
  size: Size;
  count: number;
}

export interface Filtering {
  target: Area;
  source: Area;
  down: Pass;
  across: Pass;
  /** Multiplies the filtered source. */
  gain?: number;
  /** Added, `keep` times. It may be the target. */
  other?: Area;
  keep?: number;
  twisted?: boolean;
  /** Several arrays, `pitch` words apart. */
  count?: number;
  pitch?: number;
}

export const areaOf = ({ width, height }: Size): number => width * height;

export function samePass(taps: number[], origin: number, border: number): Pass {
  return { rate: RATE.same, border, origin, tapCount: taps.length, taps };
}

/** The region from the start of `first` to the end of `last`, in one bank. */
export function spanOf(first: Region, last: Region): Region {
  return { ...first, words: last.start + last.words - first.start };
}

type Areas = [target: Area, source: Area, other: Area];

function headOf([target, source, other]: Areas): Pick<Filter, `${"target" | "source" | "other"}Start` | "aliases"> {
  const aliases = Number(source.region === target.region) + 2 * Number(other.region === target.region);
  return { targetStart: target.offset, sourceStart: source.offset, otherStart: other.offset, aliases };
}

function recordOf<Fields>(type: RecordType<Fields>, fields: Fields, bytes = type.bytes): Uint8Array {
  const record = new Uint8Array(bytes);
  type.set(dataView(record), 0, fields);
  return record;
}

const FLOAT = new Float32Array(1);
const FLOAT_BITS = new Int32Array(FLOAT.buffer);

export class Program {
  /** The words of each. */
  readonly banks: number[] = [];
  readonly instructions: Instruction[] = [];
  /** The longest line that a filter needs on the CPU, in words. */
  lineWords = 0;
  largestRegion = 0;

  /** A `fixed` program works on integers, with taps in 4096ths. */
  constructor(readonly fixed = false) {}

  /** Regions of these lengths, one after another in a new bank. */
  allocate(lengths: number[]): Region[] {
    const bank = this.banks.push(0) - 1;
    return lengths.map((words) => {
      const start = this.banks[bank];
      this.banks[bank] += roundUp(words, REGION_STEP);
      this.largestRegion = Math.max(this.largestRegion, words);
      return { bank, start, words };
    });
  }

  area({ width, height }: Size): Area {
    return { region: this.allocate([width * height])[0], offset: 0, width, height };
  }

  filter(filtering: Filtering): void {
    const { target, source, down, across, gain = 1, other, keep = 1, twisted, count = 1, pitch = 0 } = filtering;
    const areas: Areas = [target, source, other ?? target];
    const settings = {
      pitch,
      keep: other ? this.bitsOf(keep) : 0,
      twisted: Number(twisted ?? false),
      isFixed: Number(this.fixed),
    };
    const record = recordOf(Filter, { ...headOf(areas), ...settings }, HEAD_BYTES + 2 * AXIS_BYTES);
    const fields = dataView(record);
    const setAxis = (at: number, pass: Pass, side: keyof Size, factor: number): void => {
      Axis.set(fields, at, { ...pass, sourceLength: source[side], targetLength: target[side] });
      for (let k = 0; k < pass.taps.length; k++)
        fields.setInt32(at + HEAD_BYTES + k * WORD, this.bitsOf(factor * pass.taps[k]), true);
    };
    setAxis(HEAD_BYTES, down, "height", 1);
    setAxis(HEAD_BYTES + AXIS_BYTES, across, "width", gain);
    this.add("filter", record, areas, target, count);
    const line = roundUp(Math.max(source.width, target.width) + Math.abs(across.origin) + 32, 16);
    this.lineWords = Math.max(this.lineWords, line);
  }

  /** target[y, x] = source[y + top, x + left], mirrored past its borders. */
  shift(
    target: Area,
    source: Area,
    left: number,
    top: number,
    sum: Pick<Filtering, "gain" | "other" | "keep"> = {},
  ): void {
    const [down, across] = [top, left].map((origin) => samePass([1], origin, BORDER.mirror));
    this.filter({ target, source, down, across, ...sum });
  }

  /** `nodes` is the first of `count` arrays, and `parts` the first of what they are dealt into. */
  permute(kind: number, nodes: Area, parts: Area, count: number, swapped: boolean, inverse: boolean): void {
    const [target, source] = inverse ? [nodes, parts] : [parts, nodes];
    const arrays = (count * areaOf(nodes)) / areaOf(parts);
    const areas: Areas = [target, source, target];
    const sizes = { rows: nodes.height, columns: nodes.width, partRows: parts.height, partColumns: parts.width };
    const fields = { ...headOf(areas), ...sizes, count, kind, swapped: Number(swapped), inverse: Number(inverse) };
    this.add("permute", recordOf(Permutation, fields), areas, parts, arrays);
  }

  /** The three arrays lie in different regions, or in the target's. */
  pointwise(operation: number, target: Area, source: Area, other = target, amount = 0): void {
    const areas: Areas = [target, source, other];
    const fields = { ...headOf(areas), operation, length: areaOf(target), amount };
    this.add("pointwise", recordOf(Pointwise, fields), areas, target, 1);
  }

  /** A weight as the bits of a sample. */
  private bitsOf(weight: number): number {
    FLOAT[0] = weight;
    return this.fixed ? Math.round(weight * TAP_UNIT) : FLOAT_BITS[0];
  }

  private add(kernel: Instruction["kernel"], record: Uint8Array, areas: Areas, size: Size, count: number): void {
    const [target, source, other] = areas;
    this.instructions.push({ kernel, record, regions: [target.region, source.region, other.region], size, count });
  }
}
