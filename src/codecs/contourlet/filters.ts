// The filters of Do's Contourlet Toolbox, and the options that choose them.
import type { Values } from "../../options/fields.ts";
import type { CONTOURLET } from "./options.ts";

export type Settings = Required<Values<typeof CONTOURLET>>;

const times = (factor: number, taps: number[]): number[] => taps.map((tap) => factor * tap);

/** Symmetric, from the centre out. `h` analyses and `g` synthesises; each sums to sqrt(2). */
export const PYRAMIDS: Record<Settings["pyramid"], { h: number[]; g: number[] }> = {
  "9-7": {
    h: [0.8526986790094, 0.37740285561265, -0.11062440441842, -0.02384946501938, 0.037828455506995],
    g: [0.78848561640566, 0.41809227322221, -0.040689417609558, -0.064538882628938],
  },
  "5-3": { h: times(Math.SQRT1_2 / 4, [6, 2, -1]), g: times(Math.SQRT1_2 / 2, [2, 1]) },
  burt: { h: times(Math.SQRT2, [0.6, 0.25, -0.05]), g: times(Math.SQRT2, [17 / 28, 73 / 280, -3 / 56, -3 / 280]) },
};

/** The magnitudes of the ladder filters of Phoong, Kim, Vaidyanathan and Ansari. */
const LADDERS: Record<Settings["ladder"], number[]> = {
  pkva: [0.63, 0.193, 0.0972, 0.0526, 0.0272, 0.0144],
  pkva8: [0.6302, 0.1924, 0.093, 0.0403],
  pkva6: [0.6261, 0.1794, 0.0688],
};

/** All taps of a symmetric filter. */
export const unfolded = (half: number[]): number[] => [...half.slice(1).reverse(), ...half];

/** The highpass that goes with the other lowpass of a pair, from the centre out. */
export const modulated = (half: number[]): number[] => half.map((tap, k) => (k % 2 ? tap : -tap));

/** 2N taps, antisymmetric, the first at 1 - N. */
export const fanFilter = (ladder: Settings["ladder"]): number[] => [
  ...times(-1, LADDERS[ladder]).reverse(),
  ...LADDERS[ladder],
];
