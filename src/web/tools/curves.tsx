// "Compare codecs": every lossy codec at several qualities, on this picture.
import { useState } from "preact/hooks";
import { framingKey } from "../recipe.ts";
import { useJob } from "../state/job.ts";
import { listener, Runner } from "../state/runner.ts";
import { Busy, Problem, Segments } from "../ui/parts.tsx";
import { formatName, psnrText } from "../ui/words.ts";
import type { Point } from "../worker/curves.ts";
import { Chart, LINES, MEASURES, type Measure } from "./chart.tsx";
import { forCurves, ignoredOf } from "./follows.ts";
import { ignoredText, type ToolProps } from "./shared.ts";

const QUALITIES = [20, 45, 70, 85, 95];
const QUICK_SIDE = 640;
const FORMATS = LINES.map(([format]) => format);
const runner = new Runner();

function measureText({ psnr, ssim, ssimulacra2 }: Point, measure: Measure): string {
  if (measure === "ssimulacra2") return ssimulacra2?.toFixed(1) ?? "–";
  return measure === "psnr" ? psnrText(psnr) : ssim.toFixed(4);
}

function Figures({ points, measure }: { points: Point[]; measure: Measure }) {
  return (
    <table>
      <caption>Bits a pixel and {MEASURES[measure]} at each quality</caption>
      <thead>
        <tr>
          <th scope="col">Codec</th>
          {QUALITIES.map((quality) => (
            <th key={quality} scope="col">
              {quality}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {FORMATS.map((format) => (
          <tr key={format}>
            <th scope="row">
              {formatName(format)}{" "}
              {points.some((point) => point.format === format && point.dropsAlpha) && <small>no transparency</small>}
            </th>
            {points
              .filter((point) => point.format === format)
              .map((point) => (
                <td key={point.quality}>
                  {point.bpp.toFixed(2)} <small>{measureText(point, measure)}</small>
                </td>
              ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Curves({ source, options }: ToolProps) {
  const [measure, setMeasure] = useState<Measure>("psnr");
  const [isFullSize, setFullSize] = useState(false);
  const followed = FORMATS.map((format) => forCurves(options, format));
  const {
    points = [],
    isBusy,
    error,
  } = useJob<{ points: Point[] }>(
    (signal, update) => {
      const found: Point[] = [];
      const report = listener(signal, (point: Point) => {
        found.push(point);
        update({ points: [...found] });
      });
      const plan = { formats: FORMATS, qualities: QUALITIES, side: isFullSize ? Infinity : QUICK_SIDE };
      return runner.run(signal, (jobs) => jobs.curves(source, options, plan, report));
    },
    [framingKey(source, options), JSON.stringify(followed.map(({ codebook: _, ...others }) => others)), isFullSize],
  );
  const progress = { stage: "", fraction: points.length / (FORMATS.length * QUALITIES.length) };
  return (
    <div class="tool" aria-busy={isBusy}>
      <header>
        <div>
          <h2>Rate against quality</h2>
          <p>
            Higher and further left is better.{!isFullSize && ` A picture over ${QUICK_SIDE} pixels is shrunk first.`}{" "}
            It tries its own formats and qualities. {ignoredText(ignoredOf(options, followed))}
          </p>
        </div>
        <label class="check">
          <input type="checkbox" checked={isFullSize} onChange={() => setFullSize(!isFullSize)} />
          Full size
        </label>
        <Segments<Measure>
          label="Measure"
          choices={Object.entries(MEASURES) as [Measure, string][]}
          value={measure}
          onChange={setMeasure}
        />
      </header>
      <Problem text={error} />
      <div class="card">
        <Chart points={points} measure={measure} />
        <ul class="legend">
          {LINES.map(([format, color, dash]) => (
            <li key={format}>
              <svg width="26" height="4" aria-hidden="true">
                <path d="M0 2h26" stroke={color} stroke-width="3" stroke-dasharray={dash?.join(" ")} />
              </svg>
              {formatName(format)}
            </li>
          ))}
        </ul>
        <div class="overlay">{isBusy && <Busy text="Measuring" progress={progress} />}</div>
      </div>
      <div class="card">
        <Figures points={points} measure={measure} />
      </div>
    </div>
  );
}
