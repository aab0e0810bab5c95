// A histogram and a scatter plot of a viewer's rows.
import type { ComponentChildren, JSX } from "preact";

import { count } from "../format";

const [WIDTH, HEIGHT, LEFT, BOTTOM, TOP] = [680, 170, 76, 22, 14];
const BINS = 16;
const plain = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

export interface Series {
  name: string;
  type: string;
  texts: (string | null)[];
}

interface Scale {
  /** From 0 to 1, or NaN for a value that has no place. */
  shares: number[];
  label: (share: number) => string;
}

const isTime = (type: string): boolean => /^(date|timestamp)/.test(type);
export const isOrdered = (type: string): boolean => /^(u?int|float|decimal)/.test(type) || isTime(type);

function scaleOf({ type, texts }: Series): Scale {
  const moment = (text: string): number =>
    Date.parse(text.replace(" ", "T") + (/^timestamp(?!tz)/.test(type) ? "Z" : ""));
  const values = texts.map((text) => (text === null ? NaN : isTime(type) ? moment(text) : Number(text)));
  const finite = values.filter(Number.isFinite);
  const least = finite.length ? Math.min(...finite) : 0;
  const span = Math.max(least, ...finite) - least || 1;
  const label = (value: number): string =>
    isTime(type) ? new Date(value).toISOString().slice(0, 10) : plain.format(value);
  return {
    shares: values.map((value) => (Number.isFinite(value) ? (value - least) / span : NaN)),
    label: (share) => label(least + share * span),
  };
}

const across = (share: number): number => LEFT + share * (WIDTH - LEFT - 40);
const up = (share: number): number => HEIGHT - BOTTOM - share * (HEIGHT - BOTTOM - TOP);

function Chart({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    <svg class="chart" width={WIDTH} height={HEIGHT} role="img" aria-label={label}>
      {children}
    </svg>
  );
}

function Axis({ scale }: { scale: Scale }): JSX.Element {
  return (
    <>
      {[0, 0.25, 0.5, 0.75, 1].map((share) => (
        <text key={share} x={across(share)} y={HEIGHT - 6}>
          {scale.label(share)}
        </text>
      ))}
    </>
  );
}

/** Numbers and dates in ranges, and anything else by its commonest values. */
export function Histogram({ series }: { series: Series }): JSX.Element {
  const scale = isOrdered(series.type) ? scaleOf(series) : undefined;
  let bars: [string, number][];
  if (scale) {
    const bins = scale.shares.map((share) => Math.min(BINS - 1, Math.floor(share * BINS)));
    bars = Array.from({ length: BINS }, (_, bin) => [
      `from ${scale.label(bin / BINS)}`,
      bins.filter((own) => own === bin).length,
    ]);
  } else {
    const counts = new Map<string, number>();
    for (const text of series.texts) counts.set(text ?? "NULL", (counts.get(text ?? "NULL") ?? 0) + 1);
    bars = [...counts].sort((a, b) => b[1] - a[1]).slice(0, 10);
  }
  const [most, width] = [Math.max(1, ...bars.map(([, rows]) => rows)), (across(1) - LEFT) / bars.length];
  return (
    <Chart label={`Histogram of ${series.name}: ${bars.map((bar) => bar.join(": ")).join(", ")}`}>
      <path d={`M${LEFT} ${up(0)}H${across(1)}`} />
      {bars.map(([label, rows], at) => (
        <g key={at} transform={`translate(${LEFT + (at + 0.5) * width} 0)`}>
          <title>{label}</title>
          <rect x={1 - width / 2} y={up(rows / most)} width={width - 2} height={up(0) - up(rows / most)} rx="2" />
          <text y={up(rows / most) - 3}>{rows ? count(rows) : ""}</text>
          {!scale && <text y={HEIGHT - 6}>{label.slice(0, width / 7)}</text>}
        </g>
      ))}
      {scale && <Axis scale={scale} />}
    </Chart>
  );
}

export function Scatter({ x, y }: { x: Series; y: Series }): JSX.Element {
  const [first, second] = [scaleOf(x), scaleOf(y)];
  const points = first.shares
    .map((share, at) => [share, second.shares[at] ?? NaN] as const)
    .filter((own) => own.every(Number.isFinite));
  return (
    <Chart label={`Scatter plot of ${y.name} by ${x.name}: ${points.length} points`}>
      <path d={`M${LEFT} ${TOP}V${up(0)}H${across(1)}`} />
      {points.map(([left, top], at) => (
        <circle key={at} cx={across(left)} cy={up(top)} r="3" />
      ))}
      {[0, 0.5, 1].map((share) => (
        <text key={share} class="end" x={LEFT - 6} y={up(share) + 4}>
          {second.label(share)}
        </text>
      ))}
      <Axis scale={first} />
    </Chart>
  );
}
