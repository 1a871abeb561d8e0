// The same contract as pointwise.reference.ts, four samples a turn.
import { mapSamples as mapTail } from "./pointwise.reference";
import { ENERGY, Pointwise, SHRINK, UNPACK, WORD } from "./program";

export function mapSamples(
  instruction: Pointwise,
  target: usize,
  source: usize,
  other: usize,
  from: i32,
  to: i32,
): void {
  const operation = instruction.operation;
  const amount = f32x4.splat(instruction.amount);
  let x = from;
  for (; x + 4 <= to; x += 4) {
    const at = x * WORD;
    if (operation === UNPACK) {
      const words = i32x4.extend_low_i16x8_u(i16x8.extend_low_i8x16_u(v128.load32_zero(source + x)));
      v128.store(target + at, f32x4.convert_i32x4_s(words));
      continue;
    }
    const first = v128.load(source + at);
    const second = v128.load(other + at);
    let result = v128.load(target + at);
    if (operation === ENERGY) result = f32x4.sub(f32x4.mul(first, first), f32x4.mul(f32x4.mul(amount, second), second));
    else if (operation === SHRINK) {
      const share = f32x4.sub(f32x4.splat(1), f32x4.div(amount, first));
      result = v128.and(f32x4.mul(result, share), f32x4.gt(first, amount));
    } else result = v128.bitselect(second, result, f32x4.lt(first, f32x4.splat(0)));
    v128.store(target + at, result);
  }
  mapTail(instruction, target, source, other, x, to);
}
