// Chooses each root's quadtree and writes it. From the leaves up, a range is flat, mapped or split, whichever has the
// least squared error plus `lambda` times its bits. The bits are estimates, the same all over a tile.
import { roundedQuotient } from "../core/numbers";
import { RangeEncoder } from "../core/range-coder";
import { MATCH_BYTES, Match } from "./matches";
import { Tile } from "./tile";

const MEAN_BITS: f32 = 4;
const FLAG_BITS: f32 = 0.8;
const SCALE_BITS: f32 = 3.8;

/** A node of the quadtree at hand. The children of node n are 4n + 1 to 4n + 4. */
@unmanaged
class Node {
  sum: i32;
  squares: i32;
  isSplit: bool;
  isMapped: bool;
}
const NODE_BYTES = 16;
const NODES = memory.data((1 + 4 + 16 + 64) * NODE_BYTES, 16);

/** Node `index`. @inline */
function nodeAt(index: i32): Node {
  return changetype<Node>(NODES + index * NODE_BYTES);
}

/** The match of the range at (x, y). @inline */
function matchAt(tile: Tile, x: i32, y: i32, level: i32): Match {
  return changetype<Match>(
    tile.level(level).matches + ((y >> level) * (tile.width >> level) + (x >> level)) * MATCH_BYTES,
  );
}

function sumSamples(node: Node, corner: usize, stride: i32, side: i32): void {
  let sum = 0;
  let squares = 0;
  for (let y = 0; y < side; y++, corner += stride) {
    for (let x = 0; x < side; x++) {
      const sample = <i32>load<u8>(corner + x);
      sum += sample;
      squares += sample * sample;
    }
  }
  node.sum = sum;
  node.squares = squares;
}

/** About log2(count): an f32's bits rise with its logarithm. @inline */
function bitsOf(count: i32): f32 {
  return <f32>reinterpret<i32>(<f32>count) / <f32>(1 << 23) - 127;
}

/** Decides the node and all below it, and returns their cost. */
function choose(tile: Tile, source: usize, stride: i32, lambda: f32, index: i32, x: i32, y: i32, level: i32): f32 {
  const node = nodeAt(index);
  let splitCost = <f32>Infinity;
  if (level == tile.leafLevel) sumSamples(node, source + y * stride + x, stride, 1 << level);
  else {
    const half = 1 << (level - 1);
    splitCost = 0;
    node.sum = 0;
    node.squares = 0;
    for (let child = 0; child < 4; child++) {
      const childIndex = 4 * index + 1 + child;
      splitCost += choose(
        tile,
        source,
        stride,
        lambda,
        childIndex,
        x + (child & 1) * half,
        y + (child >> 1) * half,
        level - 1,
      );
      node.sum += nodeAt(childIndex).sum;
      node.squares += nodeAt(childIndex).squares;
    }
  }
  const size = 1 << (2 * level);
  const facts = tile.level(level);
  const meanError = f32(size * facts.meanStep * facts.meanStep) / 12;
  const flatError = <f32>(size * node.squares - node.sum * node.sum) / <f32>size + meanError;
  const surplus =
    matchAt(tile, x, y, level).saving - lambda * (bitsOf(facts.domainCount * tile.isometries) + SCALE_BITS);
  const leafCost = flatError + lambda * (MEAN_BITS + FLAG_BITS) - max<f32>(surplus, 0);
  node.isMapped = surplus > 0;
  node.isSplit = splitCost < leafCost;
  return min(splitCost, leafCost) + (level > tile.leafLevel ? lambda * FLAG_BITS : 0);
}

function writeNode(tile: Tile, index: i32, x: i32, y: i32, level: i32): void {
  const encoder = changetype<RangeEncoder>(tile.coder);
  const node = nodeAt(index);
  if (level > tile.leafLevel) encoder.bit(tile.splitModel(x, y, level), node.isSplit);
  if (node.isSplit) {
    const half = 1 << (level - 1);
    for (let child = 0; child < 4; child++)
      writeNode(tile, 4 * index + 1 + child, x + (child & 1) * half, y + (child >> 1) * half, level - 1);
    return;
  }
  const facts = tile.level(level);
  encoder.bit(tile.mappedModel(x, y, level), node.isMapped);
  const predicted = tile.predictMean(x, y, level);
  const steps = roundedQuotient(node.sum - (predicted << (2 * level)), facts.meanStep << (2 * level));
  encoder.signed(tile.meanModel(x, y, level, node.isMapped), steps);
  tile.place(x, y, level, predicted, steps, node.isMapped);
  if (!node.isMapped) return;
  const match = matchAt(tile, x, y, level);
  encoder.symbol(tile.scaleModel(level), abs(match.scale) - 1);
  encoder.uniform(2 * (match.domain & 7) + <i32>(match.scale < 0), 2 * tile.isometries);
  encoder.uniform(match.domain >>> 3, facts.domainCount);
}

/** Writes the row of roots at `y`. `source` is the tile's corner. */
export function writeRootRow(address: usize, source: usize, stride: i32, y: i32, lambda: f32): void {
  const tile = changetype<Tile>(address);
  for (let x = 0; x < tile.width; x += 1 << tile.rootLevel) {
    choose(tile, source, stride, lambda, 0, x, y, tile.rootLevel);
    writeNode(tile, 0, x, y, tile.rootLevel);
  }
}
