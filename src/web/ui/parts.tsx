// Small pieces that several screens use.
import type { Progress } from "@lib/types.js";
import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";

const ICONS = {
  open: "M12 15V4m-5 5 5-5 5 5M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3",
  save: "M12 4v11m-5-5 5 5 5-5M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  cross: "m6 6 12 12M18 6 6 18",
  sides: "m9 8-4 4 4 4m6-8 4 4-4 4",
  lock: "M6 11h12v9H6zm2.5 0V8a3.5 3.5 0 0 1 7 0v3",
  stack: "m12 4 9 5-9 5-9-5zm-9 10 9 5 9-5",
  bolt: "M13 3 5 13h6l-1 8 9-11h-6z",
};

export function Icon({ name }: { name: keyof typeof ICONS }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

interface SegmentsProps<T> {
  label: string;
  choices: [value: T, text: string][];
  value: T | undefined;
  onChange(value: T): void;
}

/** Radio buttons, drawn as one bar. */
export function Segments<T extends string>({ label, choices, value, onChange }: SegmentsProps<T>) {
  const name = useId();
  return (
    <div class="segments" role="radiogroup" aria-label={label}>
      {choices.map(([choice, text]) => (
        <label key={choice}>
          <input type="radio" name={name} checked={choice === value} onChange={() => onChange(choice)} />
          {text}
        </label>
      ))}
    </div>
  );
}

/** A section whose content exists only while it is open. `count` is how many of its settings are changed. */
export function Fold({ title, count = 0, children }: { title: string; count?: number; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {title}
        {count > 0 && <span class="badge">{count} set</span>}
      </summary>
      {isOpen && <div class="fields">{children}</div>}
    </details>
  );
}

export function Busy({ text, progress }: { text: string; progress?: Progress }) {
  return (
    <p class="busy">
      <span class="spinner" />
      {text}
      {progress && ` ${Math.round(100 * progress.fraction)}%`}
    </p>
  );
}

export function Problem({ text }: { text: string | undefined }) {
  return text ? (
    <p class="message problem" role="alert">
      {text}
    </p>
  ) : null;
}

/** A message that can be dismissed. */
export function Toast({ children }: { children: ComponentChildren }) {
  const [isDismissed, setDismissed] = useState(false);
  return isDismissed ? null : (
    <p class="message toast" role="status">
      {children}
      <button type="button" class="remove" aria-label="Dismiss" onClick={() => setDismissed(true)}>
        <Icon name="cross" />
      </button>
    </p>
  );
}

interface FooterProps {
  figures: [name: string, value: string | undefined, tone?: "good" | "bad"][];
  /** What a screen reader says when it changes. */
  status: string;
  action: string;
  onAction: (() => void) | undefined | false;
  /** What must be known before the action is taken. */
  children?: ComponentChildren;
}

/** The figures and the one main action, which stay in view. */
export function Footer({ figures, status, action, onAction, children }: FooterProps) {
  return (
    <section class="outcome" aria-label="Result">
      <div class="cautions">{children}</div>
      <dl>
        {figures.map(([name, value, tone]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd class={value ? tone : "pending"}>{value ?? "–"}</dd>
          </div>
        ))}
      </dl>
      <p class="unseen" role="status">
        {status}
      </p>
      <button key={action} type="button" class="button primary" disabled={!onAction} onClick={onAction || undefined}>
        <Icon name="save" />
        {action}
      </button>
    </section>
  );
}
