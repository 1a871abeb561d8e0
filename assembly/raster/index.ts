// Row kernels of the simple formats: PNG, PNM, BMP and GIF.

export * from "./changes";
export * from "./channels";
export { crc32 } from "./crc";
export { countNonzero, estimateDeflate } from "./estimate";
export { filterRow, unfilterRow } from "./filter";
export { expandLzw } from "./lzw";
export { compressLzw, LZW_TABLE_BYTES } from "./lzw-encode";
export * from "./pack";
