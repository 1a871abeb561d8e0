// The first screen.
import { openSample } from "../state/opening.ts";
import { isOfflineReady } from "../state/updates.ts";
import { Icon } from "./parts.tsx";

const PATTERNS = 8;
const SAMPLES = 8;
const TILE = SAMPLES + 2;

/** The first row of the DCT's basis, which runs from a flat block to a fine wave. */
function Basis() {
  const bars = Array.from({ length: PATTERNS * SAMPLES }, (_, index) => {
    const [frequency, x] = [Math.floor(index / SAMPLES), index % SAMPLES];
    const opacity = 0.55 + 0.45 * Math.cos(((2 * x + 1) * frequency * Math.PI) / (2 * SAMPLES));
    return <rect key={index} x={frequency * TILE + x} width="1" height={SAMPLES} opacity={opacity} />;
  });
  return (
    <svg class="basis" viewBox={`0 0 ${PATTERNS * TILE - 2} ${SAMPLES}`} aria-hidden="true">
      {bars}
    </svg>
  );
}

export function Welcome({ onChoose }: { onChoose(): void }) {
  return (
    <main class="welcome" tabIndex={-1}>
      <Basis />
      <h2>
        Smaller pictures, <em>made on your device</em>
      </h2>
      <p class="lead">JPEG, PNG, WebP, AVIF and more. See every change before you save it.</p>
      <div class="dropzone">
        <div class="actions">
          <button type="button" class="button primary" onClick={onChoose}>
            <Icon name="open" />
            Choose pictures
          </button>
          <button type="button" class="button" onClick={openSample}>
            Try the sample
          </button>
        </div>
        <p>or drop or paste them here</p>
      </div>
      <ul class="promises">
        <li>
          <Icon name="lock" />
          <h3>Private</h3>
          No picture leaves this device. {isOfflineReady.value && "Ready to work offline."}
        </li>
        <li>
          <Icon name="stack" />
          <h3>In batches</h3>
          Drop a whole folder, choose one setting, and save a zip.
        </li>
        <li>
          <Icon name="bolt" />
          <h3>Fast</h3>
          On your GPU where that helps, or else in WebAssembly.
        </li>
      </ul>
    </main>
  );
}
