// The parallel half of the HT cleanup pass: what each quad adds to the MagSgn, VLC and MEL streams, before stuffing.
// It follows assembly/jpeg2000/ht/plan.reference.ts and encode.ts. A quad depends only on samples, never on coded bits.
// The including shader declares `block`, `coefficients`, `codewords` and `flat`.

// The columns that one invocation codes, in one row of quads.
const RUN_COLUMNS = 16u;
// Where the second table of `codewords` starts.
const OTHER_ROWS = 2048u;
const SAMPLE_BITS = vec4u(1, 2, 4, 8);

// Whether bits go to `flat`, or are only counted.
var<private> writing: bool;
// The next bit of `flat` for each stream.
var<private> magSgnAt: u32;
var<private> vlcAt: u32;
// This run's MEL symbols, the first in bit 0, and how many.
var<private> melSymbols: u32;
var<private> melCount: u32;
// The last quad's rho, and the larger exponent above the next quad's left column and the column before that.
var<private> left: u32;
var<private> aboveLeft: u32;

// Up to 30 bits. Neighbouring runs share words, hence the atomics.
fn putBits(at: u32, bits: u32, count: u32) -> u32 {
  if (writing && bits != 0) {
    atomicOr(&flat[at / 32], bits << (at % 32));
    if (at % 32 + count > 32) { atomicOr(&flat[at / 32 + 1], bits >> (32 - at % 32)); }
  }
  return at + count;
}

fn putMelSymbol(isOne: bool) {
  melSymbols |= u32(isOne) << melCount;
  melCount++;
}

// 0 outside the block. Keep the coordinates signed: a form that let them wrap, and left `flat` for the driver to clear,
// gave wrong bytes under Dawn on NVIDIA's driver 580, which no software adapter shows.
fn sampleAt(x: i32, y: i32) -> i32 {
  let inside = clamp(vec2i(x, y), vec2i(0), vec2i(i32(block.width), i32(block.height)) - 1);
  let value = coefficients[block.offset + u32(inside.y) * block.stride + u32(inside.x)];
  return select(0, value, all(inside == vec2i(x, y)));
}

fn quadAt(x: i32, y: i32) -> vec4i {
  return vec4i(sampleAt(x, y), sampleAt(x, y + 1), sampleAt(x + 1, y), sampleAt(x + 1, y + 1));
}

// The bits of 2 * magnitude - 1, or 0, read from a float. Clearing the bit below the highest keeps it from rounding up.
fn exponentsOf(samples: vec4i) -> vec4u {
  let odd = vec4u(max(2 * abs(samples) - 1, vec4i(0)));
  return max(bitcast<vec4u>(vec4f(odd & ~(odd >> vec4u(1)))) >> vec4u(23), vec4u(126)) - 126;
}

// The larger exponent above columns x - 1 and x.
fn exponentAbove(x: u32, y: u32) -> u32 {
  let both = exponentsOf(vec4i(sampleAt(i32(x) - 1, i32(y) - 1), sampleAt(i32(x), i32(y) - 1), 0, 0));
  return max(both.x, both.y);
}

// Adds a quad's MEL symbol and MagSgn bits. Returns its entry of `codewords` and its residual u.
fn codeQuad(x: u32, y: u32) -> vec2u {
  if (x >= block.width) { return vec2u(0); }
  let samples = quadAt(i32(x), i32(y));
  let exponents = exponentsOf(samples);
  let isSignificant = min(exponents, vec4u(1));
  let rho = dot(isSignificant, SAMPLE_BITS);
  let aboveRight = exponentAbove(x + 2, y);
  let firstRowContext = min(left & 3, 1) + 2 * (left >> 2);
  let context = select(min(aboveLeft, 1) + 2 * min(left >> 2, 1) + 4 * min(aboveRight, 1), firstRowContext, y == 0);
  let predicted = select(1, max(max(aboveLeft, aboveRight), 2) - 1, (rho & (rho - 1)) != 0);
  let bound = max(max(max(exponents.x, exponents.y), max(exponents.z, exponents.w)), predicted);
  let top = select(0, dot(vec4u(exponents == vec4u(bound)), SAMPLE_BITS), bound > predicted);
  left = rho;
  aboveLeft = aboveRight;
  if (context == 0) { putMelSymbol(rho != 0); }

  let index = select(OTHER_ROWS, 0, y == 0) + (context << 8) + (rho << 4) + top;
  let entry = (codewords[index / 2] >> (16 * (index & 1))) & 0xffff;
  let counts = (bound - ((vec4u(entry) >> vec4u(12, 13, 14, 15)) & vec4u(1))) * isSignificant;
  let bits = (vec4u(2 * abs(samples) - 2) + vec4u(samples < vec4i(0))) & ((vec4u(1) << counts) - 1);
  magSgnAt = putBits(putBits(magSgnAt, bits.x, counts.x), bits.y, counts.y);
  magSgnAt = putBits(putBits(magSgnAt, bits.z, counts.z), bits.w, counts.w);
  return vec2u(entry, bound - predicted);
}

// The prefix of u, its length, the suffix and its length.
fn residualCode(u: u32) -> vec4u {
  return select(select(vec4u(u, u, 0, 0), vec4u(4, 3, u - 3, 1), u >= 3), vec4u(0, 3, u - 5, 5), u >= 5);
}

// The quads at columns x and x + 2.
fn codePair(x: u32, y: u32) {
  let first = codeQuad(x, y);
  let second = codeQuad(x + 2, y);
  var u = vec2u(first.y, second.y);
  let hasTwo = y == 0 && u.x > 0 && u.y > 0;
  let bothLarge = hasTwo && u.x > 2 && u.y > 2;
  if (hasTwo) { putMelSymbol(bothLarge); }
  if (bothLarge) { u -= vec2u(2); }
  let a = residualCode(u.x);
  let b = select(residualCode(u.y), vec4u(u.y - 1, 1, 0, 0), hasTwo && !bothLarge && u.x > 2);
  let lengths = (vec2u(first.x, second.x) >> vec2u(8)) & vec2u(7);
  let residuals = a.x | ((b.x | ((a.z | (b.z << a.w)) << b.y)) << a.y);
  let bits = (first.x & 127) | (((second.x & 127) | (residuals << lengths.y)) << lengths.x);
  vlcAt = putBits(vlcAt, bits, lengths.x + lengths.y + a.y + b.y + a.w + b.w);
}

// The run of quads whose first sample is (x, y).
fn codeRun(x: u32, y: u32) {
  melSymbols = 0;
  melCount = 0;
  if (y >= block.height) { return; }
  left = dot(vec4u(quadAt(i32(x) - 2, i32(y)) != vec4i(0)), SAMPLE_BITS);
  aboveLeft = exponentAbove(x, y);
  for (var column = x; column < min(x + RUN_COLUMNS, block.width); column += 4) { codePair(column, y); }
}
