// Writes arrays for NumPy: a zip of .npy files, each a line that describes the array and then its bytes.
import { zipSync } from "fflate";
import { bytesOf } from "../backends/wasm/heap.ts";
import { concat, latin1 } from "../core/bytes.ts";

export interface NumpyArray {
  shape: number[];
  data: Float32Array | Float64Array | Int32Array;
}

const MAGIC = "\x93NUMPY\x01\x00";
/** The data starts on a multiple of this. */
const ALIGNMENT = 64;

function npyOf(value: NumpyArray | string): Uint8Array {
  const isText = typeof value === "string";
  const { shape, data } = isText
    ? { shape: [], data: Int32Array.from(value, (letter) => letter.charCodeAt(0)) }
    : value;
  const type = isText ? `U${data.length}` : `${data instanceof Int32Array ? "i" : "f"}${data.BYTES_PER_ELEMENT}`;
  const fields = `{'descr': '<${type}', 'fortran_order': False, 'shape': (${shape.map((side) => `${side},`).join(" ")}), }`;
  const before = MAGIC.length + 2;
  const header = `${fields.padEnd(Math.ceil((before + fields.length + 1) / ALIGNMENT) * ALIGNMENT - before - 1)}\n`;
  return concat([latin1(MAGIC), Uint8Array.of(header.length, header.length >> 8), latin1(header), bytesOf(data)]);
}

/** The date is fixed, so that the same arrays give the same file. */
export function npzOf(arrays: Record<string, NumpyArray | string>): Uint8Array {
  const files = Object.entries(arrays).map(([name, value]) => [`${name}.npy`, npyOf(value)]);
  return zipSync(Object.fromEntries(files), { level: 0, mtime: new Date(1980, 0, 1) });
}

interface Values {
  width: number;
  height: number;
  frames?: number;
  data: NumpyArray["data"];
}

const arrayOf = ({ width, height, frames, data }: Values): NumpyArray => ({
  shape: frames === undefined ? [height, width] : [frames, height, width],
  data,
});

/** A transform's result by names: `coefficients`, or `lowpass` and `scale0_band0` and so on; and then its settings. */
export function arraysOf(result: object): Record<string, NumpyArray | string> {
  const {
    lowpass,
    scales = [],
    data,
    width,
    height,
    frames,
    backend: _,
    warnings: __,
    diagnostics: ___,
    ...settings
  } = result as Partial<Values> & {
    lowpass?: Values;
    scales?: Values[][];
    [setting: string]: unknown;
  };
  const arrays: Record<string, NumpyArray | string> = lowpass
    ? { lowpass: arrayOf(lowpass) }
    : { coefficients: arrayOf(result as Values) };
  for (const [scale, bands] of scales.entries())
    for (const [band, values] of bands.entries()) arrays[`scale${scale}_band${band}`] = arrayOf(values);
  // A pyramid states the size before padding as its own, where the DCTs have `source`.
  if (lowpass && width) settings.source = { width, height };
  for (const [name, value] of Object.entries(settings)) {
    if (typeof value === "string") arrays[name] = value;
    else if (typeof value === "number") arrays[name] = { shape: [], data: Float64Array.of(value) };
    else if (value)
      arrays[name] = { shape: [Object.keys(value).length], data: Float64Array.from(Object.values(value)) };
  }
  return arrays;
}
