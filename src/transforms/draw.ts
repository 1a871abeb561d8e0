// Pictures of coefficients: zero is black, and magnitudes brighten on a logarithmic scale.
import type { Image } from "../types.ts";
import type { Grid, Pyramid } from "./grid.ts";

/** Between subbands that do not tile the picture. */
const GAP = { pixels: 2, level: 96 };

/** No smaller magnitude is white, so that the rounding errors of a flat picture stay black. */
const LEAST_WHITE = 16;
const MID_GREY = 128;

interface Placed {
  grid: Grid;
  x: number;
  y: number;
}

function rangeOf(grids: Grid[], measure: (value: number) => number): [low: number, high: number] {
  let [low, high] = [Infinity, -Infinity];
  for (const { data } of grids) {
    for (let index = 0; index < data.length; index++)
      [low, high] = [Math.min(low, measure(data[index])), Math.max(high, measure(data[index]))];
  }
  return [low, high];
}

function magnitudeShade(grids: Grid[]): (value: number) => number {
  const [, largest] = rangeOf(grids, Math.abs);
  return (value) => (255 * Math.log1p(Math.abs(value))) / Math.log1p(Math.max(largest, LEAST_WHITE));
}

function paint({ width, data }: Image, { grid, x, y }: Placed, shade: (value: number) => number): void {
  for (let row = 0; row < grid.height; row++) {
    for (let column = 0; column < grid.width; column++)
      data[(y + row) * width + x + column] = Math.round(shade(grid.data[row * grid.width + column]));
  }
}

function canvasFor(parts: Placed[]): Image {
  const width = Math.max(...parts.map(({ grid, x }) => x + grid.width));
  const height = Math.max(...parts.map(({ grid, y }) => y + grid.height));
  return { width, height, channels: 1, depth: 8, data: new Uint8Array(width * height).fill(GAP.level) };
}

/** The lowpass band is shown as a picture, at the top left. */
function drawPyramid(lowpass: Grid, details: Placed[]): Image {
  const corner = { grid: lowpass, x: 0, y: 0 };
  const image = canvasFor([corner, ...details]);
  const [low, high] = rangeOf([lowpass], Number);
  paint(image, corner, (value) => (high - low < 1 ? MID_GREY : (255 * (value - low)) / (high - low)));
  const shade = magnitudeShade(details.map(({ grid }) => grid));
  for (const detail of details) paint(image, detail, shade);
  return image;
}

export function drawBlocks(grid: Grid): Image {
  const whole = { grid, x: 0, y: 0 };
  const image = canvasFor([whole]);
  paint(image, whole, magnitudeShade([grid]));
  return image;
}

/** The eight temporal bands of a group of frames, from still to fastest, in two rows and on one scale. */
export function drawBands({ width, height, data }: Grid<Float32Array>): Image {
  const bands = Array.from({ length: 8 }, (_, band) => ({
    grid: { width, height, data: data.subarray(band * width * height, (band + 1) * width * height) },
    x: (band % 4) * (width + GAP.pixels),
    y: (band >> 2) * (height + GAP.pixels),
  }));
  const image = canvasFor(bands);
  const shade = magnitudeShade(bands.map(({ grid }) => grid));
  for (const band of bands) paint(image, band, shade);
  return image;
}

/** Each scale's HL, LH and HH go right of, below and across from all that is coarser. */
export function drawWavelets({ lowpass, scales }: Pyramid): Image {
  const details = scales.flatMap(([across, down, diagonal]) => [
    { grid: across, x: down.width, y: 0 },
    { grid: down, x: 0, y: across.height },
    { grid: diagonal, x: down.width, y: across.height },
  ]);
  return drawPyramid(lowpass, details);
}

/** Subbands in reading order, on shelves twice as wide as the picture. */
export function drawShelves({ lowpass, scales }: Pyramid): Image {
  const finest = scales.at(-1) ?? [lowpass];
  const limit = 2 * Math.sqrt(finest.reduce((area, { width, height }) => area + width * height, 0));
  let [x, y, bottom] = [lowpass.width + GAP.pixels, 0, lowpass.height];
  const details = scales.flat().map((grid) => {
    if (x + grid.width > limit + GAP.pixels * finest.length || grid === finest[0]) [x, y] = [0, bottom + GAP.pixels];
    const placed = { grid, x, y };
    [x, bottom] = [x + grid.width + GAP.pixels, Math.max(bottom, y + grid.height)];
    return placed;
  });
  return drawPyramid(lowpass, details);
}
