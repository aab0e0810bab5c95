// Forms that are made from schemas. Each input edits one value of the file.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { Edit, Message, Schema, View } from "../api";
import { Adder, Choice, Entry, Prose, Remover } from "../controls";
import { remove, set, written } from "../editing";
import { isMap, startsWith } from "../figures";
import { call, components, edit, notice, problems } from "../state";
import { converted, shapeOf, shapesOf, type Shape } from "./schema";

const PAUSE_MS = 150;
const KINDS: Record<string, string> = { connections: "connection", foreach: "enumerator", logs: "log-provider" };
const SUGGESTIONS: Record<string, string> = { "penstock-type": "types", "penstock-connection": "connections" };
const LONG_TEXTS = ["sql", "script", "body", "command"];

/** A value's place in the file, and what may stand there. */
interface Slot {
  keys: string[];
  schema: Schema;
  /** What the schema's references point into. */
  root: Schema;
  /** `{expr: …}` may take its place, as among a component's properties. */
  isComputable: boolean;
}

const labelOf = (keys: string[]): string =>
  keys.slice(Math.max(keys.lastIndexOf("with") + 1, keys.length - 2)).join(" ");
const suggestionsFor = (shape: Shape): string =>
  SUGGESTIONS[shape.schema.format ?? ""] ?? (shape.schema.examples ? "types" : "columns");

/** A `with` goes with its last property. */
function removal(keys: string[]): Edit {
  const [above, parent] = [keys.slice(0, -1), written(keys.slice(0, -1))];
  return remove(above.at(-1) === "with" && isMap(parent) && Object.keys(parent).length === 1 ? above : keys);
}

interface CheckedProps {
  keys: string[];
  label: string;
  placeholder?: string;
  list?: string;
  edits: (text: string) => Edit[];
}

/** A text that is validated, in its place in the package, as it is typed. */
export function CheckedEntry({ keys, label, placeholder, list, edits }: CheckedProps): JSX.Element {
  const stored = written(keys);
  const value = typeof stored === "string" ? stored : "";
  const [draft, setDraft] = useState<string | null>(null);
  const [tried, setTried] = useState<Message[] | null>(null);
  const own = (all: Message[]): Message[] => all.filter((problem) => startsWith(problem.keys ?? [], keys));
  useEffect(() => setDraft(null), [value]);
  useEffect(() => {
    let isCurrent = true;
    const show = (found: Message[]): unknown => isCurrent && setTried(found);
    const check = (): unknown =>
      draft === null
        ? setTried(null)
        : call<View>("try", { edits: edits(draft) }).then(
            (view) => show(own(view.problems)),
            (error: Error) => show([{ message: error.message }]),
          );
    const timer = setTimeout(check, draft === null ? 0 : PAUSE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [draft]);
  const save = (text: string): void => {
    if (value.includes("***") && text.includes("***"))
      notice.value = "a secret in this is hidden; type the whole of its new value";
    else edit(edits(text));
  };
  const isLong = value.includes("\n") || LONG_TEXTS.includes(keys.at(-1) ?? "");
  return (
    <div class="checked">
      <Entry {...{ label, value, placeholder, list, isLong }} onDraft={setDraft} onDone={save} />
      <div aria-live="polite">
        {(tried ?? own(problems.value)).map((problem, at) => (
          <p key={at} class={problem.level ?? "error"}>
            {[problem.message, problem.help].filter(Boolean).join("; ")}
          </p>
        ))}
        {tried?.length === 0 && <p class="success">No problem found</p>}
      </div>
    </div>
  );
}

function Collection({ slot, shape }: { slot: Slot; shape: Shape }): JSX.Element {
  const { keys, root } = slot;
  const [value, isList, label] = [written(keys), shape.kind === "list", labelOf(keys)];
  const described = isList ? shape.schema.items : shape.schema.additionalProperties;
  const schema = typeof described === "object" ? described : {};
  const names = typeof value === "object" && value ? Object.keys(value) : [];
  const plain = shapesOf(schema, root, false).find((own) => own.title === "value");
  const inputs: [string, string?][] = [
    ...(isList ? [] : [["name"] as [string]]),
    ...(plain ? [["value", suggestionsFor(plain)] as [string, string]] : []),
  ];
  const add = (texts: string[]): void => {
    const [name = "", item] = [texts[0], plain ? (texts.at(-1) ?? "") : {}];
    if (isList) edit([names.length ? set([...keys, String(names.length)], item) : set(keys, [item])]);
    else if (names.includes(name)) notice.value = `there is a \`${name}\` already`;
    else edit([set([...keys, name], item)]);
  };
  return (
    <div class="nested">
      {names.map((name) => (
        <div key={name} class="entry">
          {!isList && (
            <Entry
              label={`${label}: name of ${name}`}
              value={name}
              onDone={(text) => edit([{ action: "rename", keys: [...keys, name], name: text }])}
            />
          )}
          <Control slot={{ ...slot, keys: [...keys, name], schema }} isEntry />
          <Remover
            label={`${label} ${name}`}
            onClick={() => edit([names.length > 1 ? remove([...keys, name]) : removal(keys)])}
          />
        </div>
      ))}
      <Adder label={label} inputs={inputs} onAdd={add} />
    </div>
  );
}

/** The inputs for one value, and a switch if it can have several shapes. */
function Control({ slot, isEntry }: { slot: Slot; isEntry?: boolean }): JSX.Element {
  const { keys, schema, root } = slot;
  const inner = { ...slot, isComputable: slot.isComputable && !schema["x-penstock-literal"] };
  const [value, label, shapes] = [written(keys), labelOf(keys), shapesOf(schema, root, inner.isComputable && !isEntry)];
  const [chosen, choose] = useState("");
  const isBlank = !value || (isMap(value) && !Object.keys(value).length);
  const known = shapeOf(value, shapesOf(schema, root, inner.isComputable));
  const shape = (isBlank && shapes.find((own) => own.title === chosen)) || known || shapes[0]!;
  const edits = (text: string): Edit[] => [text || isEntry ? set(keys, text) : removal(keys)];
  const usual = ["string", "number", "boolean"].includes(typeof schema.default) ? String(schema.default) : "";
  const change = (title: string): void => {
    choose(title);
    const kept = value === undefined ? undefined : converted(value, shapes.find((own) => own.title === title) ?? shape);
    if (value !== undefined) edit([kept === undefined && !isEntry ? removal(keys) : set(keys, kept ?? null)]);
  };
  return (
    <>
      {shape.kind === "text" && (
        <CheckedEntry {...{ keys, label, edits }} placeholder={usual} list={suggestionsFor(shape)} />
      )}
      {shape.kind === "choice" && (
        <Choice
          label={label}
          value={typeof value === "string" ? value : ""}
          options={[["", usual && `(${usual})`], ...shape.options]}
          onChoose={(text) => edit(edits(text))}
        />
      )}
      {(shape.kind === "list" || shape.kind === "map") && <Collection slot={inner} shape={shape} />}
      {shape.kind === "object" && (
        <div class="nested">
          <Form
            key={shape.title}
            slot={{ ...inner, schema: shape.schema, isComputable: inner.isComputable && shape.title === "details" }}
          />
        </div>
      )}
      {shapes.length > 1 && (
        <span class="switch">
          <Choice
            label={`${label}: form`}
            value={shape.title}
            options={shapes.map((own) => own.title)}
            onChoose={change}
          />
        </span>
      )}
    </>
  );
}

/** The component that an entry uses, and its properties. */
export function Properties({ keys }: { keys: string[] }): JSX.Element | null {
  const name = written([...keys, "use"]);
  const component = components.value.find((own) => typeof name === "string" && own.name === name.split("@")[0]);
  if (!component) return null;
  return (
    <Form
      key={component.name}
      usual={Object.keys(component.schema.properties ?? {}).slice(0, 3)}
      slot={{ keys: [...keys, "with"], schema: component.schema, root: component.schema, isComputable: true }}
    />
  );
}

interface FormProps {
  slot: Slot;
  /** The keys to show, if not all. */
  only?: string[];
  /** Those to show even while they are not set. */
  usual?: string[];
  more?: string;
}

export function Form({ slot, only, usual = [], more = "More properties" }: FormProps): JSX.Element {
  const { keys, schema } = slot;
  const kind = KINDS[keys.at(-1) ?? ""] ?? KINDS[keys.at(-2) ?? ""];
  const usesComponent = !only && !slot.isComputable && kind && schema.properties?.use;
  const value = written(keys);
  const strays = only || !isMap(value) ? [] : Object.keys(value);
  const all = [...new Set([...(only ?? Object.keys(schema.properties ?? {})), ...strays])];
  const names = all.filter((name) => !usesComponent || !["use", "with"].includes(name));
  // It is settled once, so that no input moves while it is in use.
  const [first] = useState(() =>
    names.filter(
      (name) => [...(schema.required ?? []), ...usual].includes(name) || written([...keys, name]) !== undefined,
    ),
  );
  const [isOpen, setOpen] = useState(false);
  const isFirst = (name: string): boolean =>
    first.includes(name) ||
    (!only && names.length <= 3 && !usesComponent) ||
    (!isOpen && written([...keys, name]) !== undefined);
  const field = (name: string): JSX.Element => {
    const own = schema.properties?.[name] ?? {};
    return (
      <div key={name} class="field">
        <span>
          {name}
          {schema.required?.includes(name) && <small> required</small>}
        </span>
        <Control slot={{ ...slot, keys: [...keys, name], schema: own }} />
        {own.description && (
          <small class="help">
            <Prose text={own.description} />
          </small>
        )}
      </div>
    );
  };
  const [others, used] = [names.filter((name) => !isFirst(name)), written([...keys, "use"])];
  return (
    <>
      {usesComponent && (
        <div class="field">
          <span>use</span>
          <Choice
            label={labelOf([...keys, "use"])}
            value={typeof used === "string" ? used : ""}
            options={components.value.filter((own) => own.kind === kind).map((own) => own.name)}
            onChoose={(name) => edit([set([...keys, "use"], name)])}
          />
        </div>
      )}
      {usesComponent && <Properties keys={keys} />}
      {names.filter(isFirst).map(field)}
      {others.length > 0 && (
        <details onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary>{usesComponent ? "More settings" : more}</summary>
          {isOpen && others.map(field)}
        </details>
      )}
    </>
  );
}
