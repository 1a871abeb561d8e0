// JPEG (T.81): entropy coding, the DCT and colour, both ways. Headers are handled in src/codecs/jpeg.
import { BIN_COUNT } from "./decode/arithmetic";
import { BUFFER_BYTES } from "./decode/bits";
import { TABLE_BYTES } from "./decode/huffman";

export { BASIS_BITS, C1, C2, C3, C4, C5, C6, C7 } from "./basis";
export {
  BLUE_FROM_CB,
  doubleRow,
  GREEN_FROM_CB,
  GREEN_FROM_CR,
  placeChannel,
  RED_FROM_CR,
  stretchRow,
  yccToRgb,
} from "./decode/color";
export { buildCoefficients, buildSkips, buildTable } from "./decode/huffman";
export { inverseBlocks } from "./decode/idct";
export { addPredictions, placeSamples, readDifferences, readRestart, startLossless } from "./decode/lossless";
export { decodeRows, finishScan, startScan, takeDamage } from "./decode/scan";
export {
  componentBytes,
  feed,
  joinScan,
  scanBytes,
  setBand,
  setCoding,
  setUpComponent,
  unusedFrom,
} from "./decode/state";
export { beginPass, coderBytes, drain, setUpCoder } from "./encode/coder";
export { CB_FROM_RED, CR_FROM_BLUE, convertRows, HALF, LUMA_FROM_BLUE, LUMA_FROM_RED, lumaRow } from "./encode/color";
export { forwardBlocks, quantizeBlocks } from "./encode/fdct";
export { ACTIVITY_FLOOR, EDGE_WEIGHT, LOG_BITS, NEIGHBOR_MASKING, OWN_MASKING, USUAL_LOG } from "./encode/masking";
export { codeBand, codeBlockRow, endBand } from "./encode/progressive";
export { codeBlocks, codeMcus, codePadding } from "./encode/sequential";
export {
  BITS_AT,
  COST_BITS,
  FACTOR_BITS,
  MAX_MAGNITUDE,
  MAX_SAVING,
  MODEL_WORDS,
  optimizeRow,
  STEP_BITS,
  WORTH_AT,
} from "./encode/trellis";

export function bitBufferBytes(): i32 {
  return BUFFER_BYTES;
}

export function huffmanTableBytes(): i32 {
  return <i32>TABLE_BYTES;
}

/** Sets what a DAC segment says about a table of the arithmetic coder. */
export function setConditioning(table: usize, value: i32): void {
  store<u8>(table + BIN_COUNT, value);
}
