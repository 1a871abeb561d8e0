// The operations on single floats, which program.ts defines, for samples `from` up to `to`.
import { ENERGY, Pointwise, SHRINK, UNPACK, WORD } from "./program";

export function mapSamples(
  instruction: Pointwise,
  target: usize,
  source: usize,
  other: usize,
  from: i32,
  to: i32,
): void {
  const amount = instruction.amount;
  for (let x = from; x < to; x++) {
    const at = x * WORD;
    if (instruction.operation === UNPACK) {
      store<f32>(target + at, <f32>load<u8>(source + x));
      continue;
    }
    const first = load<f32>(source + at);
    const second = load<f32>(other + at);
    if (instruction.operation === ENERGY) store<f32>(target + at, first * first - amount * second * second);
    else if (instruction.operation === SHRINK)
      store<f32>(target + at, first > amount ? load<f32>(target + at) * (1 - amount / first) : 0);
    else if (first < 0) store<f32>(target + at, second);
  }
}
