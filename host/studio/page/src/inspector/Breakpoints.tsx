// A task's breakpoints.
import type { JSX } from "preact";

import type { Breakpoint, Figure } from "../api";
import { Adder, Choice, Entry, Remover } from "../controls";
import { written } from "../editing";
import { thingsOf } from "../figures";
import { newBreakpoint } from "../running";
import { components, mark, marks, notice, structure } from "../state";

const HITS: [string, string][] = [
  ["always", "every time"],
  ["equal", "at hit"],
  ["at_least", "from hit"],
  ["multiple", "every nth hit"],
];

/** The host's, those that the components within it declare, and those that the scripts written there raise. */
function eventsOf(figure: Figure): Map<string, string> {
  const used = new Set(thingsOf(figure).map((thing) => written([...thing.figure.keys, "use"])));
  const declared = components.value
    .filter((own) => used.has(own.name))
    .flatMap((own) => Object.entries(own.schema["x-penstock-events"] ?? {}));
  const stock = structure.value.definitions?.["stock-event"]?.enum ?? [];
  const calls = JSON.stringify(written(figure.keys) ?? "").matchAll(/\braise\(\\?["']([\w.-]+\/[\w./-]+)/g);
  const raised = [...calls].map(([, name = ""]): [string, string] => [name, "Raised by a script"]);
  return new Map([...raised, ...declared, ...stock.map((name): [string, string] => [String(name), ""])]);
}

export function Breakpoints({ figure }: { figure: Figure }): JSX.Element {
  const [all, events] = [marks.value.breakpoints, eventsOf(figure)];
  const own = all.filter((breakpoint) => breakpoint.task === figure.id);
  const change = (old: Breakpoint, part: Partial<Breakpoint>): void =>
    mark({ breakpoints: all.map((other) => (other === old ? { ...old, ...part } : other)) });
  const add = ([event = ""]: string[]): void => {
    if (!events.has(event) && !event.includes("/"))
      notice.value = `there is no event ${event}; a script's own is named as in acme/Priced`;
    else if (own.every((known) => known.event !== event))
      mark({ breakpoints: [...all, newBreakpoint(figure.id, event)] });
  };
  return (
    <section>
      <h3>Breakpoints</h3>
      {own.map((breakpoint) => {
        const { event, condition, hits, count } = breakpoint;
        return (
          <div key={event} class="card">
            <div class="row">
              <b class="gap">{event}</b>
              <Remover
                label={`the breakpoint ${event}`}
                onClick={() => mark({ breakpoints: all.filter((other) => other !== breakpoint) })}
              />
            </div>
            <Entry
              label={`${event}: condition`}
              placeholder="condition, as in @n > 3"
              value={condition}
              onDone={(text) => change(breakpoint, { condition: text })}
            />
            <div class="row">
              <Choice
                label={`${event}: hits`}
                value={hits}
                options={HITS}
                onChoose={(choice) => change(breakpoint, { hits: choice })}
              />
              {hits !== "always" && (
                <Entry
                  label={`${event}: count`}
                  value={String(count)}
                  onDone={(text) => change(breakpoint, { count: Math.max(1, parseInt(text) || 1) })}
                />
              )}
            </div>
          </div>
        );
      })}
      <Adder label="breakpoints" inputs={[["event", "events"]]} onAdd={add} />
      <datalist id="events">
        {[...events].map(([name, about]) => (
          <option key={name} value={name}>
            {about}
          </option>
        ))}
      </datalist>
    </section>
  );
}
