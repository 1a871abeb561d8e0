// How a region is cut up for many threads.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { cellCount, cutIntoCells } from "../../dist/codecs/jpeg2000/decode/cuts.js";

const upTo = (max, min = 0) => fc.integer({ min, max });

/** Runs of at least one pixel that follow each other from `start` to `end`. */
function expectRuns(runs, start, end) {
  expect(runs.map(([from]) => from)).toEqual([start, ...runs.slice(0, -1).map(([from, length]) => from + length)]);
  expect(runs.every(([, length]) => length > 0)).toBe(true);
  expect(runs.at(-1)[0] + runs.at(-1)[1]).toBe(end);
}

test("cells cover their region exactly, however uneven the work", () => {
  const regions = fc.record({ x: upTo(999), y: upTo(999), width: upTo(6000, 1), height: upTo(6000, 1) });
  const offsets = fc.record({ x0: upTo(999), y0: upTo(999) });
  fc.assert(
    fc.property(regions, upTo(64, 1), offsets, upTo(9, -9), (region, count, offset, slope) => {
      const rows = cutIntoCells(region, count, offset, (x, y) => (2 + x + y) ** slope);
      expect(rows.flat().length).toBe(cellCount(region, count));
      const down = rows.map(([{ y, height }]) => [y, height]);
      expectRuns(down, region.y, region.y + region.height);
      for (const across of rows.map((row) => row.map(({ x, width }) => [x, width])))
        expectRuns(across, region.x, region.x + region.width);
    }),
  );
});

test("cells are smaller where the work is denser", () => {
  const region = { x: 0, y: 0, width: 400, height: 4000 };
  const [[sky], [ground]] = cutIntoCells(region, 2, { x0: 0, y0: 0 }, (_, y) => (y < 2000 ? 1 : 4));
  expect(sky.height).toBeGreaterThan(2 * ground.height);
});
