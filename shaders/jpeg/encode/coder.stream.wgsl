// Writes a block's bits to `results`, a zeroed stream of words that have their first byte on top. Neighbouring blocks share
// a word at each end, so words are merged with atomicOr. What passes the stream's end is dropped.
const TABLE_WORDS = 1024u; // DC then AC, for luma then chroma
const END_OF_BLOCK = 0x00u;
const ZERO_RUN = 0xf0u;

@group(0) @binding(6) var<storage, read_write> results: array<atomic<u32>>; // the counts, or the stream
var<workgroup> groupCounts: array<atomic<u32>, TABLE_WORDS>;

// The word being filled, from its top bit down.
struct Writer { index: u32, word: u32, filled: u32 }

fn flush(writer: Writer) {
  if (writer.index < arrayLength(&results)) {
    atomicOr(&results[writer.index], writer.word);
  }
}

// Takes 1 to 31 bits.
fn put(writer: Writer, bits: u32, count: u32) -> Writer {
  let aligned = bits << (32 - count);
  let grown = Writer(writer.index, writer.word | (aligned >> writer.filled), writer.filled + count);
  if (grown.filled < 32) {
    return grown;
  }
  flush(grown);
  return Writer(writer.index + 1, aligned << (32 - writer.filled), grown.filled - 32);
}

// Fills the last byte with ones.
fn padded(writer: Writer) -> Writer {
  let padding = (32 - writer.filled) % 8;
  if (padding == 0) {
    return writer;
  }
  return put(writer, (1u << padding) - 1, padding);
}

// The size of a value, and its magnitude bits (T.81 F.1.2.1).
fn magnitudeOf(value: i32) -> vec2u {
  let size = 32 - countLeadingZeros(u32(abs(value)));
  return vec2u(size, u32(value + (value >> 31)) & ((1u << size) - 1));
}

// Adds a workgroup's counts to `results`, after a barrier.
fn addGroupCounts(lane: u32, size: u32) {
  for (var symbol = lane; symbol < TABLE_WORDS; symbol += size) {
    let count = atomicLoad(&groupCounts[symbol]);
    if (count > 0) {
      atomicAdd(&results[symbol], count);
    }
  }
}
