// The problems, and the log.
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { Explanation } from "../controls";
import { log, troubles } from "../running";
import { isOnline, postponed, selectedId, shownId } from "../state";

const MOST_SHOWN = 200;

export function Problems(): JSX.Element {
  const all = [...troubles.value].flatMap(([box, own]) => own.map((problem) => ({ box, problem })));
  const errorsFirst = all.toSorted((a, b) => Number(b.problem.level === "error") - Number(a.problem.level === "error"));
  const later = postponed.value.map((own) => own.component).join(", ");
  const when = isOnline.value ? "when they start" : "online, or when they start";
  if (!all.length) return <p class="hint">No problems. {later && `These are checked only ${when}: ${later}.`}</p>;
  return (
    <ul class="problems">
      {errorsFirst.slice(0, MOST_SHOWN).map(({ box, problem }, at) => (
        <li key={at}>
          <button class="link" onClick={() => ([shownId.value, selectedId.value] = ["", box])}>
            {problem.component || box || "package"}
          </button>
          <Explanation problem={problem} />
        </li>
      ))}
    </ul>
  );
}

export function Log(): JSX.Element {
  const end = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const panel = end.current?.parentElement;
    if (panel && !panel.matches(":hover, :focus-within")) panel.scrollTop = panel.scrollHeight;
  });
  if (!log.value.length) return <p class="hint">Nothing has been logged.</p>;
  return (
    <div ref={end} class="log" role="log">
      {log.value.map((line) => (
        <p key={line} class={line.level}>
          <time>{line.seconds?.toFixed(2)}</time> <b>{line.component}</b> {line.message}
        </p>
      ))}
    </div>
  );
}
