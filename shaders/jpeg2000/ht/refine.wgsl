// The HT refinement passes of one block; the same samples as assembly/jpeg2000/ht/refine.ts.
// #include "jpeg2000/block.wgsl"
// #include "jpeg2000/ht/stuffing.wgsl"

// MagRef: one more bit of every significant sample.
fn refineMagnitudes(block: PlacedBlock) {
  var reader = readerAt(block.start + block.cleanupBytes + block.refinementBytes - 1, block.refinementBytes, 255);
  for (var top = 0u; top < block.height; top += 4) {
    for (var x = 0u; x < block.width; x++) {
      for (var y = top; y < min(top + 4, block.height); y++) {
        let at = sampleIndex(block, x, y);
        if (samples[at] == 0) { continue; }
        refillBackwards(&reader);
        samples[at] += (2 * take(&reader, 1) - 1) << (block.plane - 1);
      }
    }
  }
}

// Looks no further down than the row before `bottom`.
fn hasNeighbor(block: PlacedBlock, bottom: u32, x: u32, y: u32) -> bool {
  for (var row = max(y, 1) - 1; row < min(y + 2, bottom); row++) {
    for (var column = max(x, 1) - 1; column < min(x + 2, block.width); column++) {
      if (samples[sampleIndex(block, column, row)] != 0) { return true; }
    }
  }
  return false;
}

// SigProp: in groups of 4 x 4, a bit for each insignificant sample with a neighbour, then the new samples' signs.
fn propagateSignificance(block: PlacedBlock) {
  var reader = readerAt(block.start + block.cleanupBytes, block.refinementBytes, 0);
  for (var top = 0u; top < block.height; top += 4) {
    let bottom = select(block.height, min(top + 4, block.height), block.isCausal != 0);
    for (var left = 0u; left < block.width; left += 4) {
      var found = 0u;
      refillForwards(&reader, 0);
      for (var index = 0u; index < 16; index++) {
        let x = left + index / 4;
        let y = top + index % 4;
        if (x >= block.width || y >= block.height || samples[sampleIndex(block, x, y)] != 0) { continue; }
        if (!hasNeighbor(block, bottom, x, y) || take(&reader, 1) == 0) { continue; }
        samples[sampleIndex(block, x, y)] = 3u << (block.plane - 1);
        found |= 1u << index;
      }
      refillForwards(&reader, 0);
      for (; found != 0; found &= found - 1) {
        let index = countTrailingZeros(found);
        samples[sampleIndex(block, left + index / 4, top + index % 4)] |= take(&reader, 1) << 31;
      }
    }
  }
}

// MagRef goes first, so that it sees only the cleanup's samples.
fn refine(block: PlacedBlock) {
  if (block.refinementPasses > 1) { refineMagnitudes(block); }
  if (block.refinementPasses > 0) { propagateSignificance(block); }
}
