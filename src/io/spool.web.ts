import type { SpoolMaker } from "./spool.ts";

export const spoolMaker = (): SpoolMaker => undefined;
