// The samples of P1, P2 and P3: decimal numbers among spaces and comments.

import { corrupt } from "../../errors.ts";
import type { Input } from "../../io/input.ts";
import { LABEL, type Pnm } from "./header.ts";

const [LINE_FEED, RETURN, SPACE, HASH, ZERO] = [10, 13, 32, 35, 48];
const CHUNK_BYTES = 65536;

export class TextSamples {
  private chunk: Uint8Array = new Uint8Array(0);
  private at = 0;
  private inComment = false;

  constructor(
    private readonly input: Input,
    private readonly pnm: Pnm,
  ) {}

  /** Returns false if the file ends first. A bitmap's digits need no spaces between them. */
  async fill(samples: Uint16Array): Promise<boolean> {
    const { peak, isBitmap } = this.pnm;
    let value = -1;
    for (let count = 0; count < samples.length;) {
      if (this.at === this.chunk.length) [this.chunk, this.at] = [await this.input.chunk(CHUNK_BYTES), 0];
      const hasEnded = this.chunk.length === 0;
      if (hasEnded && value < 0) return false;
      const byte = hasEnded ? SPACE : this.chunk[this.at++];
      this.inComment = this.inComment ? byte !== LINE_FEED && byte !== RETURN : byte === HASH;
      const isDigit = !this.inComment && byte >= ZERO && byte < ZERO + 10;
      if (isDigit) value = Math.max(0, value) * 10 + byte - ZERO;
      else if (!this.inComment && byte > SPACE)
        throw corrupt(LABEL, `its samples include ${JSON.stringify(String.fromCharCode(byte))}`);
      if (value > peak) throw corrupt(LABEL, `a sample is above the largest value, ${peak}`);
      if (value < 0 || (isDigit && !isBitmap)) continue;
      samples[count++] = value;
      value = -1;
    }
    return true;
  }
}
