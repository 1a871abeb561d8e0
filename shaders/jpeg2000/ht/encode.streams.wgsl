// The serial half of the HT cleanup pass: one invocation for each stream turns its bits into stuffed bytes
// (see assembly/jpeg2000/ht/stuffing.ts). The including shader declares `flat`, `melRuns` and `streams`.

// A finished stream: its bytes, the last of them, and how many bits of that are unused.
struct Ending { length: u32, lastByte: u32, spare: u32 }

// The exponent of the run length in MEL states 3 to 12, three bits each. Below those it is 0.
const MEL_EXPONENTS = 0x2c6d2449u;
const LAST_MEL_STATE = 12u;

// The stream that this invocation writes: its first word in `streams`, and the bytes that do not fill a word yet.
var<private> firstWord: u32;
var<private> partWord: u32;
var<private> written: Ending;

fn pushByte(byte: u32) {
  partWord |= byte << (8 * (written.length & 3));
  streams[firstWord + written.length / 4] = partWord;
  written.lastByte = byte;
  written.length++;
  if ((written.length & 3) == 0) { partWord = 0; }
}

fn byteAt(at: u32) -> u32 {
  let next = (atomicLoad(&flat[at / 32 + 1]) << 1) << (31 - at % 32);
  return ((atomicLoad(&flat[at / 32]) >> (at % 32)) | next) & 0xff;
}

// Ones follow the bits. A last 0xFF is left for the decoder to supply.
fn writeMagSgn(start: u32, end: u32) {
  for (var at = start; at < end;) {
    let width = select(8u, 7u, written.lastByte == 0xff);
    pushByte((byteAt(at) | (0xffu << min(end - at, 8))) & ((1u << width) - 1));
    at += width;
  }
  written.length -= u32(written.lastByte == 0xff);
}

// In the order of the bits, which is the reverse of the segment's.
fn writeVlc(start: u32, end: u32) {
  written.lastByte = 0xff;
  var at = start;
  while (at < end) {
    let byte = byteAt(at);
    let width = select(8u, 7u, written.lastByte > 0x8f && (byte & 0x7f) == 0x7f);
    pushByte(byte & ((1u << width) - 1));
    at += width;
  }
  written.spare = at - end;
}

// MEL bits that do not fill a byte yet, high bit first.
var<private> melBits: u32;
var<private> melBitCount: u32;

fn melWidth() -> u32 {
  return select(8u, 7u, written.lastByte == 0xff);
}

// Up to 6 bits.
fn putMelBits(bits: u32, count: u32) {
  melBits = (melBits << count) | bits;
  melBitCount += count;
  if (melBitCount >= melWidth()) {
    melBitCount -= melWidth();
    pushByte(melBits >> melBitCount);
    melBits &= (1u << melBitCount) - 1;
  }
}

// A block whose symbols are all zeros is empty, and gets no bytes.
fn writeMel(runs: u32) {
  var state = 0u;
  var zeros = 0u;
  var ones = 0u;
  for (var run = 0u; run < runs; run++) {
    for (var symbols = melRuns[run]; symbols > 1; symbols >>= 1) {
      let exponent = select((MEL_EXPONENTS >> (3 * (state - 3))) & 7, 0, state < 3);
      if ((symbols & 1) == 1) {
        putMelBits(zeros, exponent + 1);
        state = max(state, 1) - 1;
        zeros = 0;
        ones++;
      } else if (zeros + 1 == (1u << exponent)) {
        putMelBits(1, 1);
        state = min(state + 1, LAST_MEL_STATE);
        zeros = 0;
      } else {
        zeros++;
      }
    }
  }
  if (zeros > 0) { putMelBits(1, 1); }
  if (melBitCount > 0 || melWidth() == 7) {
    written.spare = melWidth() - melBitCount;
    pushByte(melBits << written.spare);
  }
  if (ones == 0) { written.length = 0; }
}
