// Transforms one tile of a plane, and codes its coefficients at a given lambda.
import { footprint } from "../../backends/wasm/heap.ts";
import { numbers } from "../../bwv/fields.ts";
import { type BytePlane, rowOf, type Size } from "../../bwv/planes.ts";
import { writeStreams } from "../../bwv/workspace.ts";
import { clamp, concat } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import type { Rect } from "../../types.ts";
import { GAINS_BYTES, synthesisGains } from "./gains.ts";
import { type Layout, paddedTile } from "./layout.ts";
import { areaOf, Program, WORD } from "./program.ts";
import { programBytes, run, type Work } from "./run.ts";
import { coderBytes, MAX_STEP_CODE, OFFSET_BIAS, SubbandCoder, stepOf, subbandsOf } from "./subbands.ts";
import { Transform } from "./transform.ts";

/** The squared error, in steps, that a bit is worth. A step therefore shows in the picture as sqrt(lambda / PRICE). */
const PRICE = 0.1;
/** A subband with nothing larger than this many steps is left out. */
const EMPTY_BELOW = 0.7;
/** Units of a sample in one grey level, and of a step in one of those. */
const SAMPLE_UNIT = 64;
const STEP_UNIT = 256;

export class TileWriter {
  readonly program = new Program();
  readonly transform: Transform;
  /** Of the coefficients. */
  readonly bytes: number;

  constructor(
    size: Size,
    private readonly layout: Layout,
  ) {
    this.transform = new Transform(this.program, paddedTile(size, layout), layout, "mirrored");
    this.transform.analyze();
    this.bytes = this.transform.coefficients.words * WORD;
  }

  /** The coefficients, and the most that `analyze` or `write` allocates. A stream is smaller than its floats. */
  get workingSet(): number {
    const writing = coderBytes(subbandsOf(this.transform)) + this.bytes;
    return footprint(this.bytes) + Math.max(programBytes(this.program), writing) + GAINS_BYTES;
  }

  /** Leaves the coefficients of `tile` at `address`, or works there and lends them to `result`. */
  async analyze(
    job: Job,
    plane: BytePlane,
    tile: Rect,
    address: number,
    repeats: number,
    result: Work["result"] = address,
  ): Promise<void> {
    const kernels = await job.kernels("contourlet");
    const { picture, coefficients } = this.transform;
    const stride = picture.width * WORD;
    const { width, height } = tile;
    for (let y = 0; y < height; y++) kernels.loadRow(address + y * stride, rowOf(plane, tile.y + y) + tile.x, width);
    kernels.fade(address + (width - 1) * WORD, WORD, picture.width - width, stride, height);
    kernels.fade(address + (height - 1) * stride, stride, picture.height - height, WORD, picture.width);
    await run(job, {
      kernel: "contourlet.encode",
      program: this.program,
      inputs: [[picture.region, { address, bytes: areaOf(picture) * WORD }]],
      output: coefficients,
      result,
      advance: async () => job.requireLive(),
      repeats,
    });
  }

  /** The tile's part of its plane's chunk. */
  async write(job: Job, address: number, lambda: number, checkpoint: () => Promise<void>): Promise<Uint8Array> {
    const kernels = await job.kernels("contourlet");
    const gains = await synthesisGains(job, this.layout);
    let offsets: number[] = [];
    const [stream] = await writeStreams(job, [64 + (this.bytes >> 3)], async ([encoder], space) => {
      const coder = new SubbandCoder(kernels, space, address);
      const model = space.models(1);
      let previous = 0;
      for (const band of subbandsOf(this.transform)) {
        const price = band.level === 0 ? 0 : PRICE;
        const wanted = (STEP_UNIT * SAMPLE_UNIT * Math.sqrt(lambda / PRICE)) / gains[band.level][band.index];
        let code = clamp(Math.round(16 * Math.log2(wanted / 16)), 1, MAX_STEP_CODE);
        if (!kernels.exceeds(coder.samplesOf(band), areaOf(band), (EMPTY_BELOW * stepOf(code)) / STEP_UNIT)) code = 0;
        kernels.writeSigned(encoder, model, code - previous);
        previous = code;
        if (code > 0) coder.code(band, code, (record, from, to) => kernels.writeRows(encoder, record, from, to, price));
        await checkpoint();
      }
      offsets = coder.measuredOffsets().map((offset) => clamp(offset + OFFSET_BIAS, 0, 2 * OFFSET_BIAS));
    });
    return concat([numbers(...offsets, stream.length), stream]);
  }
}
