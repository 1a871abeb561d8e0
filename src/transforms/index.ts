// The entry `blockwave/transforms`: the bare methods, on plain arrays.
export { trainCodebookFile } from "../codecs/vq/train.ts";
export { type ContourletOptions, type ContourletSettings, contourlet, icontourlet } from "./contourlet.ts";
export { type DctCoefficients, type DctOptions, dct, idct } from "./dct.ts";
export { type Dct3Coefficients, type Dct3Options, dct3, type GpuVolume, idct3, type Volume } from "./dct3.ts";
export { type Denoised, type DenoiseOptions, denoise } from "./denoise.ts";
export { type DwtOptions, type DwtSettings, dwt, idwt } from "./dwt.ts";
export * from "./fractal.ts";
export { type FuseOptions, fuse } from "./fuse.ts";
export type { Grid, Pyramid } from "./grid.ts";
export type { GpuGrid, GpuPyramid, Placed } from "./resident.ts";
export * from "./vq.ts";
