// Sharpens by a Gaussian unsharp mask. The rows that the blur has taken wait in a ring until their blurred twins come.
import { move } from "../../backends/wasm/heap.ts";
import { RowCursor, rowBytes, stripRows } from "../../core/rows.ts";
import type { Sharpening } from "../../options/groups/thumbnail.ts";
import { resample, wholeAxis } from "./resample.ts";
import { type Chain, rowStage } from "./stage.ts";
import { gaussian } from "./weights.ts";

export function addUnsharpMask(chain: Chain, { amount, sigma = 1, threshold = 0 }: Sharpening): void {
  const { shape } = chain;
  const filter = gaussian(sigma);
  const stride = rowBytes(shape);
  // The blur makes a strip at a time, and reads its radius past that.
  const ringRows = stripRows(shape) + Math.ceil(filter.radius) + 2;
  let ring = 0;
  const ringRow = (y: number): number => ring + (y % ringRows) * stride;

  chain.add(() => ({
    shape,
    blocks: [ringRows * stride],
    attach(source, [address]) {
      const cursor = new RowCursor(source);
      let y = 0;
      ring = address;
      return async () => {
        const strip = await cursor.take(1);
        move(ringRow(y++), strip.address, stride);
        return strip;
      };
    },
  }));
  const [across, down] = [shape.width, shape.height].map((side) => wholeAxis(side, side));
  chain.add(() => ({ ...resample(shape, across, down, filter), shader: undefined }));
  const mask = { ...shape, amount, threshold: Math.round((threshold * (2 ** shape.depth - 1)) / 255) };
  chain.add(() =>
    rowStage(shape, [], (kernels) => {
      let y = 0;
      return (target, blurred) => kernels.unsharpRow(target, ringRow(y++), blurred, shape.width, mask);
    }),
  );
}
