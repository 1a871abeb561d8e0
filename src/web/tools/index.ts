// The tools, in the order of their tabs.
import { Benchmark } from "./benchmark.tsx";
import { Curves } from "./curves.tsx";
import { Inside } from "./inside.tsx";

export type { ToolProps } from "./shared.ts";
export const TOOLS = [Curves, Inside, Benchmark];
