import { expect, test } from "vitest";
import { twinKernels } from "../../scripts/build/twins.js";
import { ENGINES, loadTwins, prepare, ROWS } from "./harness.js";

const CASES = 60;
const engines = [];
for (const engine of ENGINES) engines.push(await loadTwins(engine));

/** `tolerance` is a number, or a function of the index. */
const differs = (a, b, tolerance = 0) =>
  a.findIndex((value, at) => !(Math.abs(value - b[at]) <= (tolerance.call?.(null, at) ?? tolerance)));

test("every SIMD twin has a row, and every row a twin", () => {
  expect(Object.keys(ROWS).sort()).toEqual(twinKernels().sort());
});

test.each(Object.keys(ROWS))("%s agrees with its reference, and keeps within its blocks", (kernel) => {
  const faults = [];
  const outcomes = new Set();
  for (let seed = 1; seed <= CASES && faults.length === 0; seed++) {
    const [plain, fast] = engines.map((twins) => {
      const { blocks, call, guard } = prepare(twins, kernel, seed);
      const result = call();
      for (const [index, { role, data, first, guards }] of blocks.entries()) {
        const where = `seed ${seed}, ${twins.engine}, block ${index}`;
        if (guards.some((bytes) => bytes.some((byte) => byte !== guard))) faults.push(`${where}: it wrote outside`);
        if (role === "input" && differs(data, first) >= 0) faults.push(`${where}: it changed its input`);
        if (role === "output" && differs(data, first) >= 0) outcomes.add(seed);
      }
      return { result, blocks };
    });
    outcomes.add(`returns ${plain.result}`);
    if (plain.result !== fast.result) faults.push(`seed ${seed}: it returns ${fast.result}, not ${plain.result}`);
    for (const [index, { role, data, tolerance }] of plain.blocks.entries()) {
      const at = role === "output" ? differs(data, fast.blocks[index].data, tolerance) : -1;
      if (at >= 0) faults.push(`seed ${seed}, block ${index}[${at}]: ${fast.blocks[index].data[at]}, not ${data[at]}`);
    }
  }
  expect(faults).toEqual([]);
  // A row whose cases make the kernel do nothing would prove nothing.
  expect(outcomes.size).toBeGreaterThan(1);
});
