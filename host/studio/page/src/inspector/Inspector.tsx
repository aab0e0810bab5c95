// All about the selected box or arrow.
import type { JSX } from "preact";

import type { Figure } from "../api";
import { Adder, Entry, Explanation } from "../controls";
import { connect, feeders, removeThing, rename, set, written } from "../editing";
import { fromOf, isFrame, linksOf, nameOf, outputOf, type Link, type Thing } from "../figures";
import { pathName } from "../format";
import { toggleMark, troubles, viewerOn } from "../running";
import { components, edit, notice, packageName, selected, shownId, structure } from "../state";
import { Columns, Constraint } from "./Arrows";
import { Breakpoints } from "./Breakpoints";
import { Form, Properties } from "./Form";

const TASK_KEYS = [
  "description",
  "disabled",
  "variables",
  "retry",
  "timeout",
  "transaction",
  "logging",
  "delay_validation",
  "fail_parent",
  "fail_package",
  "force_result",
];
const NODE_KEYS = ["on_error", "on_truncation", "max_rejects", "description"];
const SETTINGS: Record<string, string[]> = {
  package: [
    "parameters",
    "variables",
    "connections",
    "name",
    "description",
    "checkpoint",
    "logs",
    "logging",
    "transaction",
    "max_errors",
    "max_parallel",
  ],
  container: ["max_errors", ...TASK_KEYS],
  flow: [...TASK_KEYS, "max_rows", "max_bytes"],
  task: TASK_KEYS,
  source: [...NODE_KEYS, "file_column", "line_column", "sorted_by"],
};

function Suggestions({ id, texts }: { id: string; texts: string[] }): JSX.Element {
  return (
    <datalist id={id}>
      {[...new Set(texts)].map((text) => (
        <option key={text} value={text} />
      ))}
    </datalist>
  );
}

function Connector({ figure, parent }: { figure: Figure; parent: Figure }): JSX.Element | null {
  const outputsOf = (own: Figure): string[] =>
    own.node?.outputs.length ? own.node.outputs.map((output) => output.name) : ["output", "error"];
  const choices = feeders(parent, figure).flatMap((from) =>
    from.node
      ? outputsOf(from).map((output) => ({ from, output, text: pathName(`${nameOf(from)}.${output}`) }))
      : [{ from, output: "", text: nameOf(from) }],
  );
  if (!choices.length) return null;
  const add = ([text]: string[]): void => {
    const choice = choices.find((own) => own.text === text);
    if (choice) connect(choice.from, choice.output, figure);
    else
      notice.value = `choose from: ${choices
        .slice(0, 20)
        .map((own) => own.text)
        .join(", ")}`;
  };
  return (
    <div class="field">
      <span>{figure.node ? "Connect from" : "Run after"}</span>
      <Adder label="arrows" inputs={[[figure.node ? "node or output" : "task", "feeders"]]} onAdd={add} />
      <Suggestions id="feeders" texts={choices.map((own) => own.text)} />
    </div>
  );
}

function Handlers({ figure }: { figure: Figure }): JSX.Element {
  const add = ([event = ""]: string[]): void => {
    const keys = [...figure.keys, "handlers", event];
    if (written(keys) === undefined) edit([set(keys, { tasks: {} })]);
  };
  return (
    <section>
      <h3>Event handlers</h3>
      <Adder label="handlers" inputs={[["event", "events"]]} onAdd={add} />
    </section>
  );
}

function BoxView({ thing }: { thing: Thing }): JSX.Element {
  const { figure, parent } = thing;
  const { keys, role, node } = figure;
  const [root, used] = [structure.value, written([...keys, "use"])];
  const schema = (role === "package" ? root : root.definitions?.[node ? "node" : "task"]) ?? {};
  const present = ["todo", "for", "foreach"].filter((key) => written([...keys, key]) !== undefined);
  const only = [...present, ...(figure.is_handler ? ["propagate"] : []), ...(SETTINGS[role] ?? NODE_KEYS)];
  const arriving = parent ? linksOf(parent).filter((link) => link.to === figure) : [];
  const columns = arriving.flatMap((link) => outputOf(link.from, link.arrow.output)?.columns ?? []);
  return (
    <>
      <h2 tabindex={-1}>{figure.title}</h2>
      <p class="hint">
        {components.value.find((own) => own.name === used)?.description ?? (figure.subtitle || "The package")}
      </p>
      {troubles.value
        .get(figure.id)
        ?.slice(0, 5)
        .map((problem, at) => (
          <Explanation key={at} problem={problem} />
        ))}
      {parent && !figure.is_handler && (
        <div class="field">
          <span>name</span>
          <Entry label="name" value={nameOf(figure)} onDone={(name) => rename(figure, parent, name.trim())} />
        </div>
      )}
      <Properties keys={keys} />
      <Form
        slot={{ keys, schema, root, isComputable: false }}
        only={only}
        usual={parent ? [] : only.slice(0, 3)}
        more="More settings"
      />
      {parent && <Connector figure={figure} parent={parent} />}
      {node && parent && role !== "destination" && (
        <details>
          <summary>Output columns</summary>
          <Columns flow={parent} node={figure} output={node.outputs[0]} />
        </details>
      )}
      {!node && <Breakpoints figure={figure} />}
      {!node && <Handlers figure={figure} />}
      {parent && (
        <div class="row actions">
          {isFrame(figure) && (
            <button title="F" onClick={() => (shownId.value = figure.id)}>
              Show alone
            </button>
          )}
          <button title="Delete" onClick={() => removeThing(thing)}>
            Remove
          </button>
        </div>
      )}
      <Suggestions id="columns" texts={columns.map((column) => column.name)} />
      <Suggestions id="types" texts={root.definitions?.type?.examples ?? []} />
      <Suggestions id="connections" texts={Object.keys(written(["connections"]) ?? {})} />
    </>
  );
}

function ArrowView({ thing, link }: { thing: Thing; link: Link }): JSX.Element {
  const isPath = thing.figure.role === "flow";
  return (
    <>
      <h2 tabindex={-1}>
        {isPath ? pathName(fromOf(link)) : link.from.title} → {link.to.title}
      </h2>
      <div class="row actions">
        {isPath && (
          <button title="B" onClick={() => toggleMark(thing)}>
            {viewerOn(thing.figure, link) ? "Remove viewer" : "Add viewer"}
          </button>
        )}
        <button title="Delete" onClick={() => removeThing(thing)}>
          Disconnect
        </button>
      </div>
      {isPath ? (
        <Columns flow={thing.figure} node={link.from} output={outputOf(link.from, link.arrow.output)} />
      ) : (
        <Constraint link={link} />
      )}
    </>
  );
}

export function Inspector(): JSX.Element {
  const thing = structure.value.properties && selected.value;
  const key = `${packageName.value} ${thing?.id}`;
  return (
    <aside class="inspector" aria-label="Properties">
      {thing &&
        (thing.link ? <ArrowView key={key} thing={thing} link={thing.link} /> : <BoxView key={key} thing={thing} />)}
    </aside>
  );
}
