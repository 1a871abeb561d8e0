// "Inside": what each method makes of this picture.
import { useLayoutEffect, useState } from "preact/hooks";
import type { Choice } from "../recipe.ts";
import { useJob } from "../state/job.ts";
import { Runner } from "../state/runner.ts";
import { type Drawing, drawingOf } from "../ui/drawing.ts";
import { Busy, Problem, Segments } from "../ui/parts.tsx";
import { Viewer } from "../ui/viewer.tsx";
import type { View } from "../worker/inside.ts";
import { ignoredText, type ToolProps } from "./shared.ts";

/** A larger picture is shrunk first, as its blocks would be too small to see. */
const SIDE = 1024;
const runner = new Runner();

const VIEWS: Record<View, [name: string, about: string]> = {
  dct: [
    "DCT blocks",
    "JPEG turns each 8 × 8 block into waves, the slowest at its top left. Black ones were rounded away.",
  ],
  dwt: ["Wavelets", "JPEG 2000 splits the picture into a small copy and subbands of ever finer detail."],
  contourlet: [
    "Contourlets",
    "Each scale of detail is split again by direction, so that an edge falls in few subbands.",
  ],
  vq: ["Codebook", "VQ learns these blocks from the picture, and then stores only which one goes where."],
  fractal: [
    "Partition",
    "The fractal codec draws each square from a larger part of the picture. Detail needs smaller squares.",
  ],
};
const VIEW_OF: Partial<Record<Choice, View>> = {
  jpeg2000: "dwt",
  htj2k: "dwt",
  contourlet: "contourlet",
  vq: "vq",
  fractal: "fractal",
};

export function Inside({ source, options }: ToolProps) {
  const ofFormat = VIEW_OF[options.format] ?? "dct";
  const [view, setView] = useState(ofFormat);
  useLayoutEffect(() => setView(ofFormat), [ofFormat]);
  const { drawing, notes, isBusy, error } = useJob<{ drawing: Drawing; notes: string }>(
    async (signal, update) => {
      const { picture, facts, ignored } = await runner.run(signal, (jobs) => jobs.inside(source, options, view, SIDE));
      update({ drawing: await drawingOf(picture), notes: [...facts, ignoredText(ignored)].join(" ") });
    },
    [source, options, view],
  );
  const [name, about] = VIEWS[view];
  return (
    <div class="inside">
      <header>
        <Segments<View>
          label="Method"
          choices={Object.entries(VIEWS).map(([key, [text]]) => [key as View, text])}
          value={view}
          onChange={setView}
        />
        <p>{about}</p>
        <small>{notes}</small>
      </header>
      <div class="preview">
        {drawing && <Viewer label={name} first={drawing} />}
        <div class="overlay alone">
          {isBusy && <Busy text="Drawing" />}
          <Problem text={error} />
        </div>
      </div>
    </div>
  );
}
