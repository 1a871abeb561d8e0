// The encoder's choices of coding style and quantiser steps.

import { clamp } from "../../../core/bytes.ts";
import type { WriteOptions } from "../../../core/codec.ts";
import { invalidOption } from "../../../errors.ts";
import { type Box, DETAILS } from "../box.ts";
import { MAX_TILES } from "../limits.ts";
import type { Jpeg2000Options } from "../options.ts";
import { gainBits } from "../stream/layout.ts";
import {
  BLOCK_STYLE,
  type Canvas,
  type Coding,
  type Component,
  LARGEST_PRECINCTS,
  MANTISSA_BITS,
  ORDER,
  QUANTIZATION,
  type Quantization,
  type TileStyle,
  tileCounts,
  wholeProgression,
} from "../stream/parameters.ts";

export const LARGEST_BLOCK_SIDE = 64;
/** A viewer asks for squares of `viewSide`, so with `layout: "zoom"` there are levels until the picture fits one. */
const ZOOM = { tile: 1024, precinct: 256, progression: "RPCL", tileParts: true, index: true, viewSide: 512 } as const;
const DEFAULT_LEVELS = 5;
/** With more, OpenJPEG's position of a precinct overflows. */
const MOST_LEVELS = 15;
const GUARD_BITS = 2;
/** With the guard bits and the block coder's fraction this fills 30 bits. */
const MAX_EXPONENT = 24;
/** Below this depth the rounding of the 5/3 steps, not the samples, sets the range of the coefficients. */
const LEAST_RANGE_BITS = 4;

export interface Setup {
  canvas: Canvas;
  coding: Coding;
  layers: number;
  decorrelated: boolean;
  /** One of `ORDER`. */
  order: number;
  tileParts: boolean;
  index: boolean;
}

/** Levels that a tile is too small for gain nothing, and OpenJPH misreads them. */
function levelsFor({ x1: width, y1: height }: Box, wanted: number | undefined): number {
  const halvings = (side: number): number => Math.floor(Math.log2(side));
  return wanted === undefined
    ? Math.min(DEFAULT_LEVELS, halvings(Math.min(width, height)))
    : Math.min(wanted, MOST_LEVELS, halvings(Math.max(width, height)));
}

export function setUp(
  size: { width: number; height: number },
  components: Component[],
  decorrelated: boolean,
  given: WriteOptions<Jpeg2000Options>,
): Setup {
  const { width, height } = size;
  const zoomLevels = Math.ceil(Math.log2(Math.max(width, height) / ZOOM.viewSide));
  const zoom = { ...ZOOM, levels: zoomLevels > DEFAULT_LEVELS ? zoomLevels : undefined };
  const options = given.layout === "zoom" ? { ...zoom, ...given } : given;
  const highThroughput = options.format === "htj2k";
  const firstTile = {
    x0: 0,
    y0: 0,
    x1: Math.min(options.tile ?? width, width),
    y1: Math.min(options.tile ?? height, height),
  };
  const canvas = { picture: { x0: 0, y0: 0, x1: width, y1: height }, firstTile, components, highThroughput };
  const { across, down } = tileCounts(canvas);
  if (across * down > MAX_TILES)
    throw invalidOption(
      `tile ${options.tile} cuts this picture into ${across * down} tiles; the limit is ${MAX_TILES}. Use larger tiles.`,
    );
  const levels = levelsFor(firstTile, options.levels);
  const listed = [options.precinct ?? 2 ** (LARGEST_PRECINCTS & 15)].flat();
  const precinctSides = Array.from(
    { length: levels + 1 },
    (_, index) => listed[Math.min(levels - index, listed.length - 1)],
  );
  const blockSide = Math.min(options.codeBlock ?? LARGEST_BLOCK_SIDE, Math.min(...precinctSides) / 2);
  const coding = {
    levels,
    blockWidth: blockSide,
    blockHeight: blockSide,
    blockStyle: highThroughput ? BLOCK_STYLE.highThroughput : 0,
    reversible: options.lossless === true,
    precincts: precinctSides.map((side) => 0x11 * Math.log2(side)),
  };
  const layers = highThroughput ? 1 : (options.layers ?? 1);
  const { progression = layers > 1 ? "LRCP" : "RPCL", tileParts = false, index = false } = options;
  const order = ORDER[progression.toUpperCase() as keyof typeof ORDER];
  return { canvas, coding, layers, decorrelated, order, tileParts, index };
}

/** Whether blocks are cut short, for a quality or for layers. */
export const isCut = ({ canvas, coding, layers }: Setup): boolean =>
  !canvas.highThroughput && !(coding.reversible && layers === 1);

/** The synthesis filters, lowpass and highpass, from the centre tap out. */
const FILTERS = {
  reversible: [
    [1, 0.5],
    [0.75, -0.25, -0.125],
  ],
  irreversible: [
    [1.115087052, 0.591271763, -0.057543526, -0.091271763],
    [0.602949018, -0.266864118, -0.078223267, 0.016864118, 0.026748757],
  ],
};
/** After this many levels, each one more doubles a basis function's energy. */
const MEASURED_LEVELS = 6;

/** The energy of the basis function of a coefficient 1, 2, ... levels down, along one axis. */
function energiesOf(filter: number[], lowpass: number[]): number[] {
  const unfold = (half: number[]): number[] => [...half.slice(1).reverse(), ...half];
  const taps = unfold(lowpass);
  let basis = unfold(filter);
  return Array.from({ length: MEASURED_LEVELS }, () => {
    const energy = basis.reduce((sum, value) => sum + value * value, 0);
    const finer = new Array(2 * basis.length + taps.length).fill(0);
    for (let index = 0; index < basis.length; index++) {
      for (let tap = 0; tap < taps.length; tap++) finer[2 * index + tap] += basis[index] * taps[tap];
    }
    basis = finer;
    return energy;
  });
}

const ENERGIES = [FILTERS.irreversible, FILTERS.reversible].map((filters) =>
  filters.map((filter) => energiesOf(filter, filters[0])),
);

/** The squared error in the picture from an error of 1 in a coefficient. */
export function bandEnergy(level: number, orientation: number, reversible: boolean): number {
  const along = (high: number): number =>
    ENERGIES[+reversible][high][Math.min(level, MEASURED_LEVELS) - 1] * 2 ** Math.max(0, level - MEASURED_LEVELS);
  return level === 0 ? 1 : along(orientation & 1) * along(orientation >> 1);
}

/** The mean squared error in R, G and B from an error of 1 in Y, Cb or Cr. */
const COLOR_ENERGIES = { reversible: [1, 11 / 48, 11 / 48], irreversible: [1, 1.0861, 0.8252] };

export function colorEnergy({ decorrelated, coding }: Setup, component: number): number {
  return (decorrelated && COLOR_ENERGIES[coding.reversible ? "reversible" : "irreversible"][component]) || 1;
}

/** The exponent and mantissa for a step of `fraction` of a subband's nominal range. */
function packStep(fraction: number): number {
  const held = clamp(fraction, 2 ** -MAX_EXPONENT, 1.999);
  const exponent = -Math.floor(Math.log2(held));
  return exponent * 2 ** MANTISSA_BITS + Math.floor(clamp(held * 2 ** exponent - 1, 0, 1) * 2 ** MANTISSA_BITS);
}

function quantizationOf({ coding, decorrelated }: Setup, depth: number, step: number): Quantization {
  const { levels, reversible } = coding;
  const details = Array.from({ length: levels }, (_, index) =>
    DETAILS.map((orientation) => [levels - index, orientation]),
  );
  const steps = [[levels, 0], ...details.flat()].map(([level, orientation]) =>
    reversible
      ? (Math.max(depth, LEAST_RANGE_BITS) + +decorrelated + gainBits(orientation)) << MANTISSA_BITS
      : packStep(step / Math.sqrt(bandEnergy(level, orientation, false)) / 2 ** gainBits(orientation)),
  );
  return { style: reversible ? QUANTIZATION.none : QUANTIZATION.expounded, guardBits: GUARD_BITS, steps };
}

/** `step` is a fraction of the samples' range, as it would be for an orthonormal transform. Lossless styles ignore it. */
export function styleFor(setup: Setup, step: number): TileStyle {
  const { canvas, coding, layers, decorrelated } = setup;
  const components = canvas.components.map(({ depth }) => ({
    coding,
    quantization: quantizationOf(setup, depth, step),
    regionShift: 0,
  }));
  return { layers, decorrelated, progressions: [wholeProgression(setup.order)], components };
}

/** Qualities and the steps, in 256ths, that give about the PSNR of libjpeg's tables on photographs. */
const QUALITY_STEPS = [
  [1, 320],
  [5, 145],
  [10, 68],
  [25, 33],
  [50, 20.5],
  [75, 13.5],
  [85, 10],
  [90, 7.8],
  [95, 5],
  [100, 1.6],
];

export function stepForQuality(quality: number): number {
  const upper = Math.max(
    1,
    QUALITY_STEPS.findIndex(([known]) => known >= quality),
  );
  const [[low, coarse], [high, fine]] = [QUALITY_STEPS[upper - 1], QUALITY_STEPS[upper]];
  return (coarse * (fine / coarse) ** ((quality - low) / (high - low))) / 256;
}
