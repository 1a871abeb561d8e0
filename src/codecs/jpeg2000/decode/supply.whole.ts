// A codestream that is all in memory, or is brought there.
import { hasText } from "../../../core/bytes.ts";
import type { Job } from "../../../core/job.ts";
import type { Input } from "../../../io/input.ts";
import { wantsMetadata } from "../../../metadata/policy.ts";
import { LABEL } from "../limits.ts";
import { admit, censusOf } from "../stream/layout.ts";
import { type TileStyle, tileCounts } from "../stream/parameters.ts";
import { type Body, scanBody } from "./codestream.ts";
import type { MainHeader } from "./segments.ts";
import type { Supply, Tiles } from "./supply.ts";
import { TileIndex } from "./tile-index.ts";

export const NO_END_MARKER = `This ${LABEL} has no end marker.`;

/** For a stream, in which `trailer` followed the end marker. */
export function warnOfTrailer(trailer: Uint8Array, job: Job): void {
  if (wantsMetadata(job.options) && ["uuid", "xml "].some((type) => hasText(trailer, type, 4)))
    job.warn(
      "metadata-not-read",
      `This ${LABEL}'s metadata was not read: it comes after its pixels, which is too late in a stream.`,
      { label: LABEL },
    );
}

export class WholeSupply implements Supply {
  private body: Body | undefined;
  private readonly tileCount: number;
  private readonly isStream: boolean;

  /** `rest` is all that follows the main header, if the input has it in one piece. */
  constructor(
    private readonly input: Input,
    private readonly job: Job,
    private readonly main: MainHeader,
    private rest: Uint8Array | undefined,
  ) {
    const { across, down } = tileCounts(main.canvas);
    [this.tileCount, this.isStream] = [across * down, !input.canSeek];
  }

  get styles(): TileStyle[] | undefined {
    return this.body && [...this.body.tiles.styles.values()];
  }

  get codedBytes(): number {
    return this.input.length ?? 0;
  }

  heldBytes(): number {
    const { main, rest, input, tileCount } = this;
    input.requireWhole();
    if (rest) this.body ??= this.scan(rest);
    else admit(censusOf(main.canvas, main.style), tileCount);
    return this.body?.indexBytes ?? input.gatherBytes + TileIndex.usualBytes(tileCount);
  }

  async prepare(): Promise<void> {
    if (this.input.length === undefined) this.rest = await this.input.rest();
  }

  async open(partial: boolean): Promise<Tiles> {
    const { job } = this;
    this.body ??= this.scan(this.rest ?? (await this.input.rest()));
    const { bytes, tiles, damage, hasEndMarker, trailer } = this.body;
    if (damage) job.missingPixels(LABEL, partial, damage);
    else if (!hasEndMarker && tiles.size === this.tileCount)
      job.warn("input-truncated", NO_END_MARKER, { label: LABEL });
    if (this.isStream) warnOfTrailer(trailer, job);
    return { bytes, tiles, damage, hasEndMarker };
  }

  private scan(bytes: Uint8Array): Body {
    return scanBody(bytes, this.main, (more) => this.job.arena.hold(more));
  }
}
