// The settings panel. An option that is added to the schema appears in one of the folds by itself.
import { READ } from "@lib/options/groups/decode.js";
import { THUMBNAIL } from "@lib/options/groups/thumbnail.js";
import { useState } from "preact/hooks";
import { type Call, type Choice, callOf, FIELDS, isNamed } from "../recipe.ts";
import { commandFor, urlFor } from "../state/commands.ts";
import * as settings from "../state/settings.ts";
import type { Opened } from "../state/work.ts";
import type { Result } from "../worker/convert.ts";
import { Control } from "./control.tsx";
import { Fold, Segments } from "./parts.tsx";
import { formatName } from "./words.ts";

const UP_FRONT: string[] = ["format", ...settings.RATES, "width", "height", "backend"];
const FOLDED = Object.keys(FIELDS).filter((name) => FIELDS[name].control.kind !== "code" && !UP_FRONT.includes(name));
const RATE_NAMES: Record<settings.Rate, string> = {
  quality: "Quality",
  targetScore: "Looks the same",
  targetBytes: "Size",
  bpp: "Rate",
  lossless: "Lossless",
  colors: "Palette",
};
const COPIED_MS = 1500;

const ABOUT: Partial<Record<Choice | "dct3d" | "y4m", string>> = {
  auto: "JPEG for photos, and PNG or WebP for graphics, transparency and animation.",
  source: "The same format in fewer bytes, never more.",
  jpeg: "Opens everywhere.",
  webp: "Opens in every browser, and keeps transparency.",
  avif: "The smallest for photos. Opens in current browsers, and keeps transparency.",
  gif: "Up to 256 colours. Opens everywhere, and keeps animation.",
  jpeg2000: "Wavelets, for archives, maps and medicine.",
  htj2k: "JPEG 2000 with a much faster block coder.",
  vq: "Vector quantisation. Only Blockwave opens it.",
  fractal: "Draws a picture from itself. Only Blockwave opens it.",
  contourlet: "Follows edges and textures. Only Blockwave opens it.",
  dct3d: "Codes eight frames at a time. Only Blockwave opens it.",
  y4m: "Plain video frames, with no compression.",
  png: "Lossless or with a palette, and opens everywhere.",
  pnm: "Plain samples, with no compression.",
  bmp: "Plain samples, with no compression.",
};

function Group({ title, names }: { title: string; names: string[] }) {
  const count = settings.entries.value.filter(([name]) => names.includes(name)).length;
  return (
    <Fold title={title} count={count}>
      {names.map((name) => (
        <Control key={name} name={name} />
      ))}
    </Fold>
  );
}

function Snippet({ title, text }: { title: string; text: string }) {
  const [label, setLabel] = useState("Copy");
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setLabel("Copied");
    } catch {
      setLabel("Copy it by hand");
    }
    setTimeout(() => setLabel("Copy"), COPIED_MS);
  };
  return (
    <figure class="snippet" aria-label={title}>
      <figcaption>{title}</figcaption>
      <button type="button" class="link" aria-live="polite" onClick={copy}>
        {label}
        <span class="unseen"> {title}</span>
      </button>
      <code>{text}</code>
    </figure>
  );
}

function Elsewhere({ sources, call, extension }: { sources: Opened[]; call: Call | undefined; extension?: string }) {
  const [entries, codebook] = [settings.entries.value, settings.codebook.value?.name];
  return (
    <div class="fields">
      <h2>Do the same elsewhere</h2>
      {!call && <small>Only a browser reads this kind of file.</small>}
      {call && <Snippet title="Command" text={commandFor(sources, call, entries, { extension, codebook })} />}
      {sources.length > 1 && call?.options.format === "auto" && (
        <small>Elsewhere, “Automatic” writes PNG or GIF where this page writes WebP.</small>
      )}
      {call && call.command !== "optimize" && !codebook && (
        <Snippet title="URL" text={urlFor(sources[0].key, call, entries)} />
      )}
    </div>
  );
}

interface SettingsProps {
  sources: Opened[];
  /** Of one picture, as it is encoded. */
  size?: { width: number; height: number };
  result?: Result;
}

export function Settings({ sources, size, result }: SettingsProps) {
  const [format, rate, rates] = [settings.format.value, settings.rate.value, settings.rates.value];
  const { options } = settings.recipe.value;
  const folded = FOLDED.filter(settings.applies);
  const ofCodec = folded.filter((name) => !(name in THUMBNAIL || name in READ));
  return (
    <section class="settings" aria-label="Settings">
      <div class="fields">
        <header>
          <h2>Compress</h2>
          <button type="button" class="link" onClick={settings.resetSettings}>
            Reset
          </button>
        </header>
        <Control name="format" brief />
        <small class="about">{ABOUT[format]}</small>
        {rates.length > 0 && (
          <Segments
            label="Aim for"
            choices={rates.map((name) => [name, RATE_NAMES[name]])}
            value={rate}
            onChange={(chosen) => {
              settings.chosenRate.value = chosen;
            }}
          />
        )}
        {rate && rate !== "lossless" && <Control key={rate} name={rate} brief={rate !== "targetScore"} />}
      </div>
      <div class="fields">
        <h2>Resize</h2>
        <div class="pair">
          <Control name="width" brief placeholder={String(size?.width ?? "auto")} />
          <Control name="height" brief placeholder={String(size?.height ?? "auto")} />
        </div>
      </div>
      <Group title="Crop, turn and adjust" names={folded.filter((name) => name in THUMBNAIL)} />
      <Group title={isNamed(format) ? `${formatName(format)} options` : "More options"} names={ofCodec} />
      <Group title="Reading the source" names={folded.filter((name) => name in READ)} />
      <div class="fields">
        <Control name="backend" brief />
      </div>
      {options && (
        <Elsewhere sources={sources} call={result ? result.call : callOf(options)} extension={result?.extension} />
      )}
    </section>
  );
}
