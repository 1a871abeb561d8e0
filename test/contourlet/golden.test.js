// The transform against the numbers of Do's Contourlet Toolbox, on every engine.
import { describe, expect, test } from "vitest";
import { contourlet, icontourlet } from "../../dist/transforms/index.js";
import { listShared, readShared } from "../support/files.js";
import { backends, hasShared } from "../support/needs.js";
import { fromPnm } from "../support/pictures.js";

const TOLERANCE = 1e-5;
const json = (path) => JSON.parse(Buffer.from(readShared(path)).toString());
const rms = (values) => Math.sqrt(values.reduce((sum, value) => sum + value ** 2, 0) / values.length);

function crop({ image, top, left, rows, cols }) {
  const { width, data } = fromPnm(readShared(`corpus/classic/${image}`));
  const at = (index) => data[(top + Math.floor(index / cols)) * width + left + (index % cols)];
  return { width: cols, height: rows, data: Uint8Array.from({ length: rows * cols }, (_, index) => at(index)) };
}

const optionsOf = ({ levels, pyramidFilter, ladderFilter }, backend) => ({
  directions: levels,
  pyramid: pyramidFilter.toLowerCase(),
  ladder: ladderFilter,
  backend,
});

function expectClose(grid, { rows, cols, data }, input) {
  expect([grid.height, grid.width]).toEqual([rows, cols]);
  expect(rms(grid.data.map((value, index) => value - data[index]))).toBeLessThan(TOLERANCE * rms(input.data));
}

describe.runIf(hasShared()).each(await backends())("on %s", (backend) => {
  test.each(listShared("golden/contourlet", /_l[\d-]+_/))("%s, and back from the toolbox's arrays", async (path) => {
    const golden = json(path);
    const [input, options] = [crop(golden.input), optionsOf(golden, backend)];
    const result = await contourlet(input, options);
    expect(result.backend).toBe(backend);
    expect(result.scales.map((bands) => bands.length)).toEqual(golden.scales.map((bands) => bands.length));
    expectClose(result.lowpass, golden.lowpass, input);
    for (const [index, band] of golden.scales.flat().entries()) expectClose(result.scales.flat()[index], band, input);

    const gridOf = ({ rows, cols, data }) => ({ width: cols, height: rows, data });
    const plain = { lowpass: gridOf(golden.lowpass), scales: golden.scales.map((bands) => bands.map(gridOf)) };
    const back = await icontourlet(plain, { ...options, directions: undefined });
    expectClose(back, { ...golden.input, data: input.data }, input);
  });

  test("the synthesis is the dual frame's", async () => {
    for (const golden of json("golden/contourlet/synthesis.json").cases) {
      const input = crop(golden.input);
      const pyramid = await contourlet(input, optionsOf(golden, backend));
      for (const { data } of pyramid.scales.flat())
        data.set(data.map((value) => (Math.abs(value) < golden.threshold ? 0 : value)));
      expectClose(await icontourlet(pyramid, { backend }), golden.output, input);
    }
  });

  test("the worked example", async () => {
    const { x, c, subbands } = json("golden/contourlet/steps_16x16.json");
    const { lowpass, scales } = await contourlet({ width: 16, height: 16, data: x.data }, { directions: [3], backend });
    expectClose(lowpass, c, x);
    for (const [index, band] of subbands.entries()) expectClose(scales[0][index], band, x);
  });

  test("the energies of a whole picture", async () => {
    const golden = json("golden/contourlet/energies_512.json");
    const { lowpass, scales } = await contourlet(crop(golden.input), optionsOf(golden, backend));
    const bands = [lowpass, ...scales.flat()];
    for (const [index, { rows, cols, energy, at_3_5 }] of [golden.lowpass, ...golden.scales.flat()].entries()) {
      const { width, height, data } = bands[index];
      expect([height, width]).toEqual([rows, cols]);
      expect((rms(data) ** 2 * data.length) / energy).toBeCloseTo(1, 4);
      expect(data[3 * width + 5]).toBeCloseTo(at_3_5, 2);
    }
  }, 30000);
});
