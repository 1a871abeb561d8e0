// Times each row of the table of twins, test/kernels, on its usual settings.
import { ENGINES, loadTwins, prepare, ROWS } from "../../test/kernels/harness.js";
import { race, table } from "../harness.js";

const SIZE = 1024;
const ROUND_MS = 5;
const engines = [];
for (const engine of ENGINES) engines.push(await loadTwins(engine));

const rows = [];
for (const kernel of Object.keys(ROWS).sort()) {
  const calls = engines.map((twins) => prepare(twins, kernel, 1, SIZE).call);
  let repeats = 0;
  for (const end = performance.now() + ROUND_MS; performance.now() < end; repeats++) calls[0]();
  const repeated = (call) => () => {
    for (let done = 0; done < repeats; done++) call();
  };
  const ms = await race({ reference: repeated(calls[0]), simd: repeated(calls[1]) }, { clock: "wall" });
  const [reference, simd] = [ms.reference, ms.simd].map((time) => (1000 * time) / repeats);
  rows.push({ kernel, "reference, µs": reference, "SIMD, µs": simd, "speed-up": reference / simd });
}
table("Twins, one call", rows);
