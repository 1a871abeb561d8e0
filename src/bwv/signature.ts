// How a .bwv file is known.
import { hasText } from "../core/bytes.ts";

export const BWV_MIME = "application/vnd.blockwave";
export const MAGIC = "\x89BWV";
const METHOD_OFFSET = 5;

/** The number of the file's method, if it is a .bwv file. One that ends before it gives 0. */
export function bwvMethodOf(head: Uint8Array): number | undefined {
  return hasText(head, MAGIC) ? (head[METHOD_OFFSET] ?? 0) : undefined;
}
