// One picture: its result beside it, its figures, and the tools that study it.
import type { Comparison, Progress } from "@lib/types.js";
import { useRef, useState } from "preact/hooks";
import { framingKey, reshapes } from "../recipe.ts";
import { save } from "../state/files.ts";
import { useJob } from "../state/job.ts";
import { outputPath } from "../state/names.ts";
import { listener, Runner } from "../state/runner.ts";
import { recipe } from "../state/settings.ts";
import { markSaved, type Opened } from "../state/work.ts";
import type { ToolProps } from "../tools/index.ts";
import type { Banded } from "../worker/bands.ts";
import type { Result } from "../worker/convert.ts";
import { type Drawing, drawingOf } from "./drawing.ts";
import { describeDiagnostic } from "./messages.ts";
import { Busy, Footer, Problem, Toast } from "./parts.tsx";
import { Settings } from "./settings.tsx";
import { Tabs, tabId } from "./tabs.tsx";
import { Viewer } from "./viewer.tsx";
import {
  countText,
  ENGINES,
  formatName,
  lossText,
  pixelsText,
  psnrText,
  savingText,
  sizeText,
  timeText,
} from "./words.ts";

const TABS = ["Preview", "Compare codecs", "Inside", "Benchmark"];
const runner = new Runner();

/** What the viewer shows. It outlives a job, so that nothing flickers while the next one runs. */
interface Shown {
  key: string;
  original: Drawing;
  result?: { drawing: Drawing; caption: string };
}

function useEncoding(source: Opened) {
  const { options, error } = recipe.value;
  const shown = useRef<Shown | undefined>(undefined);
  const state = useJob<{ progress: Progress; result: Result; isShown: boolean; comparison: Comparison; score: number }>(
    options &&
      (async (signal, update) => {
        const key = framingKey(source, options);
        if (shown.current?.key !== key) {
          const original = await drawingOf(await runner.run(signal, (jobs) => jobs.original(source, options)));
          signal.throwIfAborted();
          shown.current = { key, original };
          update({});
        }
        const pictures = shown.current;
        const report = listener(signal, (progress: Progress) => update({ progress }));
        const result = await runner.run(signal, (jobs) => jobs.convert(source, options, report));
        update({ result });
        const caption = [
          formatName(result.format),
          sizeText(result.blob.size),
          ...(result.frames > 1 ? [countText(result.frames, "frame")] : []),
        ].join(" · ");
        const hear = listener(
          signal,
          async ({ picture, ...figures }: { picture?: Banded; comparison?: Comparison; score?: number }) => {
            if (!picture) return update(figures);
            const drawing = await drawingOf(picture);
            if (signal.aborted) return;
            pictures.result = { drawing, caption };
            update({ isShown: true });
          },
        );
        const { blob, frames } = result;
        await runner.run(signal, (jobs) => jobs.review(source, options, { blob, frames }, hear));
      }),
    [source, options],
  );
  return { ...state, options, shown: shown.current, error: error ?? state.error };
}

function Preview({ source, encoding }: { source: Opened; encoding: ReturnType<typeof useEncoding> }) {
  const { options, shown, result, progress, isShown, isBusy, error } = encoding;
  const [showsErrors, setShowsErrors] = useState(false);
  const errors = useJob<{ map: Drawing }>(
    showsErrors &&
      options &&
      result &&
      (async (signal, update) =>
        update({
          map: await drawingOf(await runner.run(signal, (jobs) => jobs.errorMap(source, options, result.blob))),
        })),
    [showsErrors, result],
  );
  const first = options && reshapes(options) ? "Before compression" : `Original · ${sizeText(source.file.size)}`;
  return (
    <>
      {shown && (
        <Viewer
          label="Original and result"
          first={shown.original}
          second={error ? undefined : (errors.map ?? shown.result?.drawing)}
          captions={[first, errors.map ? "Error · brighter is worse" : (shown.result?.caption ?? "")]}
        >
          <button type="button" aria-pressed={showsErrors} onClick={() => setShowsErrors(!showsErrors)}>
            Error map
          </button>
        </Viewer>
      )}
      <div class={shown ? "overlay" : "overlay alone"}>
        {isBusy && !isShown && (
          <Busy text={result ? "Decoding" : "Encoding"} progress={result ? undefined : progress} />
        )}
        {errors.isBusy && isShown && <Busy text="Drawing the error map" />}
        <Problem text={error ?? errors.error} />
        {result &&
          [...result.notes, ...result.diagnostics.map(describeDiagnostic)].map((warning) => (
            <Toast key={warning}>{warning}</Toast>
          ))}
        {shown?.original.isCutShort && (
          <Toast>The preview plays only the first {countText(shown.original.frames.length, "frame")}.</Toast>
        )}
      </div>
    </>
  );
}

/**
 * The tools and their chart library load when one is first opened. One that is out of sight keeps its results, and hears
 * of new settings only when it is shown again.
 */
function Tool({ index, isShown, ...props }: ToolProps & { index: number; isShown: boolean }) {
  const { tools, error } = useJob<{ tools: typeof import("../tools/index.ts").TOOLS }>(
    async (_, update) => update({ tools: (await import("../tools/index.ts")).TOOLS }),
    [],
  );
  const given = useRef(props);
  if (isShown) given.current = props;
  const Chosen = tools?.[index];
  return (
    <div class="sheet" hidden={!isShown}>
      {Chosen ? <Chosen {...given.current} /> : <Problem text={error} />}
    </div>
  );
}

export function Editor({ source }: { source: Opened }) {
  const encoding = useEncoding(source);
  const { options, shown, result, comparison, score, isBusy, error } = encoding;
  const [tab, setTab] = useState(0);
  const opened = useRef({ tabs: new Set<number>(), options }).current;
  opened.options = options ?? opened.options;
  if (tab > 0) opened.tabs.add(tab);
  const [before, after] = [source.file.size, result?.blob.size ?? 0];
  const losses = result?.losses.length ? lossText(result.losses) : undefined;
  const download = (blob: Blob, extension?: string): void => {
    save(blob, outputPath(source.path, extension));
    if (options) markSaved([source], options);
  };
  const original = result?.original;
  const saveResult = result && (() => download(result.blob, result.extension));
  return (
    <main class={tab > 0 ? "workspace studying" : "workspace"} tabIndex={-1}>
      <Tabs names={TABS} chosen={tab} onChoose={setTab} />
      <div class="stage" id="panel" role="tabpanel" aria-labelledby={tabId(tab)} tabIndex={tab > 0 ? 0 : undefined}>
        <div class="preview" hidden={tab > 0}>
          <Preview source={source} encoding={encoding} />
        </div>
        {tab > 0 && !options && <Problem text={error} />}
        {[...opened.tabs].map((index) => {
          const props = { source, isEncoding: isBusy, isShown: index === tab && Boolean(options) };
          return opened.options && <Tool key={index} index={index - 1} options={opened.options} {...props} />;
        })}
      </div>
      <Settings sources={[source]} size={shown?.original} result={result} />
      <Footer
        figures={[
          ["Size", result && sizeText(after)],
          ["Saving", result && savingText(before, after), after > before ? "bad" : "good"],
          ["Pixels", result && pixelsText(result)],
          ["Score", score?.toFixed(1)],
          ["Bits a pixel", result && ((8 * after) / (result.width * result.height * result.frames)).toFixed(2)],
          ["PSNR", comparison && (losses && comparison.psnr === Infinity ? "Not exact" : psnrText(comparison.psnr))],
          ["SSIM", comparison?.ssim.toFixed(4)],
          ["Time", result && timeText(result.ms)],
          ["Engine", result && ENGINES[result.backend]],
        ]}
        status={
          result
            ? `${formatName(result.format)} ready: ${sizeText(after)}, ${savingText(before, after)}. ${losses ?? ""}`
            : ""
        }
        action={original ? "Keep the original" : "Download"}
        onAction={original ? () => download(original) : saveResult}
      >
        {losses && (
          <p class="bad">
            <strong>{losses}.</strong>
          </p>
        )}
        {original && (
          <p>
            Larger than the original.
            <button type="button" class="link" onClick={saveResult}>
              Download it anyway
            </button>
          </p>
        )}
      </Footer>
    </main>
  );
}
