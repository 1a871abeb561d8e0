// The checksum of PNG.

const CRC_POLYNOMIAL: u32 = 0xedb88320;
const SLICES = 16;
/** Entry 256 * n + b is the CRC of byte b followed by n zeros. It is filled on first use. */
const CRC_TABLE = memory.data(SLICES * 256 * sizeof<u32>());

/** @inline */
function crcOf(slice: u32, byte: u32): u32 {
  return load<u32>(CRC_TABLE + (slice << 10) + ((byte & 255) << 2));
}

function fillCrcTable(): void {
  for (let index: u32 = 0; index < <u32>SLICES * 256; index++) {
    let value = index < 256 ? index : load<u32>(CRC_TABLE + (index - 256) * sizeof<u32>());
    for (let bit = 0; bit < 8; bit++) value = (value >> 1) ^ (value & 1 ? CRC_POLYNOMIAL : 0);
    store<u32>(CRC_TABLE + index * sizeof<u32>(), value);
  }
}

/** Of the four bytes of `word`, followed by `zeros`. @inline */
function crcOfWord(zeros: u32, word: u32): u32 {
  return (
    crcOf(zeros + 3, word) ^ crcOf(zeros + 2, word >> 8) ^ (crcOf(zeros + 1, word >> 16) ^ crcOf(zeros, word >> 24))
  );
}

/** Continues the CRC-32 `before`, sixteen bytes a turn. */
export function crc32(before: u32, bytes: usize, count: i32): u32 {
  if (crcOf(0, 1) == 0) fillCrcTable();
  const end = bytes + <usize>count;
  let crc = ~before;
  for (; bytes + SLICES <= end; bytes += SLICES) {
    const rest =
      crcOfWord(8, load<u32>(bytes, 4)) ^ crcOfWord(4, load<u32>(bytes, 8)) ^ crcOfWord(0, load<u32>(bytes, 12));
    crc = rest ^ crcOfWord(12, crc ^ load<u32>(bytes));
  }
  for (; bytes < end; bytes++) crc = (crc >> 8) ^ crcOf(0, crc ^ <u32>load<u8>(bytes));
  return ~crc;
}
