// JPEG 2000 (ITU-T T.800) and its high-throughput block coder (T.814).
export { CAUSAL, scratchBytes } from "./block";
export { CB_TO_BLUE, CB_TO_GREEN, CR_TO_GREEN, CR_TO_RED, interleave, joinRgb } from "./color";
export { decodeBlocks } from "./decode";
export { encodeBlocks } from "./encode";
export { LONGEST_SUFFIX } from "./ht/decode";
export { MAX_BITS } from "./ht/samples";
export { LAST_MEL_STATE, QUAD_DECODING, QUAD_DECODING_BYTES, quadCodeTable } from "./ht/tables";
export { correlateRows, fromSycc, lookUp, restoreRows, splitPixels, unpremultiply } from "./pixels";
export { analyze, synthesize } from "./wavelet/level";
