// 3 x 3 matrices between colour spaces.

/** Three rows of three. */
export type Matrix = number[][];
/** CIE x and y of red, green, blue and white. */
export type Chromaticities = [number, number, number, number, number, number, number, number];

export const D50 = [0.9642, 1, 0.8249];
const BRADFORD: Matrix = [
  [0.8951, 0.2664, -0.1614],
  [-0.7502, 1.7135, 0.0367],
  [0.0389, -0.0685, 1.0296],
];

export const applied = (matrix: Matrix, [x, y, z]: number[]): number[] =>
  matrix.map((row) => row[0] * x + row[1] * y + row[2] * z);

export const transposed = (matrix: Matrix): Matrix => matrix.map((_, column) => matrix.map((row) => row[column]));

export const product = (left: Matrix, right: Matrix): Matrix => left.map((row) => applied(transposed(right), row));

export const diagonal = (values: number[]): Matrix =>
  values.map((value, row) => values.map((_, column) => (row === column ? value : 0)));

function cofactor(matrix: Matrix, row: number, column: number): number {
  const at = (down: number, across: number): number => matrix[(row + down) % 3][(column + across) % 3];
  return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
}

export const determinant = (matrix: Matrix): number =>
  matrix[0].reduce((sum, value, column) => sum + value * cofactor(matrix, 0, column), 0);

export const inverse = (matrix: Matrix): Matrix =>
  matrix.map((values, row) => values.map((_, column) => cofactor(matrix, column, row) / determinant(matrix)));

const xyzOf = (x: number, y: number): number[] => [x / y, 1, (1 - x - y) / y];

/** Bradford's adaptation from the white of `points` to D50. */
export function adaptationOf(points: Chromaticities): Matrix {
  const [from, to] = [xyzOf(points[6], points[7]), D50].map((white) => applied(BRADFORD, white));
  return product(inverse(BRADFORD), product(diagonal(to.map((cone, index) => cone / from[index])), BRADFORD));
}

/** From linear light in these primaries to XYZ under D50. */
export function xyzMatrixOf(points: Chromaticities): Matrix {
  const primaries = transposed([0, 2, 4].map((at) => xyzOf(points[at], points[at + 1])));
  const strengths = applied(inverse(primaries), xyzOf(points[6], points[7]));
  return product(adaptationOf(points), product(primaries, diagonal(strengths)));
}
