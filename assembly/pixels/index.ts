// Kernels on rows of pixels: layout, resampling, colour, orientation and metrics.

export { clearHidden, hasTransparency } from "./alpha";
export { mapColors } from "./colormap";
export { convertRow, LUMA_BLUE, LUMA_GREEN, LUMA_RED } from "./convert";
export { mixAcross, mixRows } from "./filter";
export { fromFloats, MIN_ALPHA, toFloats } from "./floats";
export { lookUpColors, multiplyInks } from "./grid";
export { mapLevels } from "./levels";
export {
  addErrors,
  addSsim,
  CONTRAST_FLOOR,
  LUMINANCE_FLOOR,
  SSIM_SCRATCH_BYTES,
  WINDOW,
  WINDOWS_ACROSS,
  WINDOWS_DOWN,
} from "./metrics";
export { copyTurned } from "./orient";
export { drawRow } from "./overlay";
export { toneMap } from "./tonemap";
export { unsharpRow } from "./unsharp";
