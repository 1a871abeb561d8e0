// SSIMULACRA 2 (Jon Sneyers, version 2.1), a row at a time. src/pipeline/metrics/perceptual.ts joins the steps.

export { CURVE_STEPS, halveRow, linearRow } from "./light";
export { addMaps, CONTRAST_FLOOR, NORMS, RADIUS, TAP_0, TAP_1, TAP_2, TAP_3, TAP_4 } from "./maps";
export {
  B_OFFSET,
  BIAS,
  CONE_BLUE,
  LONG_RED,
  MEDIUM_RED,
  opponentRows,
  ROOT_OF_BIAS,
  SHORT_GREEN,
  SHORT_RED,
  X_GAIN,
  X_OFFSET,
  Y_OFFSET,
} from "./xyb";
