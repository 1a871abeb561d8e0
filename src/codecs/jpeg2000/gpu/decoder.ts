// The decoder's inverse wavelet on the GPU. It gives up streaming: a tile-component's whole window is made at once.

import { move, view } from "../../../backends/wasm/heap.ts";
import type { Scope } from "../../../memory/arena.ts";
import { areaOf, type Box, cut, indexIn, REACH, widthOf, windowsFor } from "../box.ts";
import { type Decoding, decodeBlockRows, wholeBlocks } from "../decode/band-decoder.ts";
import type { CodedBlock } from "../decode/packets.ts";
import type { RowSource } from "../decode/synthesis.ts";
import type { Resolution } from "../stream/layout.ts";
import { type BlockRunner, type Pipeline, SAMPLE_BYTES } from "../work.ts";
import { cellsFor, copyPart, MAX_SAMPLES, placeWindows, synthesizeOnGpu, wordsOf } from "./wavelet.ts";

const CELL_UNIT = 1024;
/** Leaves room for code-blocks that stick out of a cell's windows. */
const CELL_SAMPLES = MAX_SAMPLES / 4;

function planeSource(address: number, box: Box): RowSource {
  const bytes = widthOf(box) * SAMPLE_BYTES;
  let next = address;
  // biome-ignore lint/correctness/useYield: the rows are ready, so there is nothing to wait for.
  function* read(target: number, stride: number, count: number): Pipeline {
    for (let row = 0; row < count; row++, next += bytes) move(target + row * stride, next, bytes);
  }
  return { box, read };
}

/** Gives the rows of `wanted`, a part of the last of `resolutions`. The job's back end must be "webgpu". */
export async function synthesisOnGpu(
  resolutions: Resolution<CodedBlock>[],
  wanted: Box,
  decoding: Decoding,
  runner: BlockRunner,
  tileScope: Scope,
): Promise<RowSource> {
  const { job } = decoding;
  const plane = tileScope.alloc(areaOf(wanted) * SAMPLE_BYTES);
  for (const cell of cellsFor(wanted, CELL_UNIT, REACH, CELL_SAMPLES) as Box[]) {
    const windows = windowsFor(
      resolutions.map(({ box }) => box),
      cell,
    );
    const layout = placeWindows(windows, (box, resolution, band) =>
      wholeBlocks(resolutions[resolution].bands[band], box),
    );
    const scope = job.arena.scope();
    const coefficients = { address: scope.alloc(layout.samples * SAMPLE_BYTES), bytes: layout.samples * SAMPLE_BYTES };
    const pipelines = layout.resolutions.flatMap((bands, resolution) =>
      bands.flatMap(({ box, offset }, index) => {
        const band = resolutions[resolution].bands[index];
        return cut(box, box.x1, band.blockHeight).map((row) => {
          const address = coefficients.address + (offset + indexIn(box, row.x0, row.y0)) * SAMPLE_BYTES;
          return decodeBlockRows([{ band, box: row, address, stride: widthOf(box) * SAMPLE_BYTES }], decoding);
        });
      }),
    );
    await runner.run(pipelines);

    await job.onGpu(async (task) => {
      const reversible = resolutions[0].bands[0].step === 0;
      const { slice, placed } = synthesizeOnGpu(
        task,
        await task.upload(coefficients),
        layout.resolutions,
        windows,
        reversible,
      );
      await task.read(slice, (bytes) =>
        copyPart(view.i32(plane, areaOf(wanted)), { box: wanted, offset: 0 }, wordsOf(bytes), placed, cell),
      );
    });
    scope.release();
  }
  return planeSource(plane, wanted);
}
