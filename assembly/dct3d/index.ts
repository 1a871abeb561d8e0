// The 3D DCT method of .bwv (docs/bwv.md), a row of cubes at a time: the transform both ways, and its entropy coder.

export { COST_KNEE, COST_SLOPE, COST_TAIL, MATRIX_BITS, MAX_COSTED, SAMPLE_BITS } from "./block";
export { CONTEXT_BYTES } from "./contexts";
export { CUBE_BYTES, fillMatrices, forwardCubes, inverseCubes, MATRICES_BYTES, SEGMENT_COST } from "./cube";
export { MODELS_BYTES, resetModels } from "./models";
export { readCubes } from "./read";
export { writeCubes } from "./write";
