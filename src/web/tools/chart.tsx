// Rate against quality, a line for each codec.
import type { OutputFormat } from "@lib/types.js";
import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import type { Point } from "../worker/curves.ts";

export type Measure = "psnr" | "ssim" | "ssimulacra2";
export const MEASURES: Record<Measure, string> = { psnr: "PSNR", ssim: "SSIM", ssimulacra2: "Score" };

/** Colours that stand out in light and dark alike. Dashes tell them apart without colour. */
export const LINES: [format: OutputFormat, color: string, dash?: number[]][] = [
  ["jpeg", "#e0730b"],
  ["webp", "#16a34a", [10, 4]],
  ["avif", "#dc2626", [12, 4, 3, 4]],
  ["jpeg2000", "#6d68f5"],
  ["htj2k", "#0d9bd6", [10, 4]],
  ["vq", "#e0409a", [3, 4]],
  ["fractal", "#8a8fa3", [3, 4]],
  ["contourlet", "#b59500", [12, 4, 3, 4]],
];

/** How far the axis of rates reaches past the outermost points, as a factor. */
const MARGIN = 1.1;
const RATE_TICKS = Array.from({ length: 24 }, (_, index) => 2 ** (index - 12));

function dataOf(points: Point[], measure: Measure): uPlot.AlignedData {
  const sorted = points.filter((point) => Number.isFinite(point[measure])).sort((a, b) => a.bpp - b.bpp);
  const lines = LINES.map(([format]) =>
    sorted.map((point) => (point.format === format ? (point[measure] as number) : null)),
  );
  return [sorted.map(({ bpp }) => bpp), ...lines];
}

export function Chart({ points, measure }: { points: Point[]; measure: Measure }) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const name = measure === "psnr" ? "PSNR (dB)" : MEASURES[measure];
  useEffect(() => {
    const element = holder.current as HTMLElement;
    const color = (property: string) => () => getComputedStyle(element).getPropertyValue(property);
    const rule = { stroke: color("--line"), width: 1 };
    const font = "12px system-ui, sans-serif";
    const axis = { stroke: color("--muted"), grid: rule, ticks: rule, font, labelFont: font, labelSize: 18 };
    const chart = new uPlot(
      {
        width: element.clientWidth,
        height: element.clientHeight,
        legend: { show: false },
        cursor: { show: false },
        scales: {
          x: { time: false, distr: 3, log: 2, range: (_, min, max) => [(min ?? 0.25) / MARGIN, (max ?? 4) * MARGIN] },
        },
        axes: [
          {
            ...axis,
            label: "Bits a pixel",
            splits: (_, __, min, max) => RATE_TICKS.filter((tick) => tick >= min && tick <= max),
            filter: (_, ticks) => ticks,
            size: 32,
            values: (_, ticks) => ticks.map((tick) => +tick.toPrecision(3)),
          },
          { ...axis, label: name },
        ],
        series: [
          {},
          ...LINES.map(([, stroke, dash]) => ({
            stroke,
            dash: dash?.map((length) => length * devicePixelRatio),
            width: 2,
            spanGaps: true,
            points: { show: true, size: 6, fill: stroke },
          })),
        ],
      },
      dataOf([], measure),
      element,
    );
    plot.current = chart;
    const observer = new ResizeObserver(([{ contentRect }]) => contentRect.width > 0 && chart.setSize(contentRect));
    observer.observe(element);
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.onchange = () => chart.redraw(false);
    return () => {
      scheme.onchange = null;
      observer.disconnect();
      chart.destroy();
    };
  }, [measure]);
  useEffect(() => plot.current?.setData(dataOf(points, measure)), [points, measure]);
  return (
    <div
      class="chart"
      ref={holder}
      role="img"
      aria-label={`${name} against bits a pixel. The table has the figures.`}
    />
  );
}
