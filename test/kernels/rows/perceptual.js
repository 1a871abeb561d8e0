const floats = (draw, low, high) => () => low + draw.next() * (high - low);
const roomFor = (width) => 4 * Math.ceil(width / 4);

export const rows = {
  "perceptual/light.halveRow"(draw) {
    const width = draw.size();
    const [above, below] = [0, 1].map(() => draw.input(Float32Array, width, floats(draw, 0, 1)));
    return [draw.output(Float32Array, Math.ceil(width / 2)), above, below, width, 0];
  },

  "perceptual/xyb.opponentRows"(draw) {
    const width = draw.size();
    const room = roomFor(width);
    const light = draw.input(Float32Array, 6 * room, () => draw.int(0, 1000) ** 2 / 1e6);
    const tolerance = (at) => (at % room < width ? 3e-6 : Infinity);
    return [draw.output(Float32Array, 6 * room, { tolerance }), light, 4 * room, width];
  },

  "perceptual/maps.addMaps"(draw) {
    const width = draw.size();
    const room = roomFor(width);
    const rows = draw.input(
      Float32Array,
      18 * room,
      (at) => (at % (2 * room) < room ? 1 : 0) + 0.2 * draw.next() - 0.1,
    );
    const scratch = draw.scratch(Float32Array, 4 * (width + 12));
    const ring = { rows, rowBytes: 8 * room, planeBytes: 4 * room, top: draw.int(0, 8), width, scratch };
    return [draw.inPlace(Float64Array, 6, [0, 9], { tolerance: (at) => (at % 3 ? 1e-5 : 5e-3) }), ring];
  },
};
