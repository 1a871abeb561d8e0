// A code-block, for the shaders that decode it. Its samples start as zeros, and have the form of assembly/jpeg2000/block.ts.
// #import { PlacedBlock } from "jpeg2000"
@group(0) @binding(1) var<storage, read> blocks: array<PlacedBlock>;
@group(0) @binding(2) var<storage, read_write> samples: array<u32>;

fn sampleIndex(block: PlacedBlock, x: u32, y: u32) -> u32 {
  return block.origin + y * block.stride + x;
}
