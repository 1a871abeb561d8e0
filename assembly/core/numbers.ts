// Small integer helpers.

/** `value`, held between `low` and `high`. @inline */
export function within(value: i32, low: i32, high: i32): i32 {
  return min(max(value, low), high);
}

/** `value`, held to 0..255. @inline */
export function toByte(value: i32): i32 {
  return within(value, 0, 255);
}

/** The bits that `value` needs: 0 for 0, 1 for 1, 2 for 2 and 3. @inline */
export function bitLength(value: i32): i32 {
  return 32 - clz(value);
}

/** `value / divisor` to the nearest whole number, halves away from zero. @inline */
export function roundedQuotient(value: i32, divisor: i32): i32 {
  const size = (abs(value) + (divisor >> 1)) / divisor;
  return value < 0 ? -size : size;
}
