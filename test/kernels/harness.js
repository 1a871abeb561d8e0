// Calls twins directly. All of them are compiled into one module for each engine, which has a memory of its own.
// A row of the table is a function that draws a kernel's arguments from a `Draw`, the same ones for both engines.
import { readdirSync, readFileSync } from "node:fs";
import { twinKernels } from "../../scripts/build/twins.js";
import { compileTo } from "../../scripts/build/wasm.js";
import { random } from "../support/pictures.js";

export const ENGINES = ["reference", "simd"];
const STATIC_BYTES = 2 ** 20;
const MEMORY_PAGES = 256;
const GUARD_BYTES = 256;
/** Each engine has its own, so a result that depends on what lies round a block differs between them. Both are small floats. */
const GUARD = { reference: 0xa5, simd: 0x25 };
const UNWRITTEN = 0x11;
const FIELD_TYPES = { bool: Uint8Array, f32: Float32Array, f64: Float64Array };

/** By "folder/file.function". A generic kernel's row has the `instance` to compile. */
export const ROWS = {};
for (const file of readdirSync(new URL("rows", import.meta.url)))
  Object.assign(ROWS, (await import(new URL(`rows/${file}`, import.meta.url).href)).rows);

const exportName = (kernel) => kernel.replace(/\W/g, "_");

function entryLine(kernel) {
  const [file, name] = kernel.split(".");
  const { instance } = ROWS[kernel] ?? {};
  if (!instance) return `export { ${name} as ${exportName(kernel)} } from "./${file}";`;
  return `import { ${name} } from "./${file}";\nexport function ${exportName(kernel)}${instance}`;
}

export async function loadTwins(engine) {
  const stem = `build/wasm/twins.${engine}`;
  const source = { entry: "assembly/twins.ts", text: twinKernels().map(entryLine).join("\n") };
  await compileTo(stem, source, engine, { base: 1024, limit: STATIC_BYTES });
  const memory = new WebAssembly.Memory({ initial: MEMORY_PAGES });
  const { instance } = await WebAssembly.instantiate(readFileSync(`${stem}.wasm`), { env: { memory } });
  return { engine, memory, exports: instance.exports, ...JSON.parse(readFileSync(`${stem}.json`)).description };
}

class Draw {
  blocks = [];
  top = STATIC_BYTES;

  /** With `fixedSize`, `size` always gives that, for timing. */
  constructor(twins, seed, fixedSize) {
    Object.assign(this, { twins, next: random(seed), fixedSize });
  }

  /** One in four is an end of the range. */
  int(least, most) {
    const chance = this.next();
    return chance < 0.125 ? least : chance < 0.25 ? most : least + Math.floor(this.next() * (most - least + 1));
  }

  /** When timing, the first. */
  pick(...values) {
    return this.fixedSize ? values[0] : values[Math.floor(this.next() * values.length)];
  }

  /** Small and mostly odd, so that every tail of a vector loop comes up. */
  size(most = 75) {
    return this.fixedSize ? Math.min(this.fixedSize, 16 * most) : this.int(1, most);
  }

  /** `values` are a range of whole numbers, or a function of the index. `before` and `after` are bytes that may be changed. */
  block(role, Type, count, values, { before = 0, after = 0, tolerance = 0 } = {}) {
    const address = Math.ceil((this.top + GUARD_BYTES + before) / 16) * 16;
    const [start, end] = [this.top, address + count * Type.BYTES_PER_ELEMENT];
    this.top = end + after + GUARD_BYTES;
    const bytes = new Uint8Array(this.twins.memory.buffer).fill(GUARD[this.twins.engine], start, this.top);
    const data = new Type(bytes.buffer, address, count);
    if (!values) bytes.fill(UNWRITTEN, address, end);
    for (let at = 0; values && at < count; at++) data[at] = Array.isArray(values) ? this.int(...values) : values(at);
    const guards = [bytes.subarray(start, address - before), bytes.subarray(end + after, this.top)];
    this.blocks.push({ role, data, first: data.slice(), guards, tolerance });
    return address;
  }

  input(Type, count, values, options) {
    return this.block("input", Type, count, values, options);
  }

  output(Type, count, options) {
    return this.block("output", Type, count, undefined, options);
  }

  inPlace(Type, count, values, options) {
    return this.block("output", Type, count, values, options);
  }

  /** What the kernel may leave in any state. */
  scratch(Type, count, values, options) {
    return this.block("scratch", Type, count, values, options);
  }

  record(name, values) {
    const { bytes, fields } = this.twins.records[name];
    const record = new Uint8Array(bytes);
    for (const { name, type, offset } of fields)
      new (FIELD_TYPES[type] ?? Int32Array)(record.buffer, offset, 1)[0] = values[name];
    return this.input(Uint8Array, bytes, (at) => record[at]);
  }
}

/** Lays out one case of a row. `call` runs the kernel on it. */
export function prepare(twins, kernel, seed, fixedSize) {
  const draw = new Draw(twins, seed, fixedSize);
  const { parameters } = twins.kernels[exportName(kernel)];
  const values = ROWS[kernel](draw);
  if (values.length !== parameters.length) throw new Error(`${kernel} takes ${parameters.length} arguments.`);
  const args = values.map((value, index) =>
    parameters[index].record ? draw.record(parameters[index].record, value) : value,
  );
  const run = twins.exports[exportName(kernel)];
  return { blocks: draw.blocks, call: () => run(...args), guard: GUARD[twins.engine] };
}
