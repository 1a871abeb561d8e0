// SSIMULACRA 2 on the GPU, from tiles of two pictures. Only the sums of each row of workgroups come back.
import { RADIUS } from "#kernels/perceptual";
import { halveScale, measureScale, sumRows } from "#shaders/perceptual/maps";
import type { GpuTask, Groups, Slice } from "../../backends/webgpu/task.ts";
import type { Size } from "../../core/turn.ts";
import type { Rect, Shape } from "../../types.ts";
import { MAX_SCALES, scalesOf, TERMS } from "./score.ts";

/** SIDE of maps.wgsl. */
const SIDE = 16;
const FLOAT_BYTES = 4;
/** A band starts on a row of the last scale, and its tiles have the rows that the blur spans there. */
export const BAND_STEP = 2 ** (MAX_SCALES - 1);
export const BAND_MARGIN = RADIUS * BAND_STEP;

/** The scales that are large enough to be worth measuring while the rest of their rows go up. */
const EAGER_SCALES = 2;

/** One scale of a band. */
interface Level extends Size {
  light: { originals: Slice; others: Slice };
  sums: Slice;
  /** The rows that count, and how many rows have been measured and halved so far. */
  first: number;
  counted: number;
  measured: number;
  halved: number;
}

const groupsAlong = (length: number): number => Math.ceil(length / SIDE);

/** The sums of one band over one backdrop, from the two pictures' tiles of `rect` round it. */
export class GpuScorer {
  private readonly levels: Level[];

  constructor(
    private readonly task: GpuTask,
    private readonly picture: Shape & { backdrop: number; curve: Slice },
    tiles: Slice[],
    rect: Rect,
    band: Rect,
  ) {
    this.levels = scalesOf(picture).map(({ width }, index) => {
      const [height, counted] = [rect.height, band.height].map((rows) => Math.ceil(rows / 2 ** index));
      const [originals, others] = tiles.map((tile) =>
        index === 0 ? tile : task.buffer(3 * width * height * FLOAT_BYTES),
      );
      const sums = task.buffer(groupsAlong(width) * groupsAlong(counted) * TERMS * FLOAT_BYTES);
      const first = (band.y - rect.y) / 2 ** index;
      return { width, height, light: { originals, others }, sums, first, counted, measured: 0, halved: 0 };
    });
  }

  /** Records all that can be done once the tiles have their first `rows`. */
  advance(rows: number): void {
    const { task, levels } = this;
    const { curve } = this.picture;
    const isWhole = rows === levels[0].height;
    let ready = rows;
    for (const [index, level] of levels.slice(0, isWhole ? undefined : EAGER_SCALES).entries()) {
      const { width, light, sums, first, counted, measured, halved } = level;
      const constants = { IS_FIRST: Number(index === 0) };
      const end = isWhole ? counted : Math.min(counted, SIDE * Math.floor((ready - RADIUS - first) / SIDE));
      if (end > measured) {
        const scale = this.scaleOf(level, measured);
        task.dispatch(
          measureScale,
          { scale, ...light, curve, sums },
          [groupsAlong(width), groupsAlong(end - measured)],
          constants,
        );
        level.measured = end;
      }
      const next = levels[index + 1];
      ready = isWhole ? next?.height : SIDE * Math.floor(ready / 2 / SIDE);
      if (!(ready > halved)) continue;
      const targets = { halvedOriginals: next.light.originals, halvedOthers: next.light.others };
      const groups: Groups = [groupsAlong(next.width), groupsAlong(ready - halved)];
      task.dispatch(halveScale, { scale: this.scaleOf(level, halved), ...light, curve, ...targets }, groups, constants);
      level.halved = ready;
    }
  }

  /** Adds the `TERMS` sums of each scale to `all`, once every row has come. */
  async addTo(all: Float64Array): Promise<void> {
    const { task, levels } = this;
    const scaleOfRow = levels.flatMap(({ counted }, index) => new Array<number>(groupsAlong(counted)).fill(index));
    const totals = task.buffer(scaleOfRow.length * TERMS * FLOAT_BYTES);
    for (const [index, level] of levels.entries()) {
      const { sums, light, counted } = level;
      task.dispatch(sumRows, { scale: this.scaleOf(level, scaleOfRow.indexOf(index)), sums, totals }, [
        groupsAlong(counted),
      ]);
      for (const slice of [sums, ...(index > 0 ? Object.values(light) : [])]) task.free(slice);
    }
    task.free(totals);
    const values = await task.read(totals, (bytes) => new Float32Array(bytes.slice().buffer));
    for (let at = 0; at < values.length; at++)
      all[scaleOfRow[Math.floor(at / TERMS)] * TERMS + (at % TERMS)] += values[at];
  }

  private scaleOf({ width, height, first, counted }: Level, start: number) {
    const { channels, depth, backdrop } = this.picture;
    return { size: [width, height], first, counted, start, channels, peak: 2 ** depth - 1, backdrop };
  }
}
