// Mutations that know a format's structure: a file is split into parts, some are changed, and it is joined again with
// sound lengths and checksums, so that the damage reaches past the first checks.
import { crc32, deflateSync, inflateSync } from "node:zlib";
import { putTogether, takeApart } from "../bwv/files.js";

const TELLING_BYTES = [0, 0, 1, 1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 127, 128, 254, 255, 255];

export function chooser(next) {
  const below = (count) => Math.floor(next() * count);
  return {
    below,
    chance: (share) => next() < share,
    among: (list) => list[below(list.length)],
    early: (count) => Math.floor(next() ** 3 * count),
  };
}

export function mutateBytes(original, pick) {
  const bytes = Buffer.from(original);
  const at = pick.chance(0.5) ? pick.early(bytes.length) : pick.below(bytes.length);
  const length = 1 + pick.early(32);
  const kind = pick.below(20);
  if (kind < 5) bytes[at] ^= 1 << pick.below(8);
  else if (kind < 10) bytes[at] = pick.among(TELLING_BYTES);
  else if (kind < 13) bytes[at] += pick.below(9) - 4;
  else if (kind < 15) bytes.fill(pick.among([0, 255, 127]), at, Math.min(bytes.length, at + length));
  else if (kind < 17) for (let index = at; index < at + length; index++) bytes[index] = pick.below(256);
  else if (kind < 18) return Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + length)]);
  else if (kind < 19)
    return Buffer.concat([
      bytes.subarray(0, at),
      bytes.subarray(pick.below(bytes.length)).subarray(0, length),
      bytes.subarray(at),
    ]);
  else return bytes.subarray(0, at);
  return bytes;
}

const uint = (value, bytes, method = "writeUIntBE") => {
  const buffer = Buffer.alloc(bytes);
  buffer[method](value % 256 ** bytes, 0, bytes);
  return buffer;
};

/** Marker segments of JPEG and JPEG 2000. What lies between them is a part without a marker. */
const markers = {
  split(file) {
    const parts = [];
    for (let at = 0, from = 0; at <= file.length; at++) {
      const marker = file[at] === 0xff ? file[at + 1] : 0;
      const hasLength =
        file[1] === 0xd8
          ? marker >= 0xc0 && marker < 0xff && (marker < 0xd0 || marker > 0xd9)
          : (marker > 0x4f && marker < 0x65 && parts.at(-1)?.marker !== 0x90) || marker === 0x90;
      if (!(hasLength && at + 4 <= file.length) && at < file.length) continue;
      if (at > from) parts.push({ body: file.subarray(from, at) });
      if (at === file.length) break;
      from = Math.min(file.length, at + 2 + Math.max(2, file.readUInt16BE(at + 2)));
      parts.push({ marker, body: file.subarray(at + 4, from) });
      at = from - 1;
    }
    return parts;
  },
  join: (parts) =>
    Buffer.concat(
      parts.flatMap(({ marker, body }) =>
        marker ? [Buffer.of(0xff, marker), uint(body.length + 2, 2), body] : [body],
      ),
    ),
};

/** Pixel data is changed before it is deflated. */
const png = {
  split(file) {
    const parts = [];
    for (let at = 8; at < file.length; at += 12 + file.readUInt32BE(at))
      parts.push({ type: file.subarray(at + 4, at + 8), body: file.subarray(at + 8, at + 8 + file.readUInt32BE(at)) });
    const data = parts.filter(({ type }) => `${type}` === "IDAT");
    Object.assign(data[0], { body: inflateSync(Buffer.concat(data.map(({ body }) => body))), deflates: true });
    return parts.filter((part) => !data.slice(1).includes(part));
  },
  join(parts, pick) {
    const chunks = parts.map(({ type, body, deflates }) => {
      const stored = deflates ? deflateSync(body) : body;
      const typed = Buffer.concat([type, deflates && pick.chance(0.1) ? mutateBytes(stored, pick) : stored]);
      return Buffer.concat([uint(typed.length - 4, 4), typed, uint(crc32(typed), 4)]);
    });
    return Buffer.concat([Buffer.from("\x89PNG\r\n\x1a\n", "latin1"), ...chunks]);
  },
};

const bwv = {
  split(file) {
    const { header, chunks } = takeApart(file);
    return [{ body: header }, ...chunks.map(({ type, payload }) => ({ type, body: payload }))];
  },
  join: ([header, ...rest]) =>
    putTogether({ header: header.body, chunks: rest.map(({ type = "x", body }) => ({ type, payload: body })) }),
};

const codebook = {
  split: (file) => [{ body: file.subarray(0, 9) }, { body: file.subarray(9, -4) }],
  join(parts) {
    const body = Buffer.concat(parts.map((part) => part.body));
    return Buffer.concat([body, uint(crc32(body), 4, "writeUIntLE")]);
  },
};

/** A header of up to 64 bytes, and the rest. */
const plain = {
  split: (file) => [{ body: file.subarray(0, 64) }, { body: file.subarray(64) }],
  join: (parts) => Buffer.concat(parts.map(({ body }) => body)),
};

/** A HEIF file in pieces, nearly all of them in its boxes, since its coded pictures go to an outside library. */
const boxes = {
  split(file) {
    const end = file.indexOf("mdat");
    const starts = Array.from({ length: Math.ceil(end / 48) }, (_, index) => 48 * index);
    return [...starts, end].map((start, index) => ({
      body: file.subarray(start, starts[index + 1] ?? (start < end ? end : undefined)),
    }));
  },
  join: plain.join,
};

export const STRUCTURES = { boxes, markers, png, bwv, codebook, plain };

export function mutateFile(parts, structure, pick) {
  const changed = [...parts];
  for (let count = 1 + pick.early(5); count > 0; count--) {
    const [at, other] = [pick.below(changed.length), pick.below(changed.length)];
    const kind = pick.below(20);
    if (kind === 0 && changed.length > 1) changed.splice(at, 1);
    else if (kind === 1) changed.splice(other, 0, changed[at]);
    else if (kind === 2) [changed[at], changed[other]] = [changed[other], changed[at]];
    else changed[at] = { ...changed[at], body: mutateBytes(changed[at].body, pick) };
  }
  const file = structure.join(changed, pick);
  return pick.chance(0.05) ? mutateBytes(file, pick) : file;
}
