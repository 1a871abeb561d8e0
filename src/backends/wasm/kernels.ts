// Loads each WebAssembly module on first use, once for each engine.
import { bind, type Modules } from "#kernels/index";
import { compile } from "#wasm";
import { memory } from "./heap.ts";

export type Engine = "simd" | "reference";
export type ModuleName = keyof Modules;
export type Kernels<Name extends ModuleName> = Modules[Name];
type Instantiate = (name: ModuleName, engine: Engine) => Promise<{ exports: object }>;

/** Finished instances only: in workerd a request may not wait on another request's promise. They go with their memory. */
const instancesOf = new WeakMap<WebAssembly.Memory, Map<string, Kernels<ModuleName>>>();
let instantiate: Instantiate = async (name, engine) =>
  new WebAssembly.Instance(await compile(name, engine), { env: { memory } });

export async function loadKernels<Name extends ModuleName>(name: Name, engine: Engine): Promise<Kernels<Name>> {
  const key = `${name}.${engine}`;
  const instances = instancesOf.getOrInsertComputed(memory, () => new Map());
  if (!instances.has(key)) instances.set(key, bind(name, engine, (await instantiate(name, engine)).exports));
  return instances.get(key) as Kernels<Name>;
}

/** Swaps in another build of the modules: the checked one for fuzzing, the unoptimised one for benchmarks. */
export function useBuild(replacement: Instantiate): void {
  instantiate = replacement;
  instancesOf.delete(memory);
}
