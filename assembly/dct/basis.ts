// The orthonormal 8-point DCT-II. Kk is cos(k * pi / 16) / 2.
export const K1: f32 = 0.49039264;
export const K2: f32 = 0.46193977;
export const K3: f32 = 0.41573481;
export const K4: f32 = 0.35355339;
export const K5: f32 = 0.27778512;
export const K6: f32 = 0.19134172;
export const K7: f32 = 0.09754516;
const COSINES = memory.data<f32>([K4, K1, K2, K3, K4, K5, K6, K7, 0]);

/** The bytes of a row of a block of f32. */
export const ROW_BYTES: usize = 32;

/** Writes the matrix whose row n makes output n: the basis, or its transpose for the inverse. */
export function fillMatrix(matrix: usize, inverse: bool): void {
  for (let frequency = 0; frequency < 8; frequency++) {
    for (let position = 0; position < 8; position++) {
      const turn = ((2 * position + 1) * frequency) & 31;
      const angle = turn > 16 ? 32 - turn : turn;
      const weight = angle > 8 ? -load<f32>(COSINES + (16 - angle) * 4) : load<f32>(COSINES + angle * 4);
      store<f32>(matrix + (inverse ? position * 8 + frequency : frequency * 8 + position) * 4, weight);
    }
  }
}
