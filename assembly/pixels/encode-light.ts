// The last step of a colour conversion, from linear light to a sample.

/** `table` has u16 samples from 0 to `lastIndex`, by the square root of light. The light is clamped to [0, 1]. @inline */
export function sampleOfLight(light: f32, table: usize, lastIndex: f32): i32 {
  const root = light > 0 ? (light < 1 ? sqrt(light) : <f32>1) : <f32>0;
  return load<u16>(table + <usize>(<i32>(root * lastIndex + 0.5)) * sizeof<u16>());
}
