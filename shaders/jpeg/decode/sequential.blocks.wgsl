// Where the blocks of a band lie: in the order of the scan, each with only the frequencies that its scale keeps, as i16.
// #include "jpeg/decode/scan.wgsl"
struct Band { firstMcu: u32, endMcu: u32 }

fn logSizeAt(place: u32) -> u32 {
  return (scan.logSizeOf >> (2 * place)) & 3;
}

// The coefficients before block `place` of an MCU.
fn offsetInMcu(place: u32) -> u32 {
  var offset = 0u;
  for (var before = 0u; before < place; before++) { offset += 1u << (2 * logSizeAt(before)); }
  return offset;
}
