// Work that is done on the calling thread gives the same results, so a test of threads also counts where it was done.
import { pool } from "../../dist/backends/threads/pool.js";

/** The result of `work`, with the threads that it started, and the jobs and parts that threads did for it. */
export async function counted(work) {
  const before = { ...pool.counts };
  const result = await work();
  return {
    result,
    ...Object.fromEntries(Object.entries(pool.counts).map(([name, count]) => [name, count - before[name]])),
  };
}

/** Starts every helper, so that the next work is shared however short it is. */
export async function warm() {
  for (const hand of await pool.lend(pool.cores(), 1e6)) await pool.giveBack(hand);
}
