// Opens JPEG 2000 and HTJ2K files, with or without their boxes.

import { footprint, view } from "../../backends/wasm/heap.ts";
import type { Cost } from "../../backends/webgpu/choice.ts";
import type { DecodedRows, Header, Open, Reader, ReadRequest, ScaleUse } from "../../core/codec.ts";
import type { Job } from "../../core/job.ts";
import { reserveStep } from "../../core/node.ts";
import { rasterBytes, stripBytes } from "../../core/rows.ts";
import type { OpenSurface } from "../../core/surface.ts";
import { rowsOnGpu } from "../../core/transfer.ts";
import { unsupported } from "../../errors.ts";
import type { Input } from "../../io/input.ts";
import { type Need, sumNeeds, timeFor } from "../../memory/need.ts";
import type { Plane, Structure } from "../../types.ts";
import { areaOf, heightOf, intersect, shrink, widthOf } from "./box.ts";
import { rowsFromCells } from "./decode/cells.ts";
import { type ChannelPlan, channelCount, conversionOf, pixelRowsBytes, planChannels } from "./decode/channels.ts";
import { readMainHeader } from "./decode/codestream.ts";
import { type Container, readContainer } from "./decode/container.ts";
import { type Codestream, Decoder, decoderBytes } from "./decode/decoder.ts";
import { type PixelSelection, pixelsOf, selectPixels } from "./decode/pixels.ts";
import { reductionFor } from "./decode/reduction.ts";
import type { MainHeader } from "./decode/segments.ts";
import { structureOf } from "./decode/structure.ts";
import { RangeSupply } from "./decode/supply.ranges.ts";
import { StreamSupply } from "./decode/supply.stream.ts";
import type { Supply, Tiles } from "./decode/supply.ts";
import { WholeSupply } from "./decode/supply.whole.ts";
import type { Selection } from "./decode/tile-plan.ts";
import { suitsGpu, surfaceBytes, surfaceCost, WAVELET_COST } from "./gpu/cost.ts";
import { LABEL } from "./limits.ts";
import { BARE_MIME } from "./mime.ts";
import { type TileStyle, tileCounts } from "./stream/parameters.ts";
import { SAMPLE_BYTES } from "./work.ts";

const PACE = { part1: { sample: 120, row: 2000 }, highThroughput: { sample: 20, row: 2000 } };
/** Of photos, where `PACE` is that of the worst files. */
const USUAL_PACE = { part1: { sample: 30 }, highThroughput: { sample: 8 } };

class Jpeg2000Reader implements Reader {
  readonly header: Header;
  private readonly plan: ChannelPlan;
  readonly isRanged: boolean;
  private readonly whole: WholeSupply;
  /** Where the first tile-part is. */
  private readonly bodyStart: number;
  /** By what is asked for, since a plan asks more than once. */
  private readonly supplies = new Map<string, Supply>();

  /** `rest` is all that follows the main header, if the input has it in one piece. */
  constructor(
    private readonly input: Input,
    private readonly job: Job,
    private readonly main: MainHeader,
    private readonly container: Container | undefined,
    private readonly rest: Uint8Array | undefined,
  ) {
    const { picture, firstTile, highThroughput } = main.canvas;
    const { across, down } = tileCounts(main.canvas);
    const format = highThroughput ? "htj2k" : "jpeg2000";
    this.isRanged = input.ranges !== undefined;
    this.bodyStart = input.position;
    this.whole = new WholeSupply(input, job, main, rest);
    this.plan = planChannels(main, container);
    this.header = {
      format,
      ...(container ? {} : { mime: BARE_MIME[format] }),
      width: widthOf(picture),
      height: heightOf(picture),
      channels: channelCount(this.plan),
      depth: this.plan.depth,
      frames: 1,
      // The profile of inks is used up here, on the way to RGB.
      metadata: { ...container?.metadata, ...(this.plan.model && { icc: undefined }) },
      details: {
        ...(this.plan.channels.some(({ signed, palette }) => signed && !palette) && { signed: true }),
        levels: Math.min(...main.style.components.map(({ coding }) => coding.levels)),
        ...(across * down > 1 && { tile: { width: widthOf(firstTile), height: heightOf(firstTile) } }),
      },
    };
  }

  readonly isCosited = true;

  get altersSamples(): boolean {
    const { channels, depth, leftOut, sycc, premultiplied, model } = this.plan;
    return (
      model !== undefined ||
      leftOut > 0 ||
      sycc ||
      premultiplied ||
      channels.some((one) => !one.palette && (one.signed || one.dx * one.dy > 1 || one.depth !== depth))
    );
  }

  get planesSuffice(): boolean {
    const { picture, components } = this.main.canvas;
    const { channels, sycc, premultiplied, leftOut, foreignSpace, model } = this.plan;
    const isInOrder = channels.every(({ component, palette }, index) => component === index && !palette);
    // A writer takes the size from the planes, a last odd one for alpha, and a subsampled second one for chroma.
    const givesSize =
      components.some(({ dx }) => picture.x1 % dx === 0) && components.some(({ dy }) => picture.y1 % dy === 0);
    const givesChannels = leftOut === 0 || (components.length > 4 && channels.length === 3);
    const givesChroma = channels.length > 2 && channels[1].dx * channels[1].dy > channels[0].dx * channels[0].dy;
    const isPlain = picture.x0 === 0 && picture.y0 === 0 && !premultiplied && !foreignSpace && !model;
    return isPlain && isInOrder && givesSize && givesChannels && givesChroma === sycc;
  }

  structure(): Promise<Structure> {
    return structureOf(this.main, this.input);
  }

  nativeScale(wanted: number, use: ScaleUse = "pixels"): number {
    return 0.5 ** reductionFor(this.main, this.plan, wanted, use);
  }

  gpuCost({ scale, region }: ReadRequest): Cost {
    const selected = selectPixels(this.main.canvas, this.plan, scale, region);
    return this.givesSurface(selected) ? surfaceCost(this.main.canvas, selected, this.input.length ?? 0) : WAVELET_COST;
  }

  prepare({ scale, region }: ReadRequest): Promise<void> {
    return this.supplyFor(selectPixels(this.main.canvas, this.plan, scale, region).selection).prepare();
  }

  need(request: ReadRequest): Need {
    const selected = selectPixels(this.main.canvas, this.plan, request.scale, request.region);
    const conversion = conversionOf(this.plan, this.container, request.raw);
    const isSurface = request.onGpu && this.givesSurface(selected);
    return sumNeeds([
      this.decoderNeed(selected.selection, request.onGpu && !isSurface),
      { heap: pixelRowsBytes(this.plan, selected.shape, selected.selection.box) },
      conversion?.need ?? {},
      isSurface ? this.surfaceNeed(selected) : {},
    ]);
  }

  async rows(request: ReadRequest): Promise<DecodedRows> {
    const { job, plan, main, container } = this;
    const { scale, region, partial, raw, onGpu } = request;
    const selected = selectPixels(main.canvas, plan, scale, region);
    const supply = this.supplyFor(selected.selection);
    const body = await supply.open(partial);
    const styles = this.stylesOf(supply);
    if (plan.foreignSpace) throw unsupported(LABEL, `the ${plan.foreignSpace} colour space (Part 2)`);
    if (plan.leftOut > 0)
      job.warn(
        "channels-dropped",
        `This ${LABEL} has ${plan.leftOut} more channels than pixels can hold. Use decodePlanes for them all.`,
        { channelCount: plan.leftOut },
      );
    const inWasm = async (waveletOnGpu = false): Promise<DecodedRows> => {
      const decoder = await this.start(body, selected.selection, partial, waveletOnGpu);
      return pixelsOf(
        decoder,
        plan,
        selected,
        job,
        await conversionOf(plan, container, raw)?.start(job, job.arena.scope()),
      );
    };
    if (onGpu && !body.arrive && suitsGpu(main.canvas, styles, plan, selected)) {
      const { surfaceOf } = await import("./gpu/surface.ts");
      const decoding = { job, kernels: await job.kernels("jpeg2000"), bytes: body.bytes, partial, onGpu };
      const surface: OpenSurface = async (task) => surfaceOf(task, this.codestreamOf(body), selected, decoding);
      return { ...rowsOnGpu(selected.shape, surface, inWasm, job, job.arena), origin: selected.origin };
    }
    if (!onGpu && !body.arrive) {
      const { tiles, ...codestream } = this.codestreamOf(body);
      const file = { codestream, bytes: body.bytes, plan, container, request: { scale, partial, raw } };
      const workMs = job.timeOf({
        cpuMs: timeFor(selected.shape, USUAL_PACE[main.canvas.highThroughput ? "highThroughput" : "part1"]),
      });
      const shared = await rowsFromCells(file, tiles, styles, region, workMs, job);
      if (shared) return shared;
    }
    return inWasm(onGpu && !this.givesSurface(selected));
  }

  async planes({ scale, region, partial }: ReadRequest): Promise<Plane[]> {
    const { job } = this;
    const { picture, components } = this.main.canvas;
    const whole = shrink(picture, 1 / scale);
    const { x = 0, y = 0, width = widthOf(whole), height = heightOf(whole) } = region ?? {};
    const [x0, y0] = [Math.min(whole.x0 + x, whole.x1 - 1), Math.min(whole.y0 + y, whole.y1 - 1)];
    const box = intersect(whole, { x0, y0, x1: x0 + width, y1: y0 + height });
    const selection = { reduction: -Math.log2(scale), box, components: components.map((_, index) => index) };
    job.requirePixels(LABEL, widthOf(box), heightOf(box));
    const supply = this.supplyFor(selection);
    // What is too large already is refused before any more is read.
    job.account.requireFit(this.decoderNeed(selection));
    await supply.prepare();
    const boxes = components.map(({ dx, dy }) => shrink(box, dx, dy));
    const bytes = boxes.reduce((sum, own) => sum + areaOf(own) * SAMPLE_BYTES, 0);
    const onGpu = await reserveStep(job, WAVELET_COST, (onGpu) =>
      sumNeeds([this.decoderNeed(selection, onGpu), { held: bytes }]),
    );
    const decoder = await this.start(await supply.open(partial), selection, partial, onGpu);
    job.arena.hold(bytes);
    const planes = boxes.map((own, index) => ({
      width: widthOf(own),
      height: heightOf(own),
      ...components[index],
      data: new Int32Array(areaOf(own)),
    }));
    while (decoder.y < box.y1) {
      await decoder.next();
      decoder.strips.forEach(({ address, y0, y1, box: own }, index) => {
        planes[index].data.set(view.i32(address, (y1 - y0) * widthOf(own)), (y0 - own.y0) * widthOf(own));
      });
    }
    return planes;
  }

  private supplyFor(selection: Selection): Supply {
    if (this.rest) return this.whole;
    return this.supplies.getOrInsertComputed(JSON.stringify(selection), () => this.newSupply(selection));
  }

  private newSupply(selection: Selection): Supply {
    const { input, job, main } = this;
    const { across, down } = tileCounts(main.canvas);
    if (input.ranges && areaOf(selection.box) < areaOf(main.canvas.picture))
      return new RangeSupply(input.ranges, job, main, this.bodyStart, selection);
    // Threads and the GPU do better with all the bytes at hand.
    const isGathered = input.canSeek
      ? input.gatherBytes <= job.limits.memoryBytes / 2
      : job.options.backend === "webgpu";
    return across * down === 1 || isGathered ? this.whole : new StreamSupply(input, job, main, selection);
  }

  private stylesOf({ styles = [] }: Supply): TileStyle[] {
    return [this.main.style, ...styles];
  }

  /** As far as the main header says. A tile's own style may yet leave the picture to the CPU. */
  private givesSurface(selected: PixelSelection): boolean {
    const isStreamed = this.supplyFor(selected.selection) instanceof StreamSupply;
    return !isStreamed && suitsGpu(this.main.canvas, [this.main.style], this.plan, selected);
  }

  /** Beside what the CPU's decoder takes if it has to step in. The next step on the GPU would then gather its rows. */
  private surfaceNeed(selected: PixelSelection): Partial<Need> {
    const { canvas } = this.main;
    const supply = this.supplyFor(selected.selection);
    const styles = this.stylesOf(supply);
    const isSure = supply.styles && suitsGpu(canvas, styles, this.plan, selected);
    return {
      heap: footprint(isSure ? stripBytes(selected.shape) : rasterBytes(selected.shape)),
      held: surfaceBytes(canvas, styles, selected, supply.codedBytes),
    };
  }

  /** Of a file that is still to be gathered only the main header is known, so a tile's own style counts when it arrives. */
  private decoderNeed(selection: Selection, onGpu = false): Need {
    const { main } = this;
    const supply = this.supplyFor(selection);
    const supplied = supply.heldBytes();
    const { box, components } = selection;
    const decoded = { width: widthOf(box), height: heightOf(box), channels: components.length };
    const { heap, held } = decoderBytes(main.canvas, this.stylesOf(supply), selection, supply.codedBytes, onGpu);
    return {
      heap,
      held: held + supplied,
      cpuMs: timeFor(decoded, main.canvas.highThroughput ? PACE.highThroughput : PACE.part1),
    };
  }

  private codestreamOf({ bytes: _, ...tiles }: Tiles): Codestream {
    return { canvas: this.main.canvas, style: this.main.style, ...tiles };
  }

  private async start(body: Tiles, selection: Selection, partial: boolean, onGpu = false): Promise<Decoder> {
    const { job } = this;
    return new Decoder(this.codestreamOf(body), selection, {
      job,
      kernels: await job.kernels("jpeg2000"),
      bytes: body.bytes,
      partial,
      onGpu,
    });
  }
}

export const open: Open = async (input, job, opening) => {
  const container = await input.indexing(() => readContainer(input));
  const main = await input.indexing(() => readMainHeader(input, job, input.ranges !== undefined));
  if (input.ranges) return new Jpeg2000Reader(input, job, main, container, undefined);
  const next = await input.chunk(Number.POSITIVE_INFINITY);
  const isAll = input.position === input.length && opening.purpose !== "probe";
  if (!isAll) input.unread(next);
  return new Jpeg2000Reader(input, job, main, container, isAll ? next : undefined);
};
