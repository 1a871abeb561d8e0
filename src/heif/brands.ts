// How a HEIF file says what it holds.
import { dataView, hasText } from "../core/bytes.ts";

/** Those of its first box. None until `head` has all of that box. */
export function brandsOf(head: Uint8Array): string[] {
  if (!hasText(head, "ftyp", 4) || dataView(head).getUint32(0) > head.length) return [];
  return String.fromCharCode(...head.subarray(8, dataView(head).getUint32(0))).match(/.{4}/gs) ?? [];
}

export const isAvif = (brands: string[]): boolean => brands.some((brand) => /^avi[fs]$/.test(brand));
