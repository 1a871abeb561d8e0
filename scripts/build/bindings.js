// Writes the JavaScript and the types behind `#kernels/<module>` from a module's description: its constants, a typed
// reader and writer for each record, and `bind`, which lets a kernel take a record as a plain object.

/** DataView's name for each type that a record may hold. */
const ACCESSORS = {
  bool: "Uint8",
  i8: "Int8",
  u8: "Uint8",
  i16: "Int16",
  u16: "Uint16",
  i32: "Int32",
  u32: "Uint32",
  usize: "Uint32",
  f32: "Float32",
  f64: "Float64",
};
/** The records of one call are written this far apart, in the last bytes of the module's slot. */
const RECORD_BYTES = 128;
export const ARGUMENT_BYTES = 4 * RECORD_BYTES;

const typeOf = (type) => ({ bool: "boolean", void: "void", i64: "bigint", u64: "bigint" })[type] ?? "number";
const lines = (object, format) =>
  Object.entries(object)
    .map(([name, value]) => format(name, value))
    .join("");

function recordCode(name, { bytes, fields }) {
  const odd = fields.find(({ type }) => !ACCESSORS[type]);
  if (odd) throw new Error(`The record ${name} cannot hold ${odd.name}, which is ${odd.type}.`);
  const set = ({ name, type, offset, isOptional }) =>
    `view.set${ACCESSORS[type]}(at + ${offset}, fields.${name}${isOptional ? " ?? 0" : ""}, true);`;
  const get = ({ name, type, offset }) =>
    `${name}: ${type === "bool" ? "!!" : ""}view.get${ACCESSORS[type]}(at + ${offset}, true)`;
  return `export const ${name} = /* @__PURE__ */ recordType(
  ${bytes},
  (view, at, fields) => { ${fields.map(set).join(" ")} },
  (view, at) => ({ ${fields.map(get).join(", ")} }),
);\n`;
}

function wrapperCode(kernel, { parameters }, records) {
  const taken = parameters.filter(({ record }) => record);
  if (taken.length === 0) return "";
  const fits = taken.every(({ record }) => records[record].bytes <= RECORD_BYTES);
  if (!fits || taken.length * RECORD_BYTES > ARGUMENT_BYTES) throw new Error(`The records of ${kernel} are too large.`);
  const values = parameters.map((parameter, index) =>
    parameter.record
      ? `passed(${parameter.record}, p${index}, area + ${taken.indexOf(parameter) * RECORD_BYTES})`
      : `p${index}`,
  );
  return `  ${kernel}: (${parameters.map((_, index) => `p${index}`).join(", ")}) => raw.${kernel}(${values.join(", ")}),\n`;
}

export function bindingCode({ kernels, constants, records }) {
  return `import { passed, recordType } from "../backends/wasm/records.js";
${lines(constants, (name, value) => `export const ${name} = ${value};\n`)}${lines(records, recordCode)}
export const bind = (raw, area) => ({
  ...raw,
${lines(kernels, (name, kernel) => wrapperCode(name, kernel, records))}});
`;
}

function recordTypes(name, { fields }) {
  const members = fields.map(({ name, type, isOptional }) => `${name}${isOptional ? "?" : ""}: ${typeOf(type)};`);
  return `export interface ${name} { ${members.join(" ")} }\nexport declare const ${name}: RecordType<${name}>;\n`;
}

function kernelType(name, { parameters, result }) {
  const typed = parameters.map(({ name, type, record }) => `${name}: ${record ? `${record} | number` : typeOf(type)}`);
  return `  ${name}(${typed.join(", ")}): ${result === "bool" ? "number" : typeOf(result)};\n`;
}

export function bindingTypes({ kernels, globals, constants, records }) {
  return `import type { RecordType } from "./index.js";
${lines(constants, (name) => `export declare const ${name}: number;\n`)}${lines(records, recordTypes)}
export interface Kernels {
${globals.map((name) => `  ${name}: { readonly value: number };\n`).join("")}${lines(kernels, kernelType)}}
`;
}

/** `areas` has each module's address for records, by engine. */
export function indexCode(areas) {
  return `${lines(areas, (name) => `import { bind as ${name} } from "./${name}.js";\n`)}
const AREAS = ${JSON.stringify(areas)};
const BINDINGS = { ${Object.keys(areas).join(", ")} };
export const bind = (name, engine, raw) => BINDINGS[name](raw, AREAS[name][engine]);
`;
}

export function indexTypes(areas) {
  return `export interface Modules {
${lines(areas, (name) => `  "${name}": import("./${name}.js").Kernels;\n`)}}
export interface RecordType<Fields> {
  readonly bytes: number;
  /** On the heap. Fields that are left out become 0. Returns \`address\`. */
  write(address: number, fields: Fields): number;
  read(address: number): Required<Fields>;
  update(address: number, fields: Partial<Fields>): void;
  /** In any other memory. */
  set(view: DataView, offset: number, fields: Fields): void;
}
export declare function bind<Name extends keyof Modules>(name: Name, engine: "simd" | "reference", raw: object): Modules[Name];
`;
}
