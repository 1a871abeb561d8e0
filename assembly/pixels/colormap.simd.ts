// The same bytes. A vector holds one colour pixel; grey goes to the reference.
import { clampLanes, roundLanes } from "../core/lanes";
import { ColorTables, mapColors as mapGrey } from "./colormap.reference";
import { floatAt, loadSample, PixelFormat, peakOf, storeSample } from "./sample";

export function mapColors(target: usize, source: usize, pixels: i32, format: PixelFormat, tables: ColorTables): void {
  const channels = format.channels;
  const depth = format.depth;
  const curves = tables.curves;
  const matrix = tables.matrix;
  const table = tables.table;
  if (channels < 3) {
    mapGrey(target, source, pixels, format, tables);
    return;
  }
  const peak = peakOf(depth);
  const greenCurve = floatAt(curves, peak + 1);
  const blueCurve = floatAt(greenCurve, peak + 1);
  const fromRed = v128.load(matrix);
  const fromGreen = v128.load(matrix, 16);
  const fromBlue = v128.load(matrix, 32);
  const one = f32x4.splat(1);
  const scale = f32x4.splat(<f32>tables.lastIndex);
  for (let first = 0; first < pixels * channels; first += channels) {
    const red = v128.load32_splat(floatAt(curves, loadSample(source, first, depth) & peak));
    const green = v128.load32_splat(floatAt(greenCurve, loadSample(source, first + 1, depth) & peak));
    const blue = v128.load32_splat(floatAt(blueCurve, loadSample(source, first + 2, depth) & peak));
    const mixed = f32x4.add(f32x4.add(f32x4.mul(red, fromRed), f32x4.mul(green, fromGreen)), f32x4.mul(blue, fromBlue));
    const offsets = i32x4.shl(roundLanes(f32x4.mul(f32x4.sqrt(clampLanes(mixed, one)), scale)), 1);
    storeSample(target, first, depth, load<u16>(table + i32x4.extract_lane(offsets, 0)));
    storeSample(target, first + 1, depth, load<u16>(table + i32x4.extract_lane(offsets, 1)));
    storeSample(target, first + 2, depth, load<u16>(table + i32x4.extract_lane(offsets, 2)));
    if (channels == 4) storeSample(target, first + 3, depth, loadSample(source, first + 3, depth));
  }
}
