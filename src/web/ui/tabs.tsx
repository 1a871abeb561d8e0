// A row of tabs for the panel with the id "panel".
const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

export const tabId = (index: number): string => `tab-${index}`;

export function Tabs({ names, chosen, onChoose }: { names: string[]; chosen: number; onChoose(index: number): void }) {
  const step = ({ key }: KeyboardEvent): void => {
    if (!Object.hasOwn(STEPS, key)) return;
    const next = (chosen + STEPS[key] + names.length) % names.length;
    onChoose(next);
    document.getElementById(tabId(next))?.focus();
  };
  return (
    <div class="tabs" role="tablist" aria-label="Views">
      {names.map((name, index) => (
        <button
          key={name}
          id={tabId(index)}
          type="button"
          role="tab"
          aria-controls="panel"
          aria-selected={index === chosen}
          tabIndex={index === chosen ? 0 : -1}
          onClick={() => onChoose(index)}
          onKeyDown={step}
        >
          {name}
        </button>
      ))}
    </div>
  );
}
