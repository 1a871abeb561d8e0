// The frame round the three screens: welcome, one picture, and a batch.
import { useEffect, useRef } from "preact/hooks";
import { isDragging, open } from "../state/opening.ts";
import { hasUpdate, reloadNow } from "../state/updates.ts";
import { add, close, closed, notice, packing, pending, sources } from "../state/work.ts";
import { Batch } from "./batch.tsx";
import { Editor } from "./editor.tsx";
import { Icon, Problem, Toast } from "./parts.tsx";
import { Welcome } from "./welcome.tsx";
import { countText } from "./words.ts";

const ACCEPTED = "image/*,.heic,.heif,.avif,.tif,.tiff,.jp2,.j2k,.j2c,.jph,.jhc,.bwv,.y4m,.pnm,.pgm,.ppm,.pam";

function Toasts() {
  return (
    <div class="toasts">
      <Problem text={notice.value} />
      {packing.value !== undefined && (
        <p class="message toast">
          Packing the zip <progress aria-label="Packing the zip" value={packing.value} />
        </p>
      )}
      {closed.value.length > 0 && (
        <Toast>
          Closed {countText(closed.value.length, "file")}.
          <button type="button" class="link" onClick={() => add(closed.value)}>
            Undo
          </button>
        </Toast>
      )}
      {hasUpdate.value && (
        <Toast>
          A new version is ready.
          <button type="button" class="link" onClick={reloadNow}>
            Reload now
          </button>
        </Toast>
      )}
    </div>
  );
}

export function App() {
  const picker = useRef<HTMLInputElement>(null);
  // A reload while the picker is open would lose the choice.
  const endChoice = useRef((): void => undefined);
  const choose = (): void => {
    endChoice.current();
    endChoice.current = pending();
    picker.current?.click();
  };
  useEffect(() => picker.current?.addEventListener("cancel", () => endChoice.current()), []);
  const files = sources.value;
  // The button that was pressed may have gone with its screen. The keyboard then goes on from the top of the new one.
  const isFirstScreen = useRef(true);
  useEffect(() => {
    if (!isFirstScreen.current && document.activeElement === document.body) document.querySelector("main")?.focus();
    isFirstScreen.current = false;
  }, [files]);
  return (
    <>
      <header class="bar">
        <h1>
          <img src="/icon.svg" alt="" width="28" height="28" />
          <span class={files.length > 0 ? "wide" : undefined}>Blockwave</span>
        </h1>
        {files.length === 0 ? (
          <a href="/docs">HTTP API</a>
        ) : (
          <>
            <bdi class="name">{files.length === 1 ? files[0].file.name : `${files.length} files`}</bdi>
            <button type="button" class="button" onClick={choose}>
              <Icon name="open" />
              Open
            </button>
            <button type="button" class="button quiet" onClick={close}>
              Close
            </button>
          </>
        )}
        <input
          ref={picker}
          type="file"
          accept={ACCEPTED}
          multiple
          hidden
          onChange={({ currentTarget }) => {
            open([...(currentTarget.files ?? [])]);
            currentTarget.value = "";
            endChoice.current();
          }}
        />
      </header>
      {files.length === 0 && <Welcome onChoose={choose} />}
      {files.length === 1 && <Editor key={files[0].id} source={files[0]} />}
      {files.length > 1 && <Batch sources={files} />}
      <Toasts />
      {isDragging.value && <div class="drop">{files.length > 0 ? "Drop to add" : "Drop to open"}</div>}
    </>
  );
}
