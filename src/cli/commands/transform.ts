import { toReportFields } from "../../diagnostics.ts";
import { invalidOption } from "../../errors.ts";
import { decode } from "../../index.ts";
import { show } from "../../options/check.ts";
import type { Fields } from "../../options/fields.ts";
import { pickCommonOptions } from "../../options/schema.ts";
import { DCT3_OPTIONS, dct3 } from "../../transforms/dct3.ts";
import { drawBands } from "../../transforms/draw.ts";
import { DRAWABLES, lumaOf, middleOf } from "../../transforms/pictures.ts";
import type { Report } from "../../types.ts";
import type { Call } from "../call.ts";
import { writeDerived, writeMade } from "../derive.ts";
import { openSource } from "../files.ts";
import { arraysOf, npzOf } from "../npz.ts";
import { OutputGuard } from "../outputs.ts";
import { printResult, printWarnings, progressFor } from "../terminal.ts";
import { readVolume } from "../volume.ts";
import { writeOutput } from "../write-file.ts";

const TRANSFORMS: Record<string, { options: Fields }> = { ...DRAWABLES, dct3: { options: DCT3_OPTIONS } };
const CUBE_FRAMES = 8;

const isKnown = (name: string): boolean => Object.hasOwn(TRANSFORMS, name);

/** Those of the transform that `args` name, or of all. */
export function optionsFor(args: string[]): Fields {
  const named = args.find(isKnown);
  return named
    ? TRANSFORMS[named].options
    : Object.assign({}, ...Object.values(TRANSFORMS).map(({ options }) => options));
}

/** Writes the coefficients themselves. They are those of the luma at the source's depth, less `levelShift`. */
async function writeArrays(call: Call, name: string, input: string): Promise<void> {
  const common = { ...pickCommonOptions(call.options), depth: "source" as const };
  new OutputGuard([input], call.overwrite).claim(call.output, input);
  const source = name === "dct3" ? await readVolume(input, Infinity, common) : await decode(openSource(input), common);
  const options = { ...call.options, onProgress: progressFor(call) };
  const result: Report & { levelShift?: number } =
    "channels" in source ? await DRAWABLES[name].transform(lumaOf(source), options) : await dct3(source, options);
  const arrays = arraysOf({ ...result, levelShift: middleOf(source) + (result.levelShift ?? 0) });
  const bytes = npzOf(arrays);
  await writeOutput(call.output, bytes);
  const { diagnostics, warnings } = toReportFields([...source.diagnostics, ...result.diagnostics]);
  printWarnings(input, warnings);
  const record = {
    input,
    output: call.output,
    arrays: Object.keys(arrays),
    backend: result.backend,
    diagnostics,
    warnings,
    bytes: bytes.length,
  };
  const line = `${call.output}: ${record.arrays.length} arrays, ${bytes.length} bytes, ${result.backend}`;
  printResult(call, record, call.quiet ? [] : [line]);
}

export async function run(call: Call): Promise<void> {
  const [name, input] = call.operands;
  if (!isKnown(name))
    throw invalidOption(`The transform must be one of ${Object.keys(TRANSFORMS).join(", ")}, not ${show(name)}.`);
  if (/\.npz$/i.test(call.output)) return writeArrays(call, name, input);
  if (name === "dct3") {
    const read = (common: object) => readVolume(input, CUBE_FRAMES, { ...common, depth: 8 }).then((volume) => [volume]);
    return writeMade(call, [input], read, async ([volume], options) => {
      const cubes = await dct3(volume, options);
      return { ...drawBands(cubes), backend: cubes.backend, ...toReportFields(cubes.diagnostics) };
    });
  }
  await writeDerived(call, [input], 8, ([source], options) => DRAWABLES[name].draw(source, options));
}
