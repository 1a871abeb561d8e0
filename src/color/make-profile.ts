// Writes a small ICC profile (ICC.1:2022) for colours that a file declares in some other way.
import { clamp, concat, dataView, latin1, roundUp } from "../core/bytes.ts";
import type { Curve } from "./curves.ts";
import { adaptationOf, type Chromaticities, D50, transposed, xyzMatrixOf } from "./matrix.ts";

const HEADER_BYTES = 128;
const TAG_ENTRY_BYTES = 12;
const CURVE_POINTS = 1024;
/** By their number, which kind of 'para' curve has these parameters. */
const PARAMETRIC_KINDS: Record<number, number> = { 1: 0, 5: 3 };

export interface ColorSpace {
  name: string;
  primaries: Chromaticities;
  /** A function, or the parameters of a 'para' curve: a gamma alone, or g, a, b, c and d. */
  curve: Curve | number[];
  /** The content of a 'cicp' tag. */
  codePoints?: number[];
}

function integers(size: 2 | 4, values: number[]): Uint8Array {
  const bytes = new Uint8Array(size * values.length);
  values.forEach((value, index) => {
    dataView(bytes)[size === 2 ? "setUint16" : "setInt32"](size * index, Math.round(value));
  });
  return bytes;
}

const fixed = (values: number[]): Uint8Array =>
  integers(
    4,
    values.map((value) => value * 65536),
  );

const tag = (type: string, ...parts: Uint8Array[]): Uint8Array => concat([latin1(`${type}\0\0\0\0`), ...parts]);

/** One record, in English, whose UTF-16 starts 28 bytes into the tag. */
function textTag(text: string): Uint8Array {
  const record = [latin1("enUS"), integers(4, [2 * text.length, 28])];
  return tag("mluc", integers(4, [1, 12]), ...record, integers(2, [...latin1(text)]));
}

function curveTag(curve: ColorSpace["curve"]): Uint8Array {
  if (Array.isArray(curve)) return tag("para", integers(2, [PARAMETRIC_KINDS[curve.length], 0]), fixed(curve));
  const point = (_: unknown, index: number): number => 65535 * clamp(curve(index / (CURVE_POINTS - 1)), 0, 1);
  return tag("curv", integers(4, [CURVE_POINTS]), integers(2, Array.from({ length: CURVE_POINTS }, point)));
}

export function makeProfile({ name, primaries, curve, codePoints }: ColorSpace, isGrey: boolean): Uint8Array {
  const colorants = transposed(xyzMatrixOf(primaries));
  // Several names may share one tag's data.
  const tags: [names: string[], data: Uint8Array][] = [
    [["desc"], textTag(name)],
    [["cprt"], textTag("CC0")],
    [["wtpt"], tag("XYZ ", fixed(D50))],
    [["chad"], tag("sf32", fixed(adaptationOf(primaries).flat()))],
    [isGrey ? ["kTRC"] : ["rTRC", "gTRC", "bTRC"], curveTag(curve)],
  ];
  if (!isGrey)
    for (const [index, xyz] of colorants.entries()) tags.push([[`${"rgb"[index]}XYZ`], tag("XYZ ", fixed(xyz))]);
  if (codePoints) tags.push([["cicp"], tag("cicp", Uint8Array.from(codePoints))]);

  const count = tags.flatMap(([names]) => names).length;
  const [table, bodies] = [[integers(4, [count])], [] as Uint8Array[]];
  let length = HEADER_BYTES + 4 + count * TAG_ENTRY_BYTES;
  for (const [names, data] of tags) {
    for (const tagName of names) table.push(latin1(tagName), integers(4, [length, data.length]));
    bodies.push(data, new Uint8Array(roundUp(data.length, 4) - data.length));
    length += roundUp(data.length, 4);
  }
  const header = new Uint8Array(HEADER_BYTES);
  header.set(integers(4, [length, 0, 0x04400000])); // Version 4.4.
  header.set(
    concat([latin1(`mntr${isGrey ? "GRAY" : "RGB "}XYZ `), integers(2, [2000, 1, 1, 0, 0, 0]), latin1("acsp")]),
    12,
  );
  header.set(fixed(D50), 68);
  return concat([header, ...table, ...bodies]);
}
