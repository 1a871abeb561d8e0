// The first frame of a sequence, and how many it has.
import { type Box, BoxReader, findBox, u32 } from "./boxes.ts";

/** In a sample entry: where its size is, and where its own boxes start. */
const ENTRY = { size: 24, boxes: 78 };
const PICTURE_HANDLERS = ["pict", "vide"];

export interface FirstSample {
  frames: number;
  /** As an item of it would have them. */
  type: string;
  properties: Box[];
  extent: { offset: number; length: number };
}

export function firstSampleOf(movie: Box, label: string): FirstSample | undefined {
  const inside = (box: Box | undefined): Box[] => (box ? new BoxReader(box, label).children() : []);
  for (const track of inside(movie).filter(({ type }) => type === "trak")) {
    const media = inside(findBox(inside(track), "mdia"));
    const tables = inside(findBox(inside(findBox(media, "minf")), "stbl"));
    const [handler, entries, sizes, offsets] = [
      findBox(media, "hdlr"),
      findBox(tables, "stsd"),
      findBox(tables, "stsz"),
      findBox(tables, "stco") ?? findBox(tables, "co64"),
    ];
    if (!handler || !entries || !sizes || !offsets) continue;
    // These three have a word to pass over after their version.
    const fieldsOf = (box: Box): BoxReader => {
      const fields = new BoxReader(box, label).full();
      fields.number(4);
      return fields;
    };
    const [entry] = fieldsOf(entries).children();
    if (!entry || !PICTURE_HANDLERS.includes(fieldsOf(handler).fourLetters())) continue;

    const lengths = new BoxReader(sizes, label).full();
    const [common, frames] = [lengths.number(4), lengths.number(4)];
    const extent = {
      offset: fieldsOf(offsets).number(offsets.type === "co64" ? 8 : 4),
      length: common || lengths.number(4),
    };
    const fields = new BoxReader(entry, label);
    fields.bytes(ENTRY.size);
    const size = { type: "ispe", body: u32(0, fields.number(2), fields.number(2)) };
    fields.bytes(ENTRY.boxes - ENTRY.size - 4);
    return { frames, type: entry.type, properties: [size, ...fields.children()], extent };
  }
  return undefined;
}
