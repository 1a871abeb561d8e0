// The bare 8 x 8 DCT in floating point.
export { factoredBlocks, factoredLines, matrixBlocks, scaleBlocks } from "./dct";
