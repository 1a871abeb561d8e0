// What the passes over a sequential scan share; src/codecs/jpeg/decode/scan.gpu.ts has their order.
// A scan is restart intervals, or one if it has no markers. Blocks are numbered through the whole scan.
// The fields that end in `Of` hold a few bits for each block of an MCU.
struct Scan {
  bytes: u32,
  blocks: u32,
  intervals: u32,
  blocksPerInterval: u32,
  blocksPerMcu: u32,
  period: u32, // the blocks after which the choice of tables repeats
  tableWords: u32, // of all look-ups
  dcTableOf: u32, // 3 bits each
  acTableOf: u32,
  componentOf: u32, // 2 bits each
  logSizeOf: u32, // 2 bits each: a block keeps 2^n frequencies each way
  coefficientsPerMcu: u32,
}
// It starts as zeros.
struct Status {
  complementOfEnd: atomic<u32>, // of the offset of the marker that ends the scan
  isDamaged: atomic<u32>,
  isUnsettled: atomic<u32>,
  isComplete: atomic<u32>,
}

@group(0) @binding(0) var<uniform> scan: Scan;
@group(0) @binding(1) var<storage, read_write> status: Status;
