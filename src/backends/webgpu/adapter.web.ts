// Where WebGPU comes from in browsers and workerd. adapter.node.ts is its namesake for Node and Deno.

export interface Provider {
  gpu: GPU;
  runtime: "dawn" | "deno" | "browser";
}

/** The WebGPU implementations to try, best first. */
export async function* providers(): AsyncGenerator<Provider> {
  if (globalThis.navigator?.gpu) yield { gpu: navigator.gpu, runtime: "browser" };
}

/** The text that `blockwave tune` saved, if any. */
export async function readProfile(): Promise<string | undefined> {
  return undefined;
}

export const MISSING_ADVICE = 'Use a browser with WebGPU, or backend "auto".';
