// Reads the bit streams of an HT block, low bit first, and drops their stuffing by the rules of
// assembly/jpeg2000/ht/stuffing.ts. A reader holds at least 24 bits after a refill.
@group(0) @binding(0) var<storage, read> data: array<u32>;

// `next` is the byte to take, of which `left` remain, and `word` is the word of `data` that it lies in.
struct Reader { bits: u32, count: u32, next: u32, left: u32, previous: u32, word: u32 }

fn byteAt(offset: u32) -> u32 {
  return (data[offset / 4] >> (offset % 4 * 8)) & 255;
}

fn readerAt(offset: u32, length: u32, previous: u32) -> Reader {
  return Reader(0, 0, offset, length, previous, data[offset / 4]);
}

// Bytes of `fill` follow the stream.
fn refillForwards(reader: ptr<function, Reader>, fill: u32) {
  while ((*reader).count < 24) {
    var byte = fill;
    if ((*reader).left > 0) {
      byte = ((*reader).word >> ((*reader).next % 4 * 8)) & 255;
      (*reader).left--;
      (*reader).next++;
      if ((*reader).next % 4 == 0) { (*reader).word = data[(*reader).next / 4]; }
    }
    append(reader, byte, (*reader).previous == 255);
  }
}

// Zeros follow the stream.
fn refillBackwards(reader: ptr<function, Reader>) {
  while ((*reader).count < 24) {
    var byte = 0u;
    if ((*reader).left > 0) {
      byte = ((*reader).word >> ((*reader).next % 4 * 8)) & 255;
      (*reader).left--;
      if ((*reader).next % 4 == 0 && (*reader).left > 0) { (*reader).word = data[(*reader).next / 4 - 1]; }
      (*reader).next--;
    }
    append(reader, byte, (*reader).previous > 0x8f && (byte & 0x7f) == 0x7f);
  }
}

fn append(reader: ptr<function, Reader>, byte: u32, isStuffed: bool) {
  (*reader).bits |= (byte & (255u >> u32(isStuffed))) << (*reader).count;
  (*reader).count += 8 - u32(isStuffed);
  (*reader).previous = byte;
}

// At most 24 bits, after a refill.
fn take(reader: ptr<function, Reader>, count: u32) -> u32 {
  let value = (*reader).bits & ((1u << count) - 1);
  (*reader).bits >>= count;
  (*reader).count -= count;
  return value;
}
