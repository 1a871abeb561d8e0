// What the scan decoders know. It lives in the job's arena; src/codecs/jpeg/decode fills it through the setters here.
import { slotOf } from "../block";
import { Bits } from "./bits";

/** The positions that a damaged block can reach: 63, plus the step that ends a block. */
const ORDER_ENTRIES = 128;

@unmanaged
export class Component {
  /** Blocks of `size` x `size` coefficients, `across` a row. */
  blocks: usize;
  across: i32;
  blockBytes: i32;
  /** In progressive files, a u64 for each block: which zigzag positions are not zero, whether kept or not. */
  masks: usize;
  /** The zigzag positions that are kept, and the last of them. */
  kept: u64;
  lastKept: i32;

  // The rest belongs to the current scan.
  next: usize;
  /** Its blocks in an MCU. */
  mcuWidth: i32;
  mcuHeight: i32;
  /** Huffman tables, or the arithmetic coder's statistics. */
  dcTable: usize;
  acTable: usize;
  predictor: i32;
  dcContext: i32;

  /** The byte offset in a block of zigzag position k. Positions that are not kept share DC's, which is written last. @inline */
  offsetOf(k: i32): usize {
    return <usize>load<u8>(changetype<usize>(this) + <usize>k, offsetof<Component>());
  }
}

@unmanaged
export class Scan extends Bits {
  /** The first Component, which links to the others. */
  components: usize;
  isProgressive: bool;
  isArithmetic: bool;
  /** The band of zigzag positions, the bit that this scan brings it down to, and whether higher bits have come. */
  first: i32;
  last: i32;
  shift: i32;
  refines: bool;

  /** The scan's size and the next MCU. */
  across: i32;
  down: i32;
  x: i32;
  y: i32;
  restartInterval: i32;
  untilRestart: i32;
  nextRestart: i32;
  /** Whether this restart interval has no more data. */
  isLost: bool;
  damage: i32;

  /** Blocks left in a run of ends of bands. */
  emptyRun: i32;
  /** The arithmetic decoder's interval and its offset in it. The interval is 0 until the decoder has started. */
  interval: i32;
  offset: i32;
}

export function scanBytes(): i32 {
  return <i32>offsetof<Scan>();
}

export function componentBytes(): i32 {
  return <i32>offsetof<Component>() + ORDER_ENTRIES;
}

export function setUpComponent(address: usize, blocks: usize, masks: usize, across: i32, size: i32): void {
  const component = changetype<Component>(address);
  component.blocks = blocks;
  component.masks = masks;
  component.across = across;
  component.blockBytes = 2 * size * size;
  for (let k = 0; k < 64; k++) {
    const u = slotOf(k) >> 3;
    const v = slotOf(k) & 7;
    if (u >= size || v >= size) continue;
    store<u8>(address + <usize>k, 2 * (u * size + v), offsetof<Component>());
    component.kept |= (<u64>1) << (<u64>k);
    component.lastKept = k;
  }
}

/** Puts a component in the coming scan, before the component `next` or 0. */
export function joinScan(
  address: usize,
  next: usize,
  mcuWidth: i32,
  mcuHeight: i32,
  dcTable: usize,
  acTable: usize,
): void {
  const component = changetype<Component>(address);
  component.next = next;
  component.mcuWidth = mcuWidth;
  component.mcuHeight = mcuHeight;
  component.dcTable = dcTable;
  component.acTable = acTable;
}

export function setCoding(address: usize, buffer: usize, isProgressive: bool, isArithmetic: bool): void {
  const scan = changetype<Scan>(address);
  scan.buffer = buffer;
  scan.isProgressive = isProgressive;
  scan.isArithmetic = isArithmetic;
}

export function setBand(address: usize, first: i32, last: i32, shift: i32, refines: bool): void {
  const scan = changetype<Scan>(address);
  scan.first = first;
  scan.last = last;
  scan.shift = shift;
  scan.refines = refines;
}

export function feed(address: usize, raw: usize, length: i32, isLast: bool): void {
  const scan = changetype<Scan>(address);
  scan.raw = raw;
  scan.rawEnd = raw + <usize>length;
  scan.rawIsLast = isLast;
}

/** The address of the first fed byte that is not used yet. */
export function unusedFrom(address: usize): usize {
  return changetype<Scan>(address).raw;
}
