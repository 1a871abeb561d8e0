// A result's bytes, which wait on a disk if they come in pieces, as those of a very large picture do.
import { FileSpool } from "../io/spool.node.ts";
import type { Encoded, Source } from "../types.ts";

export type Content = Uint8Array | FileSpool;

/** With `spool`, `bytes` is only the start of the file. */
export type Result = Encoded & { sourceBytes?: number; spool?: FileSpool };

const PIECE_BYTES = 2 ** 20;

export const contentOf = ({ bytes, spool }: Result): Content => spool ?? bytes;

/** Each piece lasts until the next is asked for. */
export function* piecesOf(content: Content): Generator<Uint8Array> {
  if (content instanceof Uint8Array) return yield content;
  const buffer = new Uint8Array(PIECE_BYTES);
  for (let at = 0; at < content.length; at += PIECE_BYTES) {
    const piece = buffer.subarray(0, content.length - at);
    content.readInto(piece, at);
    yield piece;
  }
}

export function sourceOf(content: Content): Source {
  if (content instanceof Uint8Array) return content;
  const read = async (offset: number, length: number): Promise<Uint8Array> => {
    const bytes = new Uint8Array(length);
    content.readInto(bytes, offset);
    return bytes;
  };
  return { size: content.length, read };
}

/** Gives `make` a sink. The caller closes the result's spool. */
export async function collected(make: (sink: (piece: Uint8Array) => void) => Promise<Encoded>): Promise<Result> {
  let [bytes, spool]: [Uint8Array | undefined, FileSpool | undefined] = [undefined, undefined];
  const sink = (piece: Uint8Array): void => {
    if (bytes && !spool) {
      spool = new FileSpool();
      spool.append(bytes);
    }
    spool?.append(piece);
    bytes ??= piece;
  };
  try {
    const encoded = await make(sink);
    return { ...encoded, bytes: bytes ?? encoded.bytes, spool };
  } catch (error) {
    (spool as FileSpool | undefined)?.close();
    throw error;
  }
}
