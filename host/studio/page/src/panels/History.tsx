// Earlier runs.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { Comparison, Measure, Span, Summary } from "../api";
import { Explanation, Table } from "../controls";
import { count, duration } from "../format";
import { run } from "../running";
import { call, inTurn, packageName } from "../state";

const moment = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});

/** A line for each task, with a bar for each of its runs. */
function Timeline({ spans }: { spans: Span[] }): JSX.Element {
  const end = Math.max(1e-3, ...spans.map((span) => span.start_ms + span.duration_ms));
  const percent = (ms: number): string => `${(100 * ms) / end}%`;
  return (
    <Table label="Timeline" titles={["task", `0 to ${duration(end)}`]}>
      {[...new Set(spans.map((span) => span.task))].map((task) => (
        <tr key={task}>
          <td>{task}</td>
          <td class="track">
            {spans
              .filter((span) => span.task === task)
              .map((span, at) => (
                <span
                  key={at}
                  class={`bar ${span.result}`}
                  title={[span.item, span.result, duration(span.duration_ms)].filter(Boolean).join(", ")}
                  style={{ left: percent(span.start_ms), width: percent(span.duration_ms) }}
                />
              ))}
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Measures({
  title,
  measures,
  earlier,
  text,
}: {
  title: string;
  measures: Measure[];
  earlier: number;
  text: (value: number) => string;
}): JSX.Element {
  const percent = new Intl.NumberFormat("en", { style: "percent", signDisplay: "exceptZero" });
  return (
    <Table label={title} titles={[title, "#this run", `#median of ${earlier}`, "#change"]}>
      {measures.map(({ name, value, usual }) => (
        <tr key={name}>
          <td>{name}</td>
          <td class="number">{text(value)}</td>
          <td class="number">{usual === null ? "" : text(usual)}</td>
          <td class="number">{usual ? percent.format(value / usual - 1) : ""}</td>
        </tr>
      ))}
    </Table>
  );
}

export function History(): JSX.Element {
  const [runs, setRuns] = useState<Summary[]>([]);
  const [shown, setShown] = useState<Comparison | null>(null);
  const show = (id: string): unknown => inTurn(() => call<Comparison | null>("compare", { id }).then(setShown));
  useEffect(() => {
    if (packageName.value) void inTurn(() => call<Summary[]>("runs").then(setRuns)).then(() => show("last"));
  }, [packageName.value, run.value?.number, run.value?.result]);
  if (!runs.length) return <p class="hint">No run of this package is kept.</p>;
  return (
    <div class="halves">
      <Table label="Runs" titles={["started", "status", "#time", "#rows read", "#rejected"]}>
        {runs.map(({ id, started, status, duration_ms, rows, rejected }) => (
          <tr key={id}>
            <td>
              <button class="link" aria-pressed={id === shown?.run.id} onClick={() => show(id)}>
                {moment.format(new Date(started))}
              </button>
            </td>
            <td class={status}>{status}</td>
            <td class="number">{duration(duration_ms)}</td>
            <td class="number">{count(rows)}</td>
            <td class="number">{count(rejected)}</td>
          </tr>
        ))}
      </Table>
      {shown && (
        <div>
          <Timeline spans={shown.run.timeline} />
          {shown.run.report.errors.slice(0, 20).map((problem, at) => (
            <Explanation key={at} problem={problem} />
          ))}
          {shown.rejects.map(({ rows, example }, at) => (
            <section key={at}>
              <h3>
                {example.component} rejected {count(rows)}, such as:
              </h3>
              <Explanation problem={{ ...example, level: "warning" }} />
            </section>
          ))}
          <Measures title="duration" measures={shown.durations_ms} earlier={shown.earlier} text={duration} />
          <Measures title="rows" measures={shown.rows} earlier={shown.earlier} text={count} />
        </div>
      )}
    </div>
  );
}
