// The list of a batch, and what saving it gives.
import { useEffect, useMemo, useState } from "preact/hooks";
import { BatchRun, endWorkers, type Item } from "../state/batch.ts";
import { save, saveZip } from "../state/files.ts";
import { SETTLE_MS } from "../state/job.ts";
import { outputPaths } from "../state/names.ts";
import { recipe } from "../state/settings.ts";
import { isPacking, markSaved, type Opened, remove } from "../state/work.ts";
import type { Result } from "../worker/convert.ts";
import { describeDiagnostic } from "./messages.ts";
import { Footer, Icon, Problem } from "./parts.tsx";
import { Settings } from "./settings.tsx";
import { countText, ENGINES, lossText, pixelsText, savingText, sizeText, timeText } from "./words.ts";

/** What is saved for one source: its result, or itself. */
interface Output {
  source: Opened;
  result: Result;
  blob: Blob;
  path: string;
}

function outputsOf(items: Item[], keepsOriginals: boolean): Map<Opened, Output> {
  const done = items.flatMap(({ source, result }) => {
    const kept = keepsOriginals ? result?.original : undefined;
    return result
      ? [
          {
            source,
            result,
            blob: kept ?? result.blob,
            path: source.path,
            extension: kept ? undefined : result.extension,
          },
        ]
      : [];
  });
  const paths = outputPaths(done);
  return new Map(done.map((output, index) => [output.source, { ...output, path: paths[index] }]));
}

function Done({ output: { source, result, blob, path }, onSave }: { output: Output; onSave(): void }) {
  const [before, after, isKept] = [source.file.size, result.blob.size, blob !== result.blob];
  const notes = isKept
    ? [`The result was ${sizeText(after)}, so the original is kept unchanged, with any metadata.`]
    : [...result.notes, ...result.diagnostics.map(describeDiagnostic)];
  return (
    <>
      <span class="output">
        → <bdi>{path}</bdi>
        {!isKept && `, ${pixelsText(result)}`}
      </span>
      <span class="sizes">
        {sizeText(before)} → {sizeText(blob.size)}
      </span>
      <span class={`saving ${isKept ? "" : after > before ? "bad" : "good"}`}>
        {isKept ? "Original kept" : savingText(before, after)}
      </span>
      <button type="button" class="link" aria-label={`Save ${path}`} onClick={onSave}>
        Save
      </button>
      {(notes.length > 0 || result.losses.length > 0) && (
        <small>
          {!isKept && result.losses.length > 0 && <strong class="bad">{lossText(result.losses)}. </strong>}
          {notes.join(" ")}
        </small>
      )}
    </>
  );
}

function Row({ item, output, onSave }: { item: Item; output?: Output; onSave(output: Output): void }) {
  const { source, fraction, error } = item;
  return (
    <li class={error ? "failed" : output ? "done" : undefined}>
      <bdi class="name">{source.path}</bdi>
      {output ? (
        <Done output={output} onSave={() => onSave(output)} />
      ) : (
        <span class="sizes">{sizeText(source.file.size)}</span>
      )}
      {!output && !error && <progress aria-label={source.path} value={fraction} />}
      <button type="button" class="remove" aria-label={`Remove ${source.path}`} onClick={() => remove(source)}>
        <Icon name="cross" />
      </button>
      {error && (
        <small class="bad" role="alert">
          {error}
        </small>
      )}
    </li>
  );
}

/** A large batch would otherwise draw all its rows again for each result. */
function StillRow(props: Parameters<typeof Row>[0]) {
  const { item, output } = props;
  return useMemo(() => <Row {...props} />, [item, item.error, output?.blob, output?.path]);
}

function useRun(sources: Opened[]): BatchRun {
  const { options } = recipe.value;
  const [, redraw] = useState({});
  const run = useMemo(() => {
    let isDue = false;
    // The more rows, the less often.
    const redrawSoon = (): void => {
      if (isDue) return;
      isDue = true;
      setTimeout(() => {
        isDue = false;
        redraw({});
      }, sources.length / 4);
    };
    return new BatchRun(options, redrawSoon);
  }, [options]);
  useEffect(() => {
    const timer = setTimeout(() => run.follow(sources), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [run, sources]);
  useEffect(() => () => run.follow([]), [run]);
  useEffect(() => endWorkers, []);
  return run;
}

export function Batch({ sources }: { sources: Opened[] }) {
  const { options, error } = recipe.value;
  const run = useRun(sources);
  const [keepsOriginals, setKeepsOriginals] = useState(true);
  const items = sources.map((source) => run.itemOf(source));
  const outputs = outputsOf(items, keepsOriginals);
  const done = [...outputs.values()];
  const failed = items.filter((item) => item.error).length;
  const larger = done.filter(({ result }) => result.original).length;
  const losing = done.filter(({ result, blob }) => blob === result.blob && result.losses.length > 0);
  const isBusy = done.length + failed < items.length;
  const before = done.reduce((sum, { source }) => sum + source.file.size, 0);
  const after = done.reduce((sum, { blob }) => sum + blob.size, 0);
  const tally = `${done.length} of ${items.length} done${failed > 0 ? `, ${failed} failed` : ""}`;
  const ifAny = (text: string): string | undefined => (done.length > 0 ? text : undefined);

  const saveOne = ({ source, blob, path }: Output): void => {
    save(blob, path);
    if (options) markSaved([source], options);
  };
  const saveAll = async (): Promise<void> => {
    if ((await saveZip(done.map(({ path, blob }) => ({ path, blob })))) && options) markSaved(sources, options);
  };

  return (
    <main class="workspace" tabIndex={-1}>
      <div class="tally">
        <h2>{tally}</h2>
        <progress aria-label="Whole batch" max={items.length} value={done.length + failed} />
      </div>
      <div class="stage list">
        <Problem text={error} />
        <ul class="files" aria-label="Files">
          {items.map((item) => (
            <StillRow key={item.source.id} item={item} output={outputs.get(item.source)} onSave={saveOne} />
          ))}
        </ul>
      </div>
      <Settings sources={sources} />
      <Footer
        figures={[
          ["Size", ifAny(sizeText(after))],
          ["Saving", ifAny(savingText(before, after)), after > before ? "bad" : "good"],
          ["Before", ifAny(sizeText(before))],
          ["Time", ifAny(timeText(run.ms))],
          ["Engine", ifAny([...new Set(done.map(({ result }) => ENGINES[result.backend]))].join(", "))],
        ]}
        status={isBusy ? "" : `${tally}.`}
        action="Save zip"
        onAction={!isBusy && !isPacking.value && done.length > 0 && saveAll}
      >
        {losing.length > 0 && (
          <p class="bad">
            <strong>{lossText([...new Set(losing.flatMap(({ result }) => result.losses))])}</strong> in{" "}
            {countText(losing.length, "file")}.
          </p>
        )}
        {failed > 0 && <p class="bad">The zip leaves out {countText(failed, "file")} that failed.</p>}
        {larger > 0 && (
          <p>
            {countText(larger, "file")} came out larger.
            <label class="check">
              <input type="checkbox" checked={keepsOriginals} onChange={() => setKeepsOriginals(!keepsOriginals)} />
              Keep the {larger === 1 ? "original" : "originals"} instead
            </label>
          </p>
        )}
      </Footer>
    </main>
  );
}
