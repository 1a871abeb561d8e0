// Bjontegaard's delta rate, with straight lines between the points.

/** The log of the size at `quality`, on a curve of [bytes, quality] points. */
export function logSizeAt(curve, quality) {
  const points = curve.toSorted((a, b) => a[1] - b[1]);
  const below = points.filter((point) => point[1] < quality).length;
  const upper = Math.min(Math.max(1, below), points.length - 1);
  const [[lowBytes, low], [highBytes, high]] = [points[upper - 1], points[upper]];
  return Math.log(lowBytes) + (Math.log(highBytes / lowBytes) * (quality - low)) / (high - low);
}

/** How many percent more bytes `curve` takes than `anchor`, over the qualities that both reach. Higher quality is better. */
export function bdRate(curve, anchor) {
  const qualities = [curve, anchor].map((points) => points.map(([, quality]) => quality));
  const low = Math.max(...qualities.map((values) => Math.min(...values)));
  const high = Math.min(...qualities.map((values) => Math.max(...values)));
  const steps = 100;
  let sum = 0;
  for (let step = 0.5; step < steps; step++) {
    const quality = low + ((high - low) * step) / steps;
    sum += logSizeAt(curve, quality) - logSizeAt(anchor, quality);
  }
  return 100 * Math.expm1(sum / steps);
}
