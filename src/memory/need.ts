// What a job, or one part of it, states before it starts.

/** Each kind of memory is stated apart, since only JavaScript's is ever given back to the system. */
export interface Memory {
  /** Blocks of the WebAssembly heap that our kernels share. */
  heap: number;
  /** JavaScript buffers and objects. */
  held: number;
  /** The size that each outside library's heap reaches, by the library's name. */
  foreign: Record<string, number>;
}

export interface Need extends Partial<Memory> {
  /** A cautious estimate for SIMD on one core of a current desktop. */
  cpuMs?: number;
  /** Names the options that make it take less time. */
  timeAdvice?: string;
  /** The same for memory, where a smaller result would not. */
  memoryAdvice?: string;
}

export type TotalNeed = Memory & Required<Pick<Need, "cpuMs">> & Pick<Need, "timeAdvice" | "memoryAdvice">;

/** A library has one heap, which its users take in turn, so only the largest need of it counts. */
export function sumNeeds(needs: Need[]): TotalNeed {
  const total: TotalNeed = { heap: 0, held: 0, foreign: {}, cpuMs: 0 };
  let [slowest, largest] = [0, 0];
  for (const need of needs) {
    const { heap = 0, held = 0, foreign = {}, cpuMs = 0, timeAdvice, memoryAdvice } = need;
    total.heap += heap;
    total.held += held;
    total.cpuMs += cpuMs;
    for (const [name, bytes] of Object.entries(foreign))
      total.foreign[name] = Math.max(total.foreign[name] ?? 0, bytes);
    if (cpuMs > slowest) [slowest, total.timeAdvice] = [cpuMs, timeAdvice];
    if (memoryBytes(need) > largest) [largest, total.memoryAdvice] = [memoryBytes(need), memoryAdvice];
  }
  return total;
}

/** For work of which only one part runs at a time. */
export function largestNeed(needs: Need[]): TotalNeed {
  const most = (kind: "heap" | "held" | "cpuMs"): number => Math.max(0, ...needs.map((need) => need[kind] ?? 0));
  return { ...sumNeeds(needs), heap: most("heap"), held: most("held"), cpuMs: most("cpuMs") };
}

export function memoryBytes({ heap = 0, held = 0, foreign = {} }: Need): number {
  return Object.values(foreign).reduce((sum, bytes) => sum + bytes, heap + held);
}

/** What it costs, in nanoseconds, to pass over a picture. */
export interface Pace {
  sample: number;
  /** Beyond its samples, for the calls that each row takes. */
  row?: number;
}

const USUAL_ROW_NS = 300;

export function timeFor(
  { width, height, channels }: { width: number; height: number; channels: number },
  { sample, row = USUAL_ROW_NS }: Pace,
): number {
  return (height * (width * channels * sample + row)) / 1e6;
}
