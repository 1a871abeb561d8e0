// The frames of an animated PNG. Each is an fcTL chunk and the run of data chunks after it.
import { footprint } from "../../backends/wasm/heap.ts";
import { dataView } from "../../core/bytes.ts";
import type { Animation } from "../../core/codec.ts";
import { composite, compositorNeed, type Patch } from "../../core/compositor.ts";
import { crc32 } from "../../core/crc32.ts";
import type { Job } from "../../core/job.ts";
import { hasAlpha, RowCursor, type Rows, rowBytes, rowsFrom, STRIP_BYTES } from "../../core/rows.ts";
import { corrupt } from "../../errors.ts";
import type { Input } from "../../io/input.ts";
import type { Scope } from "../../memory/arena.ts";
import { sumNeeds } from "../../memory/need.ts";
import type { Channels, Shape } from "../../types.ts";
import { type ChunkHead, type Png, readChunkHead } from "./chunks.ts";
import { PixelData } from "./data.ts";
import { CONTROL, LABEL } from "./format.ts";
import { readRows, rowsNeed, shapeOf } from "./rows.ts";

const DISPOSALS = ["keep", "clear", "restore"] as const;
const CRC_BYTES = 4;
/** What a denominator of 0 stands for. */
const USUAL_TICKS_PER_SECOND = 100;

function parseControl(body: Uint8Array, canvas: Shape): Omit<Patch, "rows"> {
  if (body.length !== CONTROL.bytes) throw corrupt(LABEL, "a frame's control chunk is malformed");
  const data = dataView(body);
  const [width, height, x, y] = [CONTROL.width, CONTROL.height, CONTROL.x, CONTROL.y].map((at) => data.getUint32(at));
  if (width < 1 || height < 1 || x + width > canvas.width || y + height > canvas.height)
    throw corrupt(LABEL, "a frame lies outside its canvas");
  const durationMs =
    (1000 * data.getUint16(CONTROL.delay)) / (data.getUint16(CONTROL.ticksPerSecond) || USUAL_TICKS_PER_SECOND);
  const disposal = DISPOSALS[body[CONTROL.disposal]] ?? "keep";
  return { x, y, width, height, durationMs, disposal, blends: body[CONTROL.blend] === 1 };
}

/** Reads on to the next chunk of `type`, or the end. */
async function nextOf(type: string, input: Input): Promise<ChunkHead | undefined> {
  for (let head = await readChunkHead(input); head && head.type !== "IEND"; head = await readChunkHead(input)) {
    if (head.type === type) return head;
    await input.skip(head.length + CRC_BYTES);
  }
  return undefined;
}

async function nextControl(input: Input): Promise<Uint8Array | undefined> {
  const head = await nextOf("fcTL", input);
  const bytes = head && (await input.read(CONTROL.bytes + CRC_BYTES));
  if (!head || bytes?.length !== CONTROL.bytes + CRC_BYTES) return undefined;
  const body = bytes.subarray(0, CONTROL.bytes);
  if (crc32(body, head.crc) !== dataView(bytes).getUint32(CONTROL.bytes))
    throw corrupt(LABEL, "its fcTL chunk fails its checksum");
  return body;
}

async function onCanvas(rows: Rows, { channels, depth }: Shape, job: Job, scope: Scope): Promise<Rows> {
  if (rows.channels === channels && rows.depth === depth) return rows;
  const [kernels, cursor] = [await job.kernels("pixels"), new RowCursor(rows)];
  const shape = { width: rows.width, height: rows.height, channels, depth };
  const fillRow = async (target: number): Promise<void> =>
    kernels.convertRow(target, (await cursor.take(1)).address, rows.width, shape, rows, 0);
  return rowsFrom(shape, job, fillRow, scope);
}

async function* patchesOf(png: Png, canvas: Shape, input: Input, partial: boolean, job: Job): AsyncGenerator<Patch> {
  const data = await PixelData.open(input, job);
  if (!png.firstControl) await input.skip(png.firstData.length + CRC_BYTES);
  for (let index = 0; index < png.frames && !job.incomplete; index++) {
    const isDefault = index === 0 && png.firstControl;
    const control = isDefault ? png.firstControl : await nextControl(input);
    const head = isDefault ? png.firstData : control && (await nextOf("fdAT", input));
    if (!control || !head)
      return job.missingPixels(LABEL, partial && index > 0, `it has ${index} of its ${png.frames} frames`);
    const patch = parseControl(control, canvas);
    const { width, height } = patch;
    data.start(head);
    yield {
      ...patch,
      rows: async (scope) =>
        onCanvas(await readRows({ ...png, width, height }, data, { partial }, job, scope), canvas, job, scope),
    };
  }
}

export function animationOf(png: Png, input: Input, job: Job): Animation {
  const stored = shapeOf(png);
  // Even without alpha of its own, a frame may leave the canvas clear.
  const channels = (stored.channels + Number(!hasAlpha(stored))) as Channels;
  const shape = { ...stored, channels, depth: Math.max(8, stored.depth) };
  const converted = { heap: footprint(Math.max(STRIP_BYTES, rowBytes(shape))) };
  return {
    shape,
    loop: png.loop ?? 0,
    count: png.frames,
    need: () => sumNeeds([compositorNeed(shape, true), rowsNeed(png), converted]),
    frames: (partial) => composite(shape, patchesOf(png, shape, input, partial, job), job),
  };
}
