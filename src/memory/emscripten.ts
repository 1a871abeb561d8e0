// Starts a library that Emscripten built, from a compiled module, as a Worker requires.

import type { Instance } from "./foreign.ts";
import { HeapSnapshot } from "./heap-snapshot.ts";

export type EmscriptenFactory = (settings: object) => unknown;

/** What a `ForeignHeap` loads. */
export function emscriptenStarter<Library>(
  factory: EmscriptenFactory,
  module: WebAssembly.Module,
): () => Promise<Instance<Library>> {
  return async () => {
    let memory: unknown;
    const library = await factory({
      locateFile: (name: string) => name,
      // Failures reach the caller as typed errors, so the library's own words would only be noise.
      print: () => undefined,
      printErr: () => undefined,
      instantiateWasm(imports: WebAssembly.Imports, ready: (instance: WebAssembly.Instance) => void) {
        const instance = new WebAssembly.Instance(module, imports);
        memory = Object.values(instance.exports).find((value) => value instanceof WebAssembly.Memory);
        ready(instance);
        return instance.exports;
      },
    });
    return { library: library as Library, memory: memory as WebAssembly.Memory };
  };
}

/**
 * As `emscriptenStarter`, for a decoder that can return memory it never wrote when its input is corrupt or unsupported.
 * Its `reset` restores the heap as it was after start-up, so that no output can hold or depend on an earlier image.
 */
export function createResettingStarter<Library>(
  factory: EmscriptenFactory,
  module: WebAssembly.Module,
): () => Promise<Instance<Library>> {
  const start = emscriptenStarter<Library>(factory, module);
  return async () => {
    const { library, memory } = await start();
    const snapshot = new HeapSnapshot(memory);
    return { library, memory, reset: () => snapshot.restore() };
  };
}
