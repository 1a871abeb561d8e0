// Y4M, read and written without the library.
import { run } from "./files.js";
import { drawn, random } from "./pictures.js";

export const ffmpeg = (input, ...args) => run("ffmpeg", ["-v", "error", ...args], { input, maxBuffer: 2 ** 30 });

const CHROMA_CELLS = { 420: [2, 2], 422: [2, 1], 444: [1, 1] };

/** Its first line, and the samples of each frame. */
export function fromY4m(bytes) {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const header = file.toString("latin1", 0, file.indexOf(10));
  const [width, height] = ["W", "H"].map((letter) => Number(header.match(` ${letter}(\\d+)`)[1]));
  const cell = CHROMA_CELLS[header.match(/ C(\d+|mono)/)?.[1] ?? 420];
  const size = width * height + (cell ? 2 * Math.ceil(width / cell[0]) * Math.ceil(height / cell[1]) : 0);
  const frames = [];
  for (let at = header.length + 1; at < file.length; at += size) {
    at = file.indexOf(10, at) + 1;
    frames.push(file.subarray(at, at + size));
  }
  return { header, width, height, frames };
}

export const toY4m = ({ header, frames }) =>
  Buffer.concat([Buffer.from(`${header}\n`), ...frames.flatMap((frame) => [Buffer.from("FRAME\n"), frame])]);

/** A still, grainy scene with a square that moves across it. `colors` is "420jpeg", "444" or "mono". */
export function movingSquare(width, height, count, colors = "420jpeg") {
  const halved = [Math.ceil(width / 2), Math.ceil(height / 2)];
  const chroma = colors === "mono" ? [] : [0, 1].map(() => (colors === "444" ? [width, height] : halved));
  const frames = Array.from({ length: count }, (_, time) => {
    const grain = random(1);
    const planes = [[width, height], ...chroma].map(([across, down], plane) =>
      drawn(across, down, 1, (x, y) => {
        const isInside = Math.abs((x * width) / across - ((5 * time) % width)) < 6 && Math.abs(y / down - 0.5) < 0.2;
        return 20 * grain() + (isInside ? 200 - 50 * plane : 110 + 40 * Math.sin(x / 9 + y / 13 + plane));
      }),
    );
    return Buffer.concat(planes.map(({ data }) => data));
  });
  return {
    header: `YUV4MPEG2 W${width} H${height} F30000:1001 Ip A1:1 C${colors} XCOLORRANGE=LIMITED`,
    width,
    height,
    frames,
  };
}

/** Of luma and of chroma, over all frames. */
export function planePsnrs({ width, height, frames }, others) {
  const errors = [0, 0];
  for (const [index, frame] of frames.entries()) {
    const other = others[index];
    for (let at = 0; at < frame.length; at++) errors[at < width * height ? 0 : 1] += (frame[at] - other[at]) ** 2;
  }
  const counts = [width * height, frames[0].length - width * height];
  return errors.map((error, plane) => 10 * Math.log10((255 ** 2 * counts[plane] * frames.length) / error));
}
