// Sorts blocks into classes, such that blocks which match tend to have keys close together.
// A block's slope is the plane that fits it best. Its key is a band, by the share of the block's energy that lies in
// the slope, and then the slope's direction. Neither changes with the block's scale or offset.
import { Lattice } from "./blocks";

const BANDS = 4;
const DIRECTIONS = 256;
export const KEYS = BANDS * DIRECTIONS;

/** Bands of about equal use in photos. @inline */
function bandOf(share: f32): i32 {
  return <i32>(share > 0.25) + <i32>(share > 0.5) + <i32>(share > 0.72);
}

/**
 * For `count` blocks from `first` on, writes the squared error about the mean to `energies` (i32), and the key times 8
 * plus an isometry to `classes` (u16). With `turn`, that isometry makes the block rise to the right, and less steeply
 * downwards; without, it is 0.
 */
export function classify(classes: usize, energies: usize, address: usize, first: i32, count: i32, turn: i32): void {
  const lattice = changetype<Lattice>(address);
  const side = lattice.side;
  const size = side * side;
  const pitch = lattice.pitch;
  for (let index = first; index < first + count; index++) {
    let row = lattice.corner(index);
    let sum = 0;
    let squares = 0;
    let slopeX = 0;
    let slopeY = 0;
    for (let y = 1 - side; y < side; y += 2, row += pitch * lattice.stride) {
      let rowSum = 0;
      for (let x = 1 - side, at = row; x < side; x += 2, at += pitch) {
        const sample = <i32>load<u8>(at);
        rowSum += sample;
        squares += sample * sample;
        slopeX += x * sample;
      }
      sum += rowSum;
      slopeY += y * rowSum;
    }
    const spread = size * squares - sum * sum;
    const across = <f32>abs(slopeX);
    const down = <f32>abs(slopeY);
    const band = bandOf((3 * (across * across + down * down)) / ((<f32>size - 1) * <f32>max(spread, 1)));
    const steepness = down / max<f32>(across + down, 1);
    let direction: f32 = (slopeX ^ slopeY) < 0 ? 1 - steepness / 2 : steepness / 2;
    let isometry = 0;
    if (turn) {
      isometry = <i32>(slopeX < 0) | ((<i32>(slopeY < 0)) << 1) | ((<i32>(down > across)) << 2);
      direction = 2 * min(steepness, 1 - steepness);
    }
    // Odd bands run backwards, so that neighbouring keys have the same direction where two bands meet.
    const place = <i32>(direction * (<f32>DIRECTIONS - 1));
    const key = band * DIRECTIONS + (band & 1 ? DIRECTIONS - 1 - place : place);
    store<u16>(classes + 2 * index, (key << 3) | isometry);
    store<i32>(energies + 4 * index, spread / size);
  }
}
