import { view } from "../../backends/wasm/heap.ts";
import { outputTable, outputTableBytes } from "../../color/conversion.ts";
import type { Curve } from "../../color/curves.ts";
import type { Matrix } from "../../color/matrix.ts";
import { clamp } from "../../core/bytes.ts";
import type { Shape } from "../../types.ts";
import { shaderOf } from "./shaded.ts";
import { rowStage, type Stage } from "./stage.ts";
import type { ColorTables } from "./surfaces.gpu.ts";

/** Red, green and blue go through their `curves`, then `matrix`, then `output`. All levels are 0 to 1. */
export interface ColorMap {
  curves: Curve[];
  matrix: Matrix;
  output: Curve;
}

/** Keeps hostile curves and matrices finite in f32. */
const MAX_MAGNITUDE = 1e6;
const bounded = (value: number): number => clamp(value, -MAX_MAGNITUDE, MAX_MAGNITUDE) || 0;

const SAMPLE_NS = 1.5;

function tablesOf({ curves, matrix, output }: ColorMap, depth: number): ColorTables {
  const levels = 2 ** depth;
  const samples = new Float32Array(3 * levels);
  for (let index = 0; index < samples.length; index++)
    samples[index] = bounded(curves[Math.floor(index / levels)]((index % levels) / (levels - 1)));
  const columns = [0, 1, 2].flatMap((column) => [...matrix.map((row) => bounded(row[column])), 0]);
  return { curves: samples, matrix: Float32Array.from(columns), table: outputTable(output, depth).samples };
}

export function mapColors(shape: Shape, map: ColorMap): Stage {
  const sizes = [3 * 2 ** shape.depth * 4, 3 * 16, outputTableBytes(shape.depth)];
  const stage = rowStage(shape, sizes, (kernels, [curves, matrix, table]) => {
    const made = tablesOf(map, shape.depth);
    view.f32(curves, made.curves.length).set(made.curves);
    view.f32(matrix, made.matrix.length).set(made.matrix);
    view.u16(table, made.table.length).set(made.table);
    const tables = { curves, matrix, table, lastIndex: made.table.length - 1 };
    return (target, source) => kernels.mapColors(target, source, shape.width, shape, tables);
  });
  const shader = shaderOf(shape, SAMPLE_NS, ({ mapped }, task, source) =>
    mapped(task, source, tablesOf(map, shape.depth)),
  );
  return { ...stage, shader, need: { held: sizes[0] + sizes[2] } };
}
