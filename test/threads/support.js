import { afterAll, beforeAll } from "vitest";
import { pool } from "../../dist/backends/threads/pool.js";
import { dispose } from "../../dist/index.js";

/** Gives the pool this many cores, whatever the machine has. */
export function withCores(count) {
  const { cores } = pool;
  beforeAll(() => {
    pool.cores = () => count;
  });
  afterAll(async () => {
    pool.cores = cores;
    await dispose();
  });
}
