// The contourlet transform as steps: at each scale a Laplacian pyramid step and a directional bank, or a wavelet step.
import type { Size } from "../../bwv/planes.ts";
import { roundUp } from "../../core/bytes.ts";
import { DirectionalBank, directionalBands } from "./directional.ts";
import { fanFilter, modulated, PYRAMIDS, type Settings, unfolded } from "./filters.ts";
import {
  type Area,
  areaOf,
  BORDER,
  ODD_TAPS,
  type Pass,
  type Program,
  RATE,
  type Region,
  spanOf,
  TAP_UNIT,
} from "./program.ts";

/**
 * "toolbox" is periodic, and each lowpass is twice as bright as the one before. "mirrored" continues the picture and
 * each lowpass by reflection, as if padded without end, and keeps their brightness.
 */
export type Style = "toolbox" | "mirrored";

/** Whether LH, HL and HH are highpass down and across. */
export const WAVELET_BANDS = [
  [1, 0],
  [0, 1],
  [1, 1],
];

export const bandCount = (depth: number): number => (depth === 0 ? WAVELET_BANDS.length : 2 ** depth);

/** What both sides must be a multiple of. */
export function sideStep(directions: number[]): number {
  return Math.max(
    1,
    ...directions.map((depth, scale) => 2 ** (directions.length - 1 - scale + Math.max(1, depth - 1))),
  );
}

export function paddedFor({ width, height }: Size, directions: number[]): Size {
  return { width: roundUp(width, sideStep(directions)), height: roundUp(height, sideStep(directions)) };
}

/** From samples centred on 2i + `centre`. */
function halving(half: number[], centre: number, border: number): Pass {
  const taps = unfolded(half);
  return { rate: RATE.down, border, origin: centre + 1 - half.length, tapCount: taps.length, taps };
}

/** To samples centred on 2i + `centre`. */
function doubling(half: number[], centre: number, border: number): Pass {
  const origin = Math.ceil((1 - half.length - centre) / 2);
  const tapCount = Math.floor((half.length - centre) / 2) - origin + 1;
  const phase = (odd: number): number[] =>
    Array.from({ length: ODD_TAPS }, (_, k) => half[Math.abs(odd - 2 * (origin + k) - centre)] ?? 0);
  return { rate: RATE.up, border, origin, tapCount, taps: [...phase(0), ...phase(1)] };
}

/** The lowpass and the highpass, each way. */
function passesOf(pyramid: Settings["pyramid"], style: Style, fixed: boolean): { halve: Pass[]; double: Pass[] } {
  const { h, g } = PYRAMIDS[pyramid];
  if (style === "toolbox") {
    return {
      halve: [halving(h, 0, BORDER.periodic), halving(modulated(g), -1, BORDER.periodic)],
      double: [doubling(g, 0, BORDER.periodic), doubling(modulated(h), -1, BORDER.periodic)],
    };
  }
  const dimmed = (half: number[]): number[] => half.map((tap) => tap * Math.SQRT1_2);
  const raised = (half: number[]): number[] => half.map((tap) => tap * Math.SQRT2);
  const smooth = raised(g);
  // The rounded taps must still sum to 1, or flat areas would drift.
  if (fixed) smooth[0] = 1 - (2 * Math.round((smooth[2] ?? 0) * TAP_UNIT)) / TAP_UNIT;
  return {
    halve: [halving(dimmed(h), 0, BORDER.mirror), halving(dimmed(modulated(g)), 1, BORDER.mirror)],
    double: [doubling(smooth, 0, BORDER.mirrorEven), doubling(raised(modulated(h)), 1, BORDER.mirrorOdd)],
  };
}

/** The arrays of one transform in a program, and the steps between them. Each direction overwrites its input. */
export class Transform {
  /** The lowpass of each scale, from the coarsest to the picture itself. */
  readonly levels: Area[];
  readonly scales: Area[][];
  /** Holds the coarsest lowpass and all subbands. */
  readonly coefficients: Region;
  private readonly passes: ReturnType<typeof passesOf>;

  /** `size` comes from `paddedFor`. */
  constructor(
    private readonly program: Program,
    size: Size,
    private readonly settings: Settings,
    style: Style,
  ) {
    const { directions } = settings;
    const sizeAt = (level: number): Size => ({
      width: size.width >> (directions.length - level),
      height: size.height >> (directions.length - level),
    });
    const lengths = directions.map((depth, scale) => areaOf(sizeAt(scale)) * (depth === 0 ? 3 : 4));
    const [lowpass, ...regions] = program.allocate([areaOf(sizeAt(0)), ...lengths]);
    this.coefficients = spanOf(lowpass, regions.at(-1) ?? lowpass);
    this.levels = [
      { region: lowpass, offset: 0, ...sizeAt(0) },
      ...directions.map((_, scale) => program.area(sizeAt(scale + 1))),
    ];
    this.scales = regions.map((region, scale) =>
      directions[scale] === 0
        ? WAVELET_BANDS.map((_, band) => ({ region, offset: band * areaOf(sizeAt(scale)), ...sizeAt(scale) }))
        : directionalBands(region, sizeAt(scale + 1), directions[scale]),
    );
    this.passes = passesOf(settings.pyramid, style, program.fixed);
  }

  get lowpass(): Area {
    return this.levels[0];
  }

  get picture(): Area {
    return this.levels[this.scales.length];
  }

  analyze(): void {
    const { program } = this;
    const { halve, double } = this.passes;
    for (let scale = this.scales.length - 1; scale >= 0; scale--) {
      const [coarse, fine] = this.levels.slice(scale);
      program.filter({ target: coarse, source: fine, down: halve[0], across: halve[0] });
      const bank = this.bankAt(scale);
      if (bank) {
        const [down, across] = [double[0], double[0]];
        program.filter({ target: bank.bandpass, source: coarse, down, across, gain: -1, other: fine });
        bank.analyze();
      } else {
        for (const [band, [down, across]] of WAVELET_BANDS.entries())
          program.filter({ target: this.scales[scale][band], source: fine, down: halve[down], across: halve[across] });
      }
    }
  }

  /** By the dual frame: fine = bandpass + Expand(coarse - Reduce(bandpass)). */
  synthesize(): void {
    const { program } = this;
    const { halve, double } = this.passes;
    for (const [scale, bands] of this.scales.entries()) {
      const [coarse, fine] = this.levels.slice(scale);
      const bank = this.bankAt(scale);
      if (bank) {
        bank.synthesize();
        const [down, across] = [halve[0], halve[0]];
        program.filter({ target: coarse, source: bank.bandpass, down, across, gain: -1, other: coarse });
      }
      program.filter({ target: fine, source: coarse, down: double[0], across: double[0], other: bank?.bandpass });
      if (bank) continue;
      for (const [band, [down, across]] of WAVELET_BANDS.entries())
        program.filter({ target: fine, source: bands[band], down: double[down], across: double[across], other: fine });
    }
  }

  private bankAt(scale: number): DirectionalBank | undefined {
    const depth = this.settings.directions[scale];
    if (depth === 0) return undefined;
    const fan = fanFilter(this.settings.ladder);
    return new DirectionalBank(this.program, fan, this.levels[scale + 1], this.scales[scale][0].region, depth);
  }
}

/** Where `area` starts in its bank, in words. */
export const startOf = ({ region, offset }: Area): number => region.start + offset;
