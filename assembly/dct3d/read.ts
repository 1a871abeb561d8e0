// Decodes a row of cubes to their coefficients. Any bytes give values in range.
import { RangeDecoder } from "../core/range-coder";
import { TOTAL } from "../core/symbol-model";
import { BLOCK_BYTES, slotOf } from "../jpeg/block";
import { CubeRow, dequantized, longestAt, Neighborhood } from "./contexts";
import { CUBE_BYTES, ORDERS_AT, orderAt, withSegment } from "./cube";
import { readFlag } from "./models";

function readOrders(coder: RangeDecoder, near: Neighborhood, frames: i32): u32 {
  let orders: u32 = 0;
  for (let frame = 0; frame < frames;) {
    let order = longestAt(frame, frames);
    while (order > 0 && readFlag(coder, near.splitModel(frame, order))) order--;
    orders = withSegment(orders, frame, order);
    frame += 1 << order;
  }
  return orders;
}

/** Returns the level of the block's DC. */
function readBlock(block: usize, coder: RangeDecoder, near: Neighborhood, step: i32): i32 {
  let dc = 0;
  let k = 0;
  for (let hasMore = readFlag(coder, near.filledModel()); hasMore && k < 64; k++) {
    const sum = near.sumAt(k);
    const magnitude = coder.unsigned(near.magnitudeModel(k, sum));
    if (magnitude == 0) continue;
    const level = coder.chance(TOTAL / 2) ? -magnitude : magnitude;
    dc = select(level, dc, k == 0);
    store<i16>(block + <usize>slotOf(k) * 2, dequantized(level, step));
    near.remember(k, magnitude);
    hasMore = k < 63 && readFlag(coder, near.moreModel(k, sum, magnitude));
  }
  near.setEnd(k);
  return dc;
}

export function readCubes(cubes: usize, row: CubeRow): void {
  const coder = changetype<RangeDecoder>(row.coder);
  const near = Neighborhood.open(row.models);
  const step = row.step;
  memory.fill(cubes, 0, <usize>row.across * CUBE_BYTES);
  for (let column = 0; column < row.across; column++, cubes += CUBE_BYTES) {
    near.enterCube(row, column);
    const orders = readOrders(coder, near, row.frames);
    near.setOrders(orders);
    store<u32>(cubes, orders, ORDERS_AT);
    for (let slot = 0; slot < row.frames; slot++) {
      const block = cubes + <usize>slot * BLOCK_BYTES;
      const isFirst = near.enterBlock(slot);
      const level = readBlock(block, coder, near, step);
      if (!isFirst) continue;
      const dc = dequantized(level + near.expectedDc(slot, orderAt(orders, slot), step), step);
      store<i16>(block, dc);
      near.setDc(slot, orderAt(orders, slot), dc);
    }
  }
}
