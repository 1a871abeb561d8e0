// Takes .bwv files apart and puts them together as docs/bwv.md says, with zlib's CRC-32.
import { crc32 } from "node:zlib";

export const HEADER_BYTES = 17;

export function numberBytes(value) {
  return value < 128 ? [value] : [128 | (value & 127), ...numberBytes(Math.floor(value / 128))];
}

/** Reads numbers and bytes from the front of `bytes`. */
export function cursor(bytes, at = 0) {
  const take = (count = bytes.length - at) => {
    at += count;
    return Uint8Array.from(bytes.subarray(at - count, at));
  };
  const number = () => {
    const [byte] = take(1);
    return byte < 128 ? byte : (byte & 127) + 128 * number();
  };
  return { take, number, atEnd: () => at >= bytes.length };
}

export function takeApart(bytes) {
  const chunks = [];
  for (const file = cursor(bytes, HEADER_BYTES + 4); !file.atEnd(); file.take(4))
    chunks.push({ type: String.fromCharCode(...file.take(1)), payload: file.take(file.number()) });
  return { header: Uint8Array.from(bytes.subarray(0, HEADER_BYTES)), chunks };
}

export function putTogether({ header, chunks }) {
  const parts = chunks.map(({ type, payload }) =>
    Buffer.concat([Buffer.from([type.charCodeAt(0), ...numberBytes(payload.length)]), payload]),
  );
  let sum = 0;
  const sealed = [header, ...parts].flatMap((part) => {
    sum = crc32(part, sum);
    return [part, new Uint8Array(Uint32Array.of(sum).buffer)];
  });
  return new Uint8Array(Buffer.concat(sealed));
}

/** `bytes` after `change` has had its way with their parts, with sound checksums. */
export function edited(bytes, change) {
  const parts = takeApart(bytes);
  change(parts);
  return putTogether(parts);
}

/** The error that `promise` rejects with, or undefined. */
export const failure = (promise) =>
  promise.then(
    () => undefined,
    (error) => error,
  );
