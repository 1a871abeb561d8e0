// What the paper's three GPU variants share. Each transforms a plane in place, whose sides are multiples of 8.
struct Grid { width: u32, height: u32, quantTable: array<vec4f, 16> }
override INVERSE: bool;
override QUANTIZE: bool; // divide by the steps after the transform, or multiply by them before the inverse
@group(0) @binding(0) var<uniform> grid: Grid;

fn stepAt(x: u32, y: u32) -> f32 {
  return grid.quantTable[(y % 8) * 2 + (x % 8) / 4][x % 4];
}

// Halves go away from zero, which `round` does not do.
fn roundAway(value: f32) -> f32 {
  return trunc(value + 0.5 * sign(value));
}

fn beforeTransform(value: f32, x: u32, y: u32) -> f32 {
  return select(value, value * stepAt(x, y), QUANTIZE && INVERSE);
}

fn afterTransform(value: f32, x: u32, y: u32) -> f32 {
  return select(value, roundAway(value / stepAt(x, y)), QUANTIZE && !INVERSE);
}
