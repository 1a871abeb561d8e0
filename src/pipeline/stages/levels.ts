// Stages that map each colour sample through one curve.

import { view } from "../../backends/wasm/heap.ts";
import { linearFromSrgb, srgbFromLinear } from "../../color/curves.ts";
import { clamp } from "../../core/bytes.ts";
import type { Shape } from "../../types.ts";
import { shaderOf } from "./shaded.ts";
import { rowStage, type Stage } from "./stage.ts";

const LINEAR_DEPTH = 16;
const SAMPLE_NS = 1;
const peakOf = (depth: number): number => 2 ** depth - 1;

/** Making a deep picture's table takes a third as long as decoding a CT frame, and a series has one window. */
let lastTable: { key: string; table: Uint16Array } | undefined;

/** `curve` takes a sample, and gives a level from 0 to 1. `name` tells it from any other. */
function mapLevels(from: Shape, depth: number, name: string, curve: (sample: number) => number): Stage {
  const count = 2 ** from.depth;
  const [shape, bytes] = [{ ...from, depth }, count * Uint16Array.BYTES_PER_ELEMENT];
  const tableOf = (): Uint16Array => {
    const key = `${name} ${from.depth} ${depth}`;
    if (lastTable?.key === key) return lastTable.table;
    const [table, peak] = [new Uint16Array(count), peakOf(depth)];
    for (let sample = 0; sample < count; sample++) table[sample] = Math.round(clamp(curve(sample), 0, 1) * peak);
    lastTable = { key, table };
    return table;
  };
  const stage = rowStage(shape, [bytes], (kernels, [address]) => {
    view.u16(address, count).set(tableOf());
    return (target, source) => kernels.mapLevels(target, source, from.width, from, depth, address);
  });
  const shader = shaderOf(from, SAMPLE_NS, ({ leveled }, task, source) => leveled(task, source, shape, tableOf()));
  return { ...stage, shader: { ...shader, held: bytes } };
}

/** DICOM's linear window (PS3.3 C.11.2.1.2), to 8 bits. Signed samples arrive moved up by half their range. */
export function applyWindow(from: Shape, [center, width]: number[], isSigned: boolean): Stage {
  const threshold = center - 0.5 + (isSigned ? 2 ** (from.depth - 1) : 0);
  return mapLevels(from, 8, `window ${threshold} ${width}`, (sample) =>
    width > 1 ? (sample - threshold) / (width - 1) + 0.5 : Number(sample > threshold),
  );
}

export const toLinear = (from: Shape): Stage =>
  mapLevels(from, LINEAR_DEPTH, "to linear", (sample) => linearFromSrgb(sample / peakOf(from.depth)));

export const fromLinear = (from: Shape, depth: number): Stage =>
  mapLevels(from, depth, "from linear", (sample) => srgbFromLinear(sample / peakOf(from.depth)));
