// Reads a tile's quadtrees into a list of ranges. Whatever the bytes are, each range and its domain lie in the tile.
import { RangeDecoder } from "../core/range-coder";
import { Tile } from "./tile";

/** A leaf of a quadtree. @record */
@unmanaged
export class Range {
  x: i32;
  y: i32;
  domainX: i32;
  domainY: i32;
  level: u8;
  mean: u8;
  /** 0 for a flat range, otherwise within ±16. */
  scale: i8;
  isometry: u8;
}
export const RANGE_BYTES = 20;

/** Returns the end of the list. */
function readNode(tile: Tile, list: usize, x: i32, y: i32, level: i32): usize {
  const decoder = changetype<RangeDecoder>(tile.coder);
  if (level > tile.leafLevel && decoder.bit(tile.splitModel(x, y, level))) {
    const half = 1 << (level - 1);
    for (let child = 0; child < 4; child++)
      list = readNode(tile, list, x + (child & 1) * half, y + (child >> 1) * half, level - 1);
    return list;
  }
  const range = changetype<Range>(list);
  const isMapped = decoder.bit(tile.mappedModel(x, y, level));
  const predicted = tile.predictMean(x, y, level);
  const steps = decoder.signed(tile.meanModel(x, y, level, isMapped));
  range.x = x;
  range.y = y;
  range.level = <u8>level;
  range.mean = <u8>tile.place(x, y, level, predicted, steps, isMapped);
  range.scale = 0;
  if (isMapped) {
    const facts = tile.level(level);
    const size = decoder.symbol(tile.scaleModel(level)) + 1;
    const turn = decoder.uniform(2 * tile.isometries);
    const domain = <i32>decoder.uniform(facts.domainCount);
    range.scale = <i8>(turn & 1 ? -size : size);
    range.isometry = <u8>(turn >> 1);
    range.domainX = (domain % facts.domainColumns) * facts.domainStep;
    range.domainY = (domain / facts.domainColumns) * facts.domainStep;
  }
  return list + RANGE_BYTES;
}

/** Reads the row of roots at `y` into `list`, which has room for the smallest ranges. Returns how many there were. */
export function readRootRow(address: usize, list: usize, y: i32): i32 {
  const tile = changetype<Tile>(address);
  let end = list;
  for (let x = 0; x < tile.width; x += 1 << tile.rootLevel) end = readNode(tile, end, x, y, tile.rootLevel);
  return <i32>(end - list) / RANGE_BYTES;
}
