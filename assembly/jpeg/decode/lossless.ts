// Lossless JPEG (T.81 annex H): each sample is a prediction from its neighbours plus a Huffman-coded difference, modulo
// 2^16. Rows are u16 samples with the scan's components interleaved.
import { PixelFormat, storeSample } from "../../pixels/sample";
import { bitsLeft, discardBuffered, extended, NO_MARKER, passMarker, peek, seekMarker, topUp } from "./bits";
import { nextSymbol, SAW_BAD_CODE } from "./huffman";
import { Scan } from "./state";

// What `readDifferences` and `readRestart` return. src/codecs/jpeg/lossless/scans.ts has the same list.
const NEEDS_BYTES = 0;
const DONE = 1;
const DATA_ENDS = 2;
const DAMAGED = 3;

/** This category has no extra bits, and stands for a difference of 32768. */
const LARGEST_CATEGORY = 16;
const FIRST_RESTART = 0xd0;

export function startLossless(address: usize): void {
  const scan = changetype<Scan>(address);
  scan.x = 0;
  scan.nextRestart = 0;
  scan.marker = NO_MARKER;
  discardBuffered(scan);
}

/** Reads a row of `count` differences, or goes on with one. `tables` lists the Huffman table of each of `members`. */
export function readDifferences(address: usize, row: usize, count: i32, tables: usize, members: i32): i32 {
  const scan = changetype<Scan>(address);
  for (; scan.x < count; scan.x += members) {
    if (!topUp(scan)) return NEEDS_BYTES;
    for (let member = 0; member < members; member++) {
      const table = <usize>load<u32>(tables + <usize>member * sizeof<u32>());
      const window = peek(scan.buffer, scan.at);
      const symbol = nextSymbol(table, window);
      const length = symbol >> 8;
      const category = symbol & 255;
      if (category > LARGEST_CATEGORY || load<u8>(table + SAW_BAD_CODE))
        return bitsLeft(scan) < length ? DATA_ENDS : DAMAGED;
      const isLargest = category == LARGEST_CATEGORY;
      const difference = isLargest ? 32768 : extended(window << (<u64>length), category);
      store<u16>(row + <usize>(scan.x + member) * sizeof<u16>(), <u16>difference);
      scan.at -= length + (isLargest ? 0 : category);
    }
    if (bitsLeft(scan) < 0) return DATA_ENDS;
  }
  scan.x = 0;
  return DONE;
}

export function readRestart(address: usize): i32 {
  const scan = changetype<Scan>(address);
  if (!seekMarker(scan)) return NEEDS_BYTES;
  if (scan.marker != FIRST_RESTART + (scan.nextRestart & 7)) return DATA_ENDS;
  scan.nextRestart++;
  passMarker(scan);
  return DONE;
}

/** Table H.1. @inline */
function predict(predictor: i32, left: i32, above: i32, corner: i32): i32 {
  if (predictor == 1) return left;
  if (predictor == 2) return above;
  if (predictor == 3) return corner;
  if (predictor == 4) return left + above - corner;
  if (predictor == 5) return left + ((above - corner) >> 1);
  if (predictor == 6) return above + ((left - corner) >> 1);
  return (left + above) >> 1;
}

/**
 * Turns a row's differences into samples, in place. The first pixel is predicted from the one above it.
 * A scan or a restart interval starts with predictor 1, and with half the range in the first pixel of `above`.
 */
export function addPredictions(row: usize, above: usize, count: i32, members: i32, predictor: i32): void {
  const pixelBytes = <usize>members * sizeof<u16>();
  for (let at: usize = 0; at < <usize>count * sizeof<u16>(); at += sizeof<u16>()) {
    let prediction = <i32>load<u16>(above + at);
    if (at >= pixelBytes)
      prediction = predict(predictor, load<u16>(row + at - pixelBytes), prediction, load<u16>(above + at - pixelBytes));
    store<u16>(row + at, <u16>(load<u16>(row + at) + prediction));
  }
}

/** Copies every `members`th sample to every `channels`th, undoing the point transform `shift`. */
export function placeSamples(
  target: usize,
  format: PixelFormat,
  row: usize,
  members: i32,
  width: i32,
  shift: i32,
): void {
  const channels = format.channels;
  const depth = format.depth;
  const peak = (1 << depth) - 1;
  for (let x = 0; x < width; x++) {
    const sample = <i32>load<u16>(row + <usize>(x * members) * sizeof<u16>());
    storeSample(target, x * channels, depth, (sample << shift) & peak);
  }
}
