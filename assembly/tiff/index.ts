// The kernels that only TIFF needs.
export { expandLzw, LZW_BYTES, LZW_SPARE_BYTES, startLzw } from "./lzw";
export { joinFloatBytes, undoDifferences } from "./predictor";
export { flipSamples, narrowSamples, unpackSamples, ycbcrToRgb } from "./samples";
