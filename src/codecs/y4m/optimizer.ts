// Removes the free-form X parameters from a Y4M stream's header and from its frames' headers.
import { concat, latin1 } from "../../core/bytes.ts";
import type { Optimizer } from "../../core/codec.ts";
import { corrupt } from "../../errors.ts";
import { Input } from "../../io/input.ts";
import { countStoredBytes, FRAME_WORD, LABEL, parseHeader } from "./header.ts";
import { readLine } from "./reader.ts";

const IMAGE_PARAMETER =
  /^(YUV4MPEG2|FRAME|[WHFA][\d:]+|I[\w?]{1,3}|C(mono|4\d\d\w*)|XCOLORRANGE=(FULL|LIMITED)|XYSCSS=\w+)$/;

const stripLine = (line: string): Uint8Array =>
  latin1(
    `${line
      .trim()
      .split(/\s+/)
      .filter((word) => IMAGE_PARAMETER.test(word))
      .join(" ")}\n`,
  );

export const optimizer: Optimizer = {
  async strip(file, _, job) {
    const input = new Input(file, job);
    const headerLine = (await readLine(input)) as string;
    const { format, cell } = parseHeader(headerLine);
    const frameByteCount = countStoredBytes(format, cell);
    const parts = [stripLine(headerLine)];
    for (let line = await readLine(input); line !== undefined; line = await readLine(input)) {
      if (!line.startsWith(FRAME_WORD)) throw corrupt(LABEL, `frame ${parts.length >> 1} has no FRAME header`);
      parts.push(stripLine(line), file.subarray(input.position, input.position + frameByteCount));
      job.requireFrames(LABEL, parts.length >> 1, 0, 0);
      await input.skip(frameByteCount);
    }
    return concat(parts);
  },
};
