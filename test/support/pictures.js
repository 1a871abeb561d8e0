// Pictures and measures that do not depend on the code under test.

/** A seeded generator of numbers in [0, 1): a 32-bit counter, scrambled. */
export function random(seed) {
  let counter = Math.imul(seed + 1, 0x632be5ab);
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** An image whose samples are `sample(x, y, channel)`. */
export function drawn(width, height, channels, sample, depth = 8) {
  const data = new (depth > 8 ? Uint16Array : Uint8Array)(width * height * channels);
  for (let y = 0, index = 0; y < height; y++) {
    for (let x = 0; x < width; x++)
      for (let channel = 0; channel < channels; channel++) data[index++] = sample(x, y, channel);
  }
  return { width, height, channels, depth, data };
}

/** Waves, an edge and a little noise: enough like a photo for a codec. */
export function synthetic(width, height, channels = 3, { depth = 8, seed = 1 } = {}) {
  const noise = random(seed);
  const level = (x, y, channel) =>
    0.4 + 0.2 * Math.sin(x / 9 + channel + seed) * Math.cos(y / 13) + (x + y > width ? 0.25 : 0) + 0.04 * noise();
  return drawn(width, height, channels, (...place) => Math.round(level(...place) * (2 ** depth - 1)), depth);
}

export function maxError(a, b) {
  if (!(a.length > 0) || a.length !== b.length) throw new Error(`${a.length} samples against ${b.length}`);
  let worst = 0;
  for (let index = 0; index < a.length; index++) worst = Math.max(worst, Math.abs(a[index] - b[index]));
  return worst;
}

export function psnr(a, b, peak = 255) {
  if (!(a.length > 0) || a.length !== b.length) throw new Error(`${a.length} samples against ${b.length}`);
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] - b[index]) ** 2;
  return 10 * Math.log10((peak * peak * a.length) / sum);
}

/** Reads the binary PGM or PPM that tools write. */
export function fromPnm(bytes) {
  const text = Buffer.from(bytes.subarray(0, 512)).toString("latin1");
  const gap = String.raw`(?:\s|#.*\n)+`;
  const [header, kind, width, height, peak] = new RegExp(`^P([56])${gap}(\\d+)${gap}(\\d+)${gap}(\\d+)\\s`).exec(text);
  const channels = kind === "5" ? 1 : 3;
  const body = Buffer.from(bytes.subarray(header.length));
  const data = peak > 255 ? new Uint16Array(new Uint8Array(body.swap16()).buffer) : new Uint8Array(body);
  return { width: Number(width), height: Number(height), channels, depth: Math.ceil(Math.log2(+peak + 1)), data };
}

export function toPnm({ width, height, channels, depth, data }) {
  const body = Buffer.from(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  const header = `P${channels === 1 ? 5 : 6}\n${width} ${height}\n${2 ** depth - 1}\n`;
  return Buffer.concat([Buffer.from(header), depth > 8 ? body.swap16() : body]);
}

/** Decodes with sharp. `prepare` may add steps to its pipeline. */
export async function viaSharp(bytes, prepare = (pipeline) => pipeline) {
  const { default: sharp } = await import("sharp");
  const { data, info } = await prepare(sharp(bytes)).raw().toBuffer({ resolveWithObject: true });
  return { width: info.width, height: info.height, channels: info.channels, depth: 8, data: new Uint8Array(data) };
}

/** A stream of `bytes` in chunks of `size`. */
export function chunked(bytes, size) {
  let offset = 0;
  return new ReadableStream({
    pull(controller) {
      if (offset >= bytes.length) return controller.close();
      controller.enqueue(new Uint8Array(bytes.subarray(offset, offset + size)));
      offset += size;
    },
  });
}

/** Reads the PAM that `pngtopam -alphapam` writes. */
export function fromPam(bytes) {
  const text = Buffer.from(bytes.subarray(0, 512)).toString("latin1");
  const [width, height, channels, peak] = ["WIDTH", "HEIGHT", "DEPTH", "MAXVAL"].map((name) =>
    Number(text.match(`${name} (\\d+)`)[1]),
  );
  const body = Buffer.from(bytes.subarray(text.indexOf("ENDHDR\n") + 7));
  const data = peak > 255 ? new Uint16Array(new Uint8Array(body.swap16()).buffer) : new Uint8Array(body);
  return { width, height, channels, depth: Math.log2(peak + 1), data };
}

/** The samples of any image as 8-bit RGBA. */
export function rgbaOf({ width, height, channels, depth, data }) {
  const peak = 2 ** depth - 1;
  const sample = (pixel, channel) => {
    if (channel === 3) return channels % 2 ? peak : data[pixel * channels + channels - 1];
    return data[pixel * channels + (channels > 2 ? channel : 0)];
  };
  const rgba = new Uint8Array(width * height * 4);
  for (let at = 0; at < rgba.length; at++) rgba[at] = Math.round((sample(at >> 2, at & 3) * 255) / peak);
  return rgba;
}

/** The samples of one pixel. */
export const pixelAt = ({ width, channels, data }, x, y) => [
  ...data.subarray((y * width + x) * channels).subarray(0, channels),
];

/** A `ByteSource` of `bytes` that counts what is read of it. */
export function ranged(bytes) {
  const source = {
    size: bytes.length,
    reads: 0,
    bytesRead: 0,
    async read(offset, length) {
      source.reads++;
      source.bytesRead += length;
      return new Uint8Array(bytes.subarray(offset, offset + length));
    },
  };
  return source;
}
