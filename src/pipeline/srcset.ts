// Plans `thumbnails`: a still is decoded once, at the scale that the widest result needs, and each is resized from that.
import { footprint } from "../backends/wasm/heap.ts";
import { FORMATS } from "../codecs/index.ts";
import type { Reader, ReadRequest } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { imageRows, rasterBytes, stripBytes, toImage } from "../core/rows.ts";
import { sumNeeds } from "../memory/need.ts";
import type { GivenThumbnailOptions, ThumbnailOptions } from "../options/schema.ts";
import type { Image, Shape } from "../types.ts";
import { openPicture, type Picture, reopenable } from "./picture.ts";
import { Reel, withFrames } from "./reel.ts";
import { openTrimmed, writeThumbnail } from "./thumbnail.ts";
import type { Written } from "./write.ts";

/** A reader whose rows can be had again. The first plan fixes its scale, and `heldBytes` is what it keeps from then on. */
function remembering(reader: Reader, job: Job): Reader & { heldBytes(): number } {
  const { header } = reader;
  let scale: number | undefined;
  let image: Image | undefined;
  const whole = (request: ReadRequest): ReadRequest => ({ ...request, region: undefined });
  const shapeAt = ({ scale }: ReadRequest): Shape => ({
    ...header,
    width: Math.ceil(header.width * scale),
    height: Math.ceil(header.height * scale),
  });
  return {
    header,
    isCosited: reader.isCosited,
    nativeScale: (wanted, use) => (scale ??= reader.nativeScale?.(wanted, use) ?? 1),
    heldBytes: () => image?.data.byteLength ?? 0,
    need: (request) =>
      sumNeeds([
        { heap: footprint(stripBytes(shapeAt(request))) },
        ...(image ? [] : [reader.need(whole(request)), { held: rasterBytes(shapeAt(request)) }]),
      ]),
    prepare: async (request) => (image ? undefined : reader.prepare?.(whole(request))),
    async rows(request) {
      scale = request.scale;
      image ??= await toImage(await reader.rows(whole(request)), job.arena);
      return imageRows(image, job.arena);
    },
  };
}

/** The results are in the order of `widths`. */
export async function makeThumbnails(
  picture: Picture,
  given: GivenThumbnailOptions,
  widths: number[],
  job: Job,
): Promise<Written[]> {
  const source = await reopenable(picture, job);
  const draw = [];
  for (const overlay of given.draw ?? []) draw.push({ ...overlay, image: await reopenable(overlay.image, job) });
  const { reader, options } = await openTrimmed(source, { ...given, draw }, job);
  const results = new Map<number, Written>();
  const [widest, ...others] = [...new Set(widths)].sort((a, b) => b - a);
  const write = async (from: Reader, width: number, heldBytes = (): number => 0): Promise<void> => {
    const own: ThumbnailOptions = { ...options, width };
    const written = await job.arena.briefly(() => writeThumbnail(from, own, job));
    // The next plan takes this one's place, and only these bytes stay.
    job.arena.hold(written.bytes.length + heldBytes());
    job.account.keep(written.bytes.length + heldBytes());
    results.set(width, written);
  };
  await withFrames(reader, options, job, async (first) => {
    // The frames of an animation are too many to hold, and a vector picture is drawn for each size.
    if (first instanceof Reel || FORMATS[first.header.format].traits.isVector) {
      await write(first, widest);
      for (const width of others)
        await withFrames(await openPicture(source, job), options, job, (again) => write(again, width));
      return;
    }
    const once = remembering(first, job);
    await write(once, widest, once.heldBytes);
    for (const width of others) await write(once, width);
  });
  return widths.map((width) => results.get(width) as Written);
}
