// Converts colours of one, three or four channels through a grid of their values in linear light.
import { sampleOfLight } from "./encode-light";
import { floatAt, loadSample, peakOf, storeSample } from "./sample";

/** How the pixels lie. If both rows have a channel after their colours, that is alpha, and is copied. @record */
@unmanaged
export class ColorLayout {
  /** The source's colour channels. */
  inputs: i32;
  sourceChannels: i32;
  targetChannels: i32;
  depth: i32;
  /** Bit n is set if channel n is stored upside down, as JPEG's inks are. */
  inverted: i32;
}

/** `nodes` along each input, the first slowest. A node is three floats of linear sRGB, which may pass 0 and 1. @record */
@unmanaged
export class ColorGrid {
  values: usize;
  nodes: i32;
  /** As for `sampleOfLight`. */
  table: usize;
  lastIndex: i32;
}

/** An input's place within its cell has this many bits. With up to 256 nodes, a whole place is exact in f32. */
const PLACE_BITS = 16;
const NODE_BYTES = 3 * sizeof<f32>();
/** For each input, the bytes to the next node. */
const STRIDES = memory.data(4 * sizeof<i32>());
/** Sort keys: an input's place within its cell above, and its index in the low two bits. */
const KEYS = memory.data(4 * sizeof<i32>());

/** @inline */
function inputAt(source: usize, first: i32, input: i32, depth: i32, inverted: i32): i32 {
  return (loadSample(source, first + input, depth) ^ -((inverted >> input) & 1)) & peakOf(depth);
}

/** @inline */
function copyAlpha(target: usize, source: usize, x: i32, colors: i32, layout: ColorLayout): void {
  if (layout.sourceChannels == layout.inputs || layout.targetChannels == colors) return;
  const alpha = loadSample(source, x * layout.sourceChannels + layout.inputs, layout.depth);
  storeSample(target, x * layout.targetChannels + colors, layout.depth, alpha);
}

/** @inline */
function orderKeys(first: usize, second: usize): void {
  const a = load<i32>(KEYS + first * 4);
  const b = load<i32>(KEYS + second * 4);
  store<i32>(KEYS + first * 4, max(a, b));
  store<i32>(KEYS + second * 4, min(a, b));
}

/** Interpolates in the simplex that holds each colour: from its cell's corner, one step along each input, largest first. */
export function lookUpColors(target: usize, source: usize, pixels: i32, layout: ColorLayout, grid: ColorGrid): void {
  const inputs = layout.inputs;
  const depth = layout.depth;
  const inverted = layout.inverted;
  const colors = layout.targetChannels > 2 ? 3 : 1;
  const table = grid.table;
  const lastIndex = <f32>grid.lastIndex;
  // The peak falls just short of the last node, so that every colour is inside a cell.
  const toPlace = <f64>(((grid.nodes - 1) << PLACE_BITS) - 1) / <f64>peakOf(depth);
  for (let input = inputs - 1, stride = NODE_BYTES; input >= 0; input--, stride *= grid.nodes)
    store<i32>(STRIDES + input * 4, stride);
  for (let x = 0; x < pixels; x++) {
    let node = grid.values;
    for (let input = 0; input < inputs; input++) {
      const place = <i32>(<f64>inputAt(source, x * layout.sourceChannels, input, depth, inverted) * toPlace);
      node += <usize>((place >> PLACE_BITS) * load<i32>(STRIDES + input * 4));
      store<i32>(KEYS + input * 4, ((place & ((1 << PLACE_BITS) - 1)) << 2) | input);
    }
    for (let input = inputs; input < 4; input++) store<i32>(KEYS + input * 4, -1);
    orderKeys(0, 1);
    orderKeys(2, 3);
    orderKeys(0, 2);
    orderKeys(1, 3);
    orderKeys(1, 2);
    let red = load<f32>(node);
    let green = load<f32>(floatAt(node, 1));
    let blue = load<f32>(floatAt(node, 2));
    for (let step = 0; step < inputs; step++) {
      const key = load<i32>(KEYS + step * 4);
      const share = <f32>(key >> 2) * (<f32>1 / <f32>(1 << PLACE_BITS));
      const next = node + <usize>load<i32>(STRIDES + (key & 3) * 4);
      red += share * (load<f32>(next) - load<f32>(node));
      green += share * (load<f32>(floatAt(next, 1)) - load<f32>(floatAt(node, 1)));
      blue += share * (load<f32>(floatAt(next, 2)) - load<f32>(floatAt(node, 2)));
      node = next;
    }
    const first = x * layout.targetChannels;
    storeSample(target, first, depth, sampleOfLight(red, table, lastIndex));
    if (colors == 3) {
      storeSample(target, first + 1, depth, sampleOfLight(green, table, lastIndex));
      storeSample(target, first + 2, depth, sampleOfLight(blue, table, lastIndex));
    }
    copyAlpha(target, source, x, colors, layout);
  }
}

/** CMYK without colour management: each colour is the paper that its ink leaves bare, times black's, as djpeg has it. */
export function multiplyInks(target: usize, source: usize, pixels: i32, layout: ColorLayout): void {
  const depth = layout.depth;
  const peak = <u32>peakOf(depth);
  const bare = ~layout.inverted;
  for (let x = 0; x < pixels; x++) {
    const black = <u32>inputAt(source, x * layout.sourceChannels, 3, depth, bare);
    for (let ink = 0; ink < 3; ink++) {
      const paper = <u32>inputAt(source, x * layout.sourceChannels, ink, depth, bare);
      storeSample(target, x * layout.targetChannels + ink, depth, (paper * black + (peak >> 1)) / peak);
    }
    copyAlpha(target, source, x, 3, layout);
  }
}
