// Decodes one tile of a plane. Its stream runs from coarse to fine, so a smaller picture needs only the start.
import { footprint } from "../../backends/wasm/heap.ts";
import type { Fields } from "../../bwv/fields.ts";
import { type Size, scaledSize } from "../../bwv/planes.ts";
import type { Advance } from "../../bwv/read.ts";
import { inWorkspace, type Workspace } from "../../bwv/workspace.ts";
import type { Job } from "../../core/job.ts";
import { corrupt } from "../../errors.ts";
import { type Layout, paddedTile } from "./layout.ts";
import { areaOf, Program, WORD } from "./program.ts";
import { programBytes, run } from "./run.ts";
import { coderBytes, MAX_STEP_CODE, OFFSET_BIAS, SubbandCoder, subbandsOf } from "./subbands.ts";
import { Transform } from "./transform.ts";

/** Of a tile's time, what its stream takes. */
const STREAM_SHARE = 0.6;

const readOffsets = (fields: Fields): number[] =>
  [0, 1].map(() => fields.number("offset", 0, 2 * OFFSET_BIAS) - OFFSET_BIAS);
const readStream = (fields: Fields): Uint8Array => fields.bytes("tile", fields.number("tile length", 0, 2 ** 31));

/** Takes a tile from `fields` without decoding it. */
export function tileBytesOf(fields: Fields): Uint8Array {
  const start = fields.position;
  readOffsets(fields);
  readStream(fields);
  const length = fields.position - start;
  fields.position = start;
  return fields.bytes("tile", length);
}

export function requireEnd(fields: Fields): void {
  if (fields.rest().length > 0) throw corrupt(fields.label, "bytes follow a plane's last tile");
}

export class TileReader {
  private readonly program = new Program(true);
  private readonly transform: Transform;
  /** Of the coefficients. */
  private readonly bytes: number;

  /** The scales finer than `scale` are left out. */
  constructor(
    private readonly size: Size,
    layout: Layout,
    private readonly scale: number,
  ) {
    const directions = layout.directions.slice(0, layout.directions.length + Math.log2(scale));
    const padded = scaledSize(paddedTile(size, layout), scale);
    this.transform = new Transform(this.program, padded, { ...layout, directions }, "mirrored");
    this.transform.synthesize();
    this.bytes = this.transform.coefficients.words * WORD;
  }

  /** What `read` allocates, beyond a copy of the stream. */
  get workingSet(): number {
    return footprint(this.bytes) + Math.max(programBytes(this.program), coderBytes(subbandsOf(this.transform)));
  }

  /** Takes the tile from `fields`, and lends `useRow` each row of fixed-point samples. The job has `repeats` like it. */
  read(
    job: Job,
    fields: Fields,
    { advance, repeats }: { advance: Advance; repeats: number },
    useRow: (address: number, y: number, width: number) => void,
  ): Promise<void> {
    const { program, bytes } = this;
    const { coefficients, picture } = this.transform;
    return inWorkspace(job, async (space) => {
      const address = space.alloc(bytes);
      await inWorkspace(job, (scratch) =>
        this.readSubbands(fields, address, scratch, (part) => advance(STREAM_SHARE * part)),
      );
      await run(job, {
        kernel: "contourlet.decode",
        program,
        inputs: [[coefficients, { address, bytes }]],
        output: picture.region,
        result: address,
        advance: (part) => advance(STREAM_SHARE + (1 - STREAM_SHARE) * part),
        repeats,
      });
      const { width, height } = scaledSize(this.size, this.scale);
      for (let y = 0; y < height; y++) useRow(address + y * picture.width * WORD, y, width);
    });
  }

  private async readSubbands(fields: Fields, address: number, space: Workspace, advance: Advance): Promise<void> {
    const kernels = await space.job.kernels("contourlet");
    const offsets = readOffsets(fields);
    const decoder = space.decoder(readStream(fields), fields.label);
    const coder = new SubbandCoder(kernels, space, address, offsets);
    const model = space.models(1);
    let [stepCode, done] = [0, 0];
    for (const band of subbandsOf(this.transform)) {
      stepCode += kernels.readSigned(decoder, model);
      if (stepCode < 0 || stepCode > MAX_STEP_CODE) throw corrupt(fields.label, `a subband's step code is ${stepCode}`);
      if (stepCode === 0) continue;
      coder.code(band, stepCode, (record, from, to) => {
        kernels.readRows(decoder, record, from, to);
        space.checkDecoders();
      });
      done += areaOf(band);
      await advance(done / this.transform.coefficients.words);
    }
    space.checkDecoders(this.scale === 1);
  }
}
