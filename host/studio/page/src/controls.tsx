// Small parts that several panels share.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

import type { Message } from "./api";

interface EntryProps {
  label: string;
  value: string;
  placeholder?: string;
  /** The id of a list of suggestions. */
  list?: string;
  isLong?: boolean;
  onDraft?: (text: string) => void;
  onDone: (text: string) => void;
}

/** A text that is handed over on Enter or on leaving it. What is typed gives way if the value changes meanwhile. */
export function Entry({ label, value, placeholder, list, isLong, onDraft, onDone }: EntryProps): JSX.Element {
  const [draft, setDraft] = useState(value);
  useLayoutEffect(() => setDraft(value), [value]);
  const shared = {
    "aria-label": label,
    value: draft,
    placeholder,
    spellcheck: false,
    onInput: (event: { currentTarget: { value: string } }) => {
      setDraft(event.currentTarget.value);
      onDraft?.(event.currentTarget.value);
    },
    onChange: (event: { currentTarget: { value: string } }) =>
      event.currentTarget.value !== value && onDone(event.currentTarget.value),
  };
  const rows = Math.min(12, draft.split("\n").length + 1);
  return isLong ? <textarea rows={rows} {...shared} /> : <input list={list} autocomplete="off" {...shared} />;
}

interface ChoiceProps {
  label: string;
  value: string;
  /** Each is a value, or a value and its text. */
  options: (string | [string, string])[];
  onChoose: (value: string) => void;
}

export function Choice({ label, value, options, onChoose }: ChoiceProps): JSX.Element {
  const pairs = options.map((own) => (typeof own === "string" ? [own, own] : own));
  const all = pairs.some(([own]) => own === value) ? pairs : [[value, value], ...pairs];
  return (
    <select aria-label={label} value={value} onChange={(event) => onChoose(event.currentTarget.value)}>
      {all.map(([own, text]) => (
        <option key={own} value={own}>
          {text}
        </option>
      ))}
    </select>
  );
}

interface AdderProps {
  label: string;
  /** One input for each: its label, and the id of its suggestions. */
  inputs: [label: string, list?: string][];
  onAdd: (texts: string[]) => void;
}

/** A row that makes a new entry, and is empty again. */
export function Adder({ label, inputs, onAdd }: AdderProps): JSX.Element {
  const submit = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    onAdd([...new FormData(event.currentTarget).values()] as string[]);
    event.currentTarget.reset();
    event.currentTarget.querySelector("input")?.focus();
  };
  return (
    <form class="row" onSubmit={submit}>
      {inputs.map(([name, list], at) => (
        <input
          key={name}
          name={name}
          aria-label={`${label}: new ${name}`}
          placeholder={name}
          list={list}
          required={at === 0}
          autocomplete="off"
        />
      ))}
      <button aria-label={`Add to ${label}`}>Add</button>
    </form>
  );
}

export function Remover({ label, onClick }: { label: string; onClick: () => void }): JSX.Element {
  return (
    <button class="quiet" aria-label={`Remove ${label}`} title="Remove" onClick={onClick}>
      ✕
    </button>
  );
}

/** Titles that start with `#` are of numbers. */
export function Table({
  label,
  titles,
  children,
}: {
  label: string;
  titles: string[];
  children: ComponentChildren;
}): JSX.Element {
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {titles.map((title, at) => (
            <th key={at} class={title.startsWith("#") ? "number" : ""}>
              {title.replace(/^#/, "")}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

/** A description, with what is in backticks as code. */
export function Prose({ text }: { text: string }): JSX.Element {
  return <>{text.split("`").map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</>;
}

export function Value({ text }: { text: string | null | undefined }): JSX.Element {
  return typeof text === "string" ? <>{text}</> : <i>NULL</i>;
}

/** All that is known of a problem. */
export function Explanation({ problem }: { problem: Message }): JSX.Element {
  const { item, file, line, column, value, location, help } = problem;
  const facts = {
    item,
    file: file && [file, line].filter(Boolean).join(", line "),
    column,
    value: typeof value === "string" && JSON.stringify(value),
    at: location?.split("/").at(-1),
    next: help,
  };
  return (
    <div class={`problem ${problem.level ?? "error"}`}>
      <p>
        <Prose text={problem.message} /> <small>{problem.code}</small>
      </p>
      <dl>
        {Object.entries(facts).map(
          ([name, text]) =>
            text && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{name === "next" ? <Prose text={text} /> : text}</dd>
              </div>
            ),
        )}
      </dl>
    </div>
  );
}
