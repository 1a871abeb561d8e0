// Rewrites src/color/press-colors.ts. It needs `vips`, and a build.
// Weighted least squares on a chart of ink mixes. Where libvips clips a colour, any prediction past the clip is right.
import { readFileSync, writeFileSync } from "node:fs";
import { blendWeights, EXPONENT, UNIT } from "../dist/color/press.js";
import { inTempFolder, run } from "../test/support/files.js";
import { runTool } from "./tools.js";

const TARGET = "src/color/press-colors.ts";
const LEVELS = [0, 16, 48, 80, 112, 144, 176, 208, 239, 255];
const CONTROLS = 256;
const ROUNDS = 12;
/** Pulls controls that only clipped colours touch towards zero. */
const RIDGE = 1e-4;

const chart = LEVELS.flatMap((c) => LEVELS.flatMap((m) => LEVELS.flatMap((y) => LEVELS.map((k) => [c, m, y, k]))));
const rows = chart.map((inks) => blendWeights(inks.map((level) => level / 255)));
const measured = await inTempFolder((cwd) => {
  writeFileSync(`${cwd}/inks.raw`, Uint8Array.from(chart.flat()));
  run("vips", ["rawload", "inks.raw", "inks.v", chart.length, 1, 4, "--interpretation", "cmyk"], { cwd });
  const flags = ["--input-profile", "cmyk", "--intent", "relative", "--black-point-compensation"];
  run("vips", ["icc_transform", "inks.v", "rgb.v", "srgb", ...flags], { cwd });
  run("vips", ["rawsave", "rgb.v", "rgb.raw"], { cwd });
  return readFileSync(`${cwd}/rgb.raw`);
});

function toBlendSpace(level) {
  const value = level / 255;
  return (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4) ** (1 / EXPONENT);
}

/** Gauss-Jordan elimination on an augmented positive definite system. */
function solve(system) {
  for (const [index, pivot] of system.entries()) {
    for (const row of system) {
      const factor = row === pivot ? 0 : row[index] / pivot[index];
      for (let column = index; column < row.length; column++) row[column] -= factor * pivot[column];
    }
  }
  return system.map((row, index) => row[CONTROLS] / row[index]);
}

function fit(color) {
  let controls;
  for (let round = 0; round < ROUNDS; round++) {
    const system = Array.from({ length: CONTROLS }, (_, index) =>
      new Float64Array(CONTROLS + 1).fill(RIDGE, index, index + 1),
    );
    for (const [index, row] of rows.entries()) {
      const level = measured[3 * index + color];
      const predicted = controls && row.reduce((sum, weight, control) => sum + weight * controls[control], 0);
      if ((level === 0 && predicted < 0) || (level === 255 && predicted > 1)) continue;
      // Errors count in sRGB levels, and bare paper must stay white.
      const slope = (1 / (255 * (toBlendSpace(level + 8) - toBlendSpace(level)))) * 8;
      const importance = slope ** 2 * (index === 0 ? 1e4 : 1);
      for (let a = 0; a < CONTROLS; a++) {
        if (row[a] === 0) continue;
        for (let b = 0; b < CONTROLS; b++) system[a][b] += importance * row[a] * row[b];
        system[a][CONTROLS] += importance * row[a] * toBlendSpace(level);
      }
    }
    controls = solve(system);
  }
  return controls.map((value) => Math.round(value * UNIT));
}

const header = "// Written by scripts/fit-inks.js: the control colours of press.ts, for red, green and blue.";
writeFileSync(TARGET, `${header}\nexport const CONTROL_COLORS: number[][] = ${JSON.stringify([0, 1, 2].map(fit))};\n`);
runTool("biome", "format", "--write", TARGET);
