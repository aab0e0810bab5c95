// Choosing a package, and starting and steering its run.
import { signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { request } from "./api";
import { duration, megabytes } from "./format";
import { command, isRunning, run, stops } from "./running";
import { goBack, inTurn, isOnline, listPackages, open, packageName, packages, refresh, view } from "./state";

const asking = signal<"name" | "run" | "step" | null>(null);
/** The values of the last run, to offer again. */
const given = new Map<string, string>();

/** Starts the package, or lets it go on. With `isStep` it stops at the next task. */
export function proceed(isStep: boolean): void {
  if (isRunning.value) command("resume", { is_step: isStep });
  else if (view.value?.parameters?.length) asking.value = isStep ? "step" : "run";
  else if (view.value) command("run", { parameters: {}, is_step: isStep });
}

interface DialogProps {
  title: string;
  action: string;
  onDone: (values: [string, string][]) => void;
  children: ComponentChildren;
}

function Dialog({ title, action, onDone, children }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={() => (asking.value = null)}>
      <form method="dialog" onSubmit={(event) => onDone([...new FormData(event.currentTarget)] as [string, string][])}>
        <h2>{title}</h2>
        {children}
        <div class="row">
          <button class="primary">{action}</button>
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
        </div>
      </form>
    </dialog>
  );
}

function Parameters({ isStep }: { isStep: boolean }): JSX.Element {
  const parameters = view.value?.parameters ?? [];
  const start = (values: [string, string][]): void => {
    values.forEach(([name, text]) => given.set(name, text));
    const changed = values.filter(
      ([name, text]) => text !== (parameters.find((own) => own.name === name)?.value ?? ""),
    );
    command("run", { parameters: Object.fromEntries(changed), is_step: isStep });
  };
  return (
    <Dialog title="Parameters" action="Start" onDone={start}>
      {parameters.map(({ name, type_name, is_sensitive, value }) => (
        <label key={name} class="field">
          <span>
            {name} <small>{type_name}</small>
          </span>
          <input
            name={name}
            type={is_sensitive ? "password" : "text"}
            autocomplete="off"
            defaultValue={given.get(name) ?? value ?? ""}
          />
        </label>
      ))}
    </Dialog>
  );
}

function create(written: string): void {
  const name = /\.ya?ml$/.test(written) ? written : `${written}.yaml`;
  void inTurn(() =>
    request({ call: "create", package: name })
      .then(listPackages)
      .then(() => open(name)),
  );
}

function goOnline(): void {
  isOnline.value = !isOnline.value;
  void inTurn(refresh);
}

function Status(): JSX.Element | null {
  if (!run.value) return null;
  const { result, seconds, resident_bytes, reserved_bytes, spilled_bytes } = run.value;
  const state = result ?? (stops.value.length ? "stopped" : "running");
  return (
    <>
      <span class="figures">
        {duration(seconds * 1000)}
        {!result && ` · memory ${megabytes(resident_bytes ?? reserved_bytes)}, ${megabytes(reserved_bytes)} reserved`}
        {(!result || spilled_bytes > 0) && ` · spilled ${megabytes(spilled_bytes)}`}
      </span>
      <span role="status" class={`pill ${state}`}>
        {state}
      </span>
    </>
  );
}

export function Toolbar(): JSX.Element {
  const [isHeld, current] = [stops.value.length > 0, view.value];
  const choose = (name: string): void => {
    given.clear();
    void inTurn(() => open(name));
  };
  return (
    <header>
      <h1>Penstock</h1>
      <select aria-label="Package" value={packageName.value} onChange={(event) => choose(event.currentTarget.value)}>
        {packages.value.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
      <button onClick={() => (asking.value = "name")}>New</button>
      <button title="Ctrl+Z" disabled={!current?.can_undo} onClick={() => goBack("undo")}>
        Undo
      </button>
      <button title="Ctrl+Y" disabled={!current?.can_redo} onClick={() => goBack("redo")}>
        Redo
      </button>
      <button
        title="Validate against the files and databases"
        aria-pressed={isOnline.value}
        disabled={!current}
        onClick={goOnline}
      >
        Online
      </button>
      <span class="gap" />
      <Status />
      <button
        class="primary"
        title="Ctrl+Enter"
        disabled={!current || (isRunning.value && !isHeld)}
        onClick={() => proceed(false)}
      >
        {isHeld ? "Continue" : "Run"}
      </button>
      <button title="F10: stop at the next task" disabled={!current} onClick={() => proceed(true)}>
        Step
      </button>
      <button disabled={!isRunning.value} onClick={() => command("cancel")}>
        Cancel
      </button>
      {asking.value === "name" && (
        <Dialog title="New package" action="Create" onDone={([first]) => create(first?.[1] ?? "")}>
          <label class="field">
            <span>File name</span>
            <input name="name" required autocomplete="off" placeholder="load.yaml" />
          </label>
        </Dialog>
      )}
      {(asking.value === "run" || asking.value === "step") && <Parameters isStep={asking.value === "step"} />}
    </header>
  );
}
