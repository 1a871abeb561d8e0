// Tone-maps PQ and HLG to sRGB.
import { footprints } from "../backends/wasm/heap.ts";
import type { Shape } from "../types.ts";
import type { HdrSpace } from "./code-points.ts";
import { type Conversion, outputTable, outputTableBytes } from "./conversion.ts";
import { type Curve, srgbFromLinear, toneCurve } from "./curves.ts";
import { XYZ_TO_SRGB } from "./icc.ts";
import { product, xyzMatrixOf } from "./matrix.ts";

const LAST_GAIN = 1023;
const MATRIX_FLOATS = 12;
/** Stands in for no light, where a gain would be 0 / 0. */
const LEAST_LIGHT = 1e-9;

const tabulated = (curve: Curve, last: number): Float32Array =>
  Float32Array.from({ length: last + 1 }, (_, index) => curve(index / last));

export function hdrConversion(space: HdrSpace, { channels, depth }: Pick<Shape, "channels" | "depth">): Conversion {
  const { curve, gain, peakNits, primaries } = space;
  const floats = [2 ** depth, MATRIX_FLOATS, LAST_GAIN + 1, LAST_GAIN + 1];
  return {
    need: {
      heap: footprints([...floats.map((count) => count * Float32Array.BYTES_PER_ELEMENT), outputTableBytes(depth)]),
    },
    async start(job, scope) {
      const kernels = await job.kernels("pixels");
      const gains = (ofLight: Curve): number =>
        scope.put(tabulated((root) => ofLight(Math.max(LEAST_LIGHT, root ** 2)), LAST_GAIN));
      const toXyz = xyzMatrixOf(primaries);
      const { samples, lastIndex } = outputTable(srgbFromLinear, depth);
      const tables = {
        curve: scope.put(tabulated(curve, 2 ** depth - 1)),
        matrix: scope.put(Float32Array.from([toXyz[1], ...product(XYZ_TO_SRGB, toXyz)].flat())),
        displayGains: gains(gain),
        toneGains: gains((light) => toneCurve(light * peakNits) / light),
        lastGain: LAST_GAIN,
        table: scope.put(samples),
        lastIndex,
      };
      return (target, source, pixels) => kernels.toneMap(target, source, pixels, { channels, depth }, tables);
    },
  };
}
