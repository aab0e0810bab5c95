// The rows on a path.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { Sample, Viewer } from "../api";
import { Choice, Entry, Remover, Value } from "../controls";
import { count, pathName } from "../format";
import { run, viewedId, viewerId } from "../running";
import { call, inTurn, mark, marks } from "../state";
import { Histogram, isOrdered, Scatter, type Series } from "./charts";

const PAGE_ROWS = 100;

function Grid({ sample }: { sample: Sample }): JSX.Element {
  const [shown, setShown] = useState(PAGE_ROWS);
  const classes = sample.columns.map(([, type]) => (/^(u?int|float|decimal)/.test(type) ? "number" : ""));
  return (
    <>
      <table aria-label="Rows" class="grid">
        <thead>
          <tr>
            {sample.columns.map(([name, type], at) => (
              <th key={name} class={classes[at]}>
                {name} <small>{type}</small>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sample.rows.slice(0, shown).map((row, number) => (
            <tr key={number}>
              {row.map((text, at) => (
                <td key={at} class={classes[at]}>
                  <Value text={text} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {sample.rows.length > shown && <button onClick={() => setShown(shown + 3 * PAGE_ROWS)}>More rows</button>}
    </>
  );
}

function Rows({
  viewer,
  sample,
  change,
}: {
  viewer: Viewer;
  sample: Sample;
  change: (part: Partial<Viewer>) => void;
}): JSX.Element {
  if (viewer.chart === "grid") return <Grid sample={sample} />;
  const all = sample.columns.map(([name, type], at): Series => ({
    name,
    type,
    texts: sample.rows.map((row) => row[at] ?? null),
  }));
  const usable = all.filter((own) => viewer.chart === "histogram" || isOrdered(own.type));
  const names = { x: viewer.x || (usable[0]?.name ?? ""), y: viewer.y || (usable.at(-1)?.name ?? "") };
  const [x, y] = [names.x, names.y].map((name) => usable.find((own) => own.name === name));
  const axes = viewer.chart === "histogram" ? (["x"] as const) : (["x", "y"] as const);
  return (
    <div class="row plot">
      <div>
        {axes.map((axis) => (
          <label key={axis} class="row">
            {axis}
            <Choice
              label={`Column for ${axis}`}
              value={names[axis]}
              options={usable.map((own) => own.name)}
              onChoose={(name) => change({ [axis]: name })}
            />
          </label>
        ))}
      </div>
      {x && viewer.chart === "histogram" ? (
        <Histogram series={x} />
      ) : x && y ? (
        <Scatter x={x} y={y} />
      ) : (
        <p class="hint">The path has no such column to plot; choose another.</p>
      )}
    </div>
  );
}

export function Viewers(): JSX.Element {
  const all = marks.value.viewers;
  const viewer = all.find((own) => viewerId(own) === viewedId.value) ?? all[0];
  const [sample, setSample] = useState<Sample | null>(null);
  useEffect(() => {
    if (viewer)
      void inTurn(() => call<Sample | null>("sample", { task: viewer.task, from: viewer.from }).then(setSample));
  }, [viewer && viewerId(viewer), run.value?.number, run.value?.debugger.revision]);
  if (!viewer) return <p class="hint">No path has a viewer. Select one and press B.</p>;
  const change = (part: Partial<Viewer>): void =>
    mark({ viewers: all.map((own) => (own === viewer ? { ...own, ...part } : own)) });
  const modes: [string, string][] = [
    ["false", "sample all rows"],
    ["true", "pause at each buffer"],
  ];
  return (
    <>
      <div class="row tools">
        <Choice
          label="Viewer"
          value={viewerId(viewer)}
          options={all.map((own) => [viewerId(own), pathName(viewerId(own))])}
          onChoose={(id) => (viewedId.value = id)}
        />
        <Choice
          label="Mode"
          value={String(viewer.pauses)}
          options={modes}
          onChoose={(choice) => change({ pauses: choice === "true" })}
        />
        <Choice
          label="Chart"
          value={viewer.chart}
          options={["grid", "histogram", "scatter"]}
          onChoose={(chart) => change({ chart })}
        />
        <Entry
          label="Condition"
          placeholder="only rows where, as in qty > 5"
          value={viewer.condition}
          onDone={(condition) => change({ condition })}
        />
        {sample && (
          <small>
            {sample.stride > 1 && `one in ${count(sample.stride)} of `}
            {count(sample.seen)} rows
          </small>
        )}
        <Remover label="the viewer" onClick={() => mark({ viewers: all.filter((own) => own !== viewer) })} />
      </div>
      {sample?.problem && <p class="error">The condition fails: {sample.problem}</p>}
      {sample ? (
        <Rows viewer={viewer} sample={sample} change={change} />
      ) : (
        <p class="hint">No row yet. A viewer takes effect when its flow next starts.</p>
      )}
    </>
  );
}
