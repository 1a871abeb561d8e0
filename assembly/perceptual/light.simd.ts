// The same means, four a turn.
import { floatAt } from "../pixels/sample";
import { halveRow as halveTail } from "./light.reference";

export function halveRow(target: usize, above: usize, below: usize, width: i32, from: i32): void {
  let x = from;
  for (; 2 * x + 8 <= width; x += 4) {
    const first = f32x4.add(v128.load(floatAt(above, 2 * x)), v128.load(floatAt(below, 2 * x)));
    const second = f32x4.add(v128.load(floatAt(above, 2 * x), 16), v128.load(floatAt(below, 2 * x), 16));
    const sums = f32x4.add(v128.shuffle<u32>(first, second, 0, 2, 4, 6), v128.shuffle<u32>(first, second, 1, 3, 5, 7));
    v128.store(floatAt(target, x), f32x4.mul(sums, f32x4.splat(0.25)));
  }
  halveTail(target, above, below, width, x);
}
