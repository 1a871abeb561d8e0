// What the writer and the reader of a tile share (docs/bwv.md): its geometry, its models and the prediction of means.
// A range of level L has a side of 2^L, from 2 to 16.
import { bitLength, toByte } from "../core/numbers";
import { BIT_BYTES } from "../core/range-coder";
import { modelAt } from "../core/symbol-model";

export const MAX_LEVEL = 4;
const MEAN_CONTEXTS = 8;
const MODELS_PER_LEVEL = MEAN_CONTEXTS + 1;
export const TILE_MODELS = MAX_LEVEL * MODELS_PER_LEVEL;
/** Contexts of a flag, by how many of the two neighbours have it. */
const FLAG_CONTEXTS = 3;
export const TILE_FLAG_BYTES = 2 * MAX_LEVEL * FLAG_CONTEXTS * BIT_BYTES;

/** One size of range. @record */
@unmanaged
export class Level {
  meanStep: i32;
  domainStep: i32;
  domainColumns: i32;
  domainCount: i32;
  /** The encoder's `Match` of each range. */
  matches: usize;
}

/** The last range drawn over two columns, or beside two rows. Zeroed, it is a flat root with a mean of 128. */
@unmanaged
class Edge {
  mean: i8;
  splits: u8;
  isMapped: u8;
}
export const EDGE_BYTES = 4;

/** It is followed by a `Level` for each of the levels 1 to MAX_LEVEL. @record */
@unmanaged
export class Tile {
  coder: usize;
  models: usize;
  flags: usize;
  /** An `Edge` for every two columns, and for every two rows. */
  aboveEdges: usize;
  leftEdges: usize;
  width: i32;
  rootLevel: i32;
  leafLevel: i32;
  isometries: i32;

  /** @inline */
  level(level: i32): Level {
    return changetype<Level>(changetype<usize>(this) + offsetof<Tile>() + (level - 1) * offsetof<Level>());
  }

  /** @inline */
  above(x: i32): Edge {
    return changetype<Edge>(this.aboveEdges + (x >> 1) * EDGE_BYTES);
  }

  /** @inline */
  left(y: i32): Edge {
    return changetype<Edge>(this.leftEdges + (y >> 1) * EDGE_BYTES);
  }

  splitModel(x: i32, y: i32, level: i32): usize {
    const splits = this.rootLevel - level;
    const smaller = <i32>(<i32>this.above(x).splits > splits) + <i32>(<i32>this.left(y).splits > splits);
    return this.flags + ((level - 1) * FLAG_CONTEXTS + smaller) * BIT_BYTES;
  }

  mappedModel(x: i32, y: i32, level: i32): usize {
    const mapped = <i32>this.above(x).isMapped + <i32>this.left(y).isMapped;
    return this.flags + ((MAX_LEVEL + level - 1) * FLAG_CONTEXTS + mapped) * BIT_BYTES;
  }

  /** @inline */
  scaleModel(level: i32): usize {
    return modelAt(this.models, (level - 1) * MODELS_PER_LEVEL + MEAN_CONTEXTS);
  }

  meanModel(x: i32, y: i32, level: i32, isMapped: bool): usize {
    const steps = abs(<i32>this.above(x).mean - <i32>this.left(y).mean) / this.level(level).meanStep;
    return modelAt(this.models, (level - 1) * MODELS_PER_LEVEL + 2 * min(bitLength(steps >> 1), 3) + <i32>isMapped);
  }

  /** The mean of the means along the top and the left side. On the tile's border, one side stands for both. */
  predictMean(x: i32, y: i32, level: i32): i32 {
    let above = 0;
    let left = 0;
    for (let along = 0; along < 1 << level; along += 2) {
      above += this.above(x + along).mean;
      left += this.left(y + along).mean;
    }
    return 128 + (((y > 0 ? above : left) + (x > 0 ? left : above) + (1 << (level - 1))) >> level);
  }

  /** Records a range for those after it, and returns its mean. */
  place(x: i32, y: i32, level: i32, predicted: i32, steps: i32, isMapped: bool): i32 {
    const mean = toByte(predicted + steps * this.level(level).meanStep);
    for (let along = 0; along < 1 << level; along += 2) {
      mark(this.above(x + along), mean, this.rootLevel - level, isMapped);
      mark(this.left(y + along), mean, this.rootLevel - level, isMapped);
    }
    return mean;
  }
}

/** Fills in an edge. @inline */
function mark(edge: Edge, mean: i32, splits: i32, isMapped: bool): void {
  edge.mean = <i8>(mean - 128);
  edge.splits = <u8>splits;
  edge.isMapped = <u8>isMapped;
}
