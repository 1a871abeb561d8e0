// Builds of the modules in which every memory access is checked against the running job's own blocks.
// WebAssembly traps only outside linear memory, not on a write into another job's. So a shadow byte for each 64 bytes
// says whether they may be touched, each block is followed by a forbidden gap, and every load and store is rewritten
// to consult the shadow first.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import { allocate, footprint, memory, release, view } from "../../dist/backends/wasm/heap.js";
import { useBuild } from "../../dist/backends/wasm/kernels.js";
import { Arena } from "../../dist/memory/arena.js";
import { hashOf } from "../../scripts/build/files.js";
import { ROOT } from "../support/files.js";

const GRANULE_BITS = 6;
/** Accesses above this are refused outright. */
const SHADOWED_BYTES = 2 ** 29;
const GAP_BYTES = 1024;
const SLOT_BYTES = 65536;
const ACCESS = /^(i32|i64|f32|f64|v128)\.(?:load|store)(?:(\d+)(?:x(\d+))?)?/;

const shadow = allocate(footprint(SHADOWED_BYTES >> GRANULE_BITS), () => true);
const mark = (address, bytes, value) => view.u8(shadow + (address >> GRANULE_BITS), bytes >> GRANULE_BITS).fill(value);

/** The module's own static data, at `slot`, is always allowed. */
const checkers = (slot) => `
 (func $checkByte (param $at i32)
  (if (i32.lt_u (i32.sub (local.get $at) (i32.const ${slot})) (i32.const ${SLOT_BYTES})) (then (return)))
  (if (i32.ge_u (local.get $at) (i32.const ${SHADOWED_BYTES})) (then (unreachable)))
  (if (i32.eqz (i32.load8_u offset=${shadow} (i32.shr_u (local.get $at) (i32.const ${GRANULE_BITS})))) (then (unreachable))))
 (func $check (param $at i32) (param $first i32) (param $last i32) (result i32)
  (call $checkByte (i32.add (local.get $at) (local.get $first)))
  (call $checkByte (i32.add (local.get $at) (local.get $last)))
  (local.get $at))
 (func $checkRange (param $at i32) (param $bytes i32)
  (if (i32.eqz (local.get $bytes)) (then (return)))
  (call $checkByte (i32.add (local.get $at) (i32.sub (local.get $bytes) (i32.const 1))))
  (call $checkByte (local.get $at))
  (if (i32.gt_u (local.get $bytes) (i32.const ${GAP_BYTES}))
   (then (return_call $checkRange (i32.add (local.get $at) (i32.const ${GAP_BYTES})) (i32.sub (local.get $bytes) (i32.const ${GAP_BYTES}))))))
 (func $checkedCopy (param i32 i32 i32)
  (call $checkRange (local.get 0) (local.get 2)) (call $checkRange (local.get 1) (local.get 2))
  (memory.copy (local.get 0) (local.get 1) (local.get 2)))
 (func $checkedFill (param i32 i32 i32)
  (call $checkRange (local.get 0) (local.get 2))
  (memory.fill (local.get 0) (local.get 1) (local.get 2)))`;

/** Wraps the first operand of each access, which is its address, in the folded text format. */
function withChecks(text, slot) {
  const open = [];
  const rewritten = text.replace(
    /"(?:[^"\\]|\\.)*"|\(([^\s()]+)(?: offset=(\d+))?|\)/g,
    (token, operator, offset = "0") => {
      if (token[0] === '"') return token;
      if (token === ")") return `)${open.pop().closing}`;
      const parent = open.at(-1);
      const check = parent?.check;
      if (check) parent.check = undefined;
      const [, type, bits, lanes = 1] = ACCESS.exec(operator) ?? [];
      const last = type && Number(offset) + ((bits ?? type.slice(1)) * lanes) / 8 - 1;
      open.push({ check: type && `(i32.const ${offset}) (i32.const ${last})`, closing: check ? ` ${check})` : "" });
      const own = { "memory.copy": "(call $checkedCopy", "memory.fill": "(call $checkedFill" }[operator] ?? token;
      return check ? `(call $check ${own}` : own;
    },
  );
  return rewritten.replace(/\)\s*$/, () => `${checkers(slot)})`);
}

async function checkedBinary(name, engine) {
  const source = `${ROOT}/dist/wasm/${name}.${engine}.wasm`;
  const inputs = [source, fileURLToPath(import.meta.url)].map((path) => relative(".", path));
  const cached = `${ROOT}/build/wasm/checked-${name}-${hashOf(inputs, `${shadow}`).slice(0, 12)}.wasm`;
  if (!existsSync(cached)) {
    const { default: binaryen } = await import("assemblyscript/binaryen");
    const { slot } = JSON.parse(readFileSync(`${ROOT}/build/wasm/${name}.${engine}.json`, "utf8"));
    const { SIMD128, BulkMemory, BulkMemoryOpt, SignExt, NontrappingFPToInt, TailCall, MutableGlobals } =
      binaryen.Features;
    const module = binaryen.parseText(
      withChecks(binaryen.readBinary(readFileSync(source)).emitText(), slot * SLOT_BYTES),
    );
    module.setFeatures(SIMD128 | BulkMemory | BulkMemoryOpt | SignExt | NontrappingFPToInt | TailCall | MutableGlobals);
    writeFileSync(cached, module.emitBinary());
  }
  return readFileSync(cached);
}

/** From here on, a stray access traps, which the library reports as `internal`. Run one job at a time, on one thread. */
export function useCheckedBuild() {
  useBuild(
    async (name, engine) =>
      (await WebAssembly.instantiate(await checkedBinary(name, engine), { env: { memory } })).instance,
  );
  const { free } = Arena.prototype;
  Arena.prototype.alloc = function (bytes) {
    if (!(bytes >= 0)) throw new RangeError(`cannot allocate ${bytes} bytes`);
    const size = footprint(bytes);
    this.hold(size);
    const address = allocate(size + GAP_BYTES, (end) => end <= SHADOWED_BYTES);
    this.blocks.set(address, size);
    mark(address, size, 1);
    return address;
  };
  Arena.prototype.free = function (address) {
    const size = this.blocks.get(address);
    free.call(this, address);
    mark(address, size, 0);
    release(address + size, GAP_BYTES);
  };
}
