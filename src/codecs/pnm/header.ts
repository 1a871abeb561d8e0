// The text header of the Netpbm formats, P1 to P7.

import { corrupt, endsEarly, unsupported } from "../../errors.ts";
import type { Input } from "../../io/input.ts";
import type { Channels } from "../../types.ts";

export const LABEL = "PNM";
const MAX_HEADER_BYTES = 65536;
const MAX_SIDE = 2 ** 31 - 1;
const MAX_PEAK = 65535;

export interface Pnm {
  width: number;
  height: number;
  channels: Channels;
  /** The value of white. */
  peak: number;
  /** PBM has one bit a pixel, with 1 for black. */
  isBitmap: boolean;
  isText: boolean;
}

/** Gives the header's words in turn. `end` is just past the last one and the one space that follows it. */
class Words {
  end = 2;
  private readonly word = /#[^\r\n]*|([^\s#]+)(?:#[^\r\n]*)?(\s)?/g;

  constructor(private readonly text: string) {}

  next(): string {
    this.word.lastIndex = this.end;
    let match = this.word.exec(this.text);
    while (match && !match[1]) match = this.word.exec(this.text);
    if (!match?.[2])
      throw this.text.length < MAX_HEADER_BYTES ? endsEarly(LABEL) : corrupt(LABEL, "its header does not end");
    this.end = this.word.lastIndex;
    return match[1];
  }

  number(name: string, most: number): number {
    const word = this.next();
    if (/^\+?\d+$/.test(word) && Number(word) >= 1 && Number(word) <= most) return Number(word);
    throw corrupt(LABEL, `its ${name} is ${JSON.stringify(word.slice(0, 20))}, not a number from 1 to ${most}`);
  }
}

function readPam(words: Words): Pnm {
  const fields: Record<string, number> = {};
  let tupleType = "";
  for (let word = words.next(); word !== "ENDHDR"; word = words.next()) {
    if (["WIDTH", "HEIGHT", "DEPTH", "MAXVAL"].includes(word))
      fields[word] = words.number(word, word === "MAXVAL" ? MAX_PEAK : MAX_SIDE);
    else tupleType += word;
  }
  const { WIDTH: width, HEIGHT: height, DEPTH: channels, MAXVAL: peak } = fields;
  if (!(width && height && channels && peak)) throw corrupt(LABEL, "its header lacks WIDTH, HEIGHT, DEPTH or MAXVAL");
  if (channels > 4 || tupleType.includes("CMYK"))
    throw unsupported(LABEL, channels > 4 ? `${channels} channels` : "CMYK");
  return { width, height, channels: channels as Channels, peak, isBitmap: false, isText: false };
}

function readPlain(words: Words, kind: number): Pnm {
  const isBitmap = kind % 3 === 1;
  const [width, height] = [words.number("width", MAX_SIDE), words.number("height", MAX_SIDE)];
  const peak = isBitmap ? 1 : words.number("largest value", MAX_PEAK);
  return { width, height, channels: kind % 3 === 0 ? 3 : 1, peak, isBitmap, isText: kind <= 3 };
}

export async function readHeader(input: Input): Promise<Pnm> {
  const start = await input.peek(MAX_HEADER_BYTES);
  // Bytes past ASCII become DEL, so that none counts as a space and each is one character.
  const text = new TextDecoder().decode(start.map((byte) => Math.min(byte, 0x7f)));
  const words = new Words(text);
  const kind = Number(text[1]);
  const pnm = kind === 7 ? readPam(words) : readPlain(words, kind);
  // A header typed on Windows ends its every line with two bytes, the last one too.
  const hasCrLf = text.startsWith("\r\n", 2) && text.startsWith("\r\n", words.end - 1);
  await input.skip(words.end + Number(hasCrLf));
  return pnm;
}
