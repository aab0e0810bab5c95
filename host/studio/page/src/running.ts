// Following the file and the run, by asking again and again.
import { batch, computed, effect, signal } from "@preact/signals";

import type { Breakpoint, Figure, Message, Run, Stop, Viewer } from "./api";
import { boxOf, fromOf, nameOf, type Link, type Thing } from "./figures";
import { call, inTurn, mark, marks, packageName, problems, refresh, tab, things, view } from "./state";

const MOST_LINES = 2000;
const INTERVAL_MS = 250;
/** A long run is asked less often, since drawing it takes a core from it. */
const LONG_INTERVAL_MS = 500;

export const run = signal<Run | null>(null);
/** As it stood the time before, for rates. */
const earlier = signal<Run | null>(null);
export const log = signal<Message[]>([]);
export const isConnected = signal(true);
export const viewedId = signal("");
export const isRunning = computed((): boolean => run.value?.result === null);
export const stops = computed((): Stop[] => run.value?.debugger.stops ?? []);
export const viewerId = (viewer: { task: string; from: string | null }): string => `${viewer.task} / ${viewer.from}`;

/** The package's problems and the run's errors, by the box that has them. */
export const troubles = computed((): Map<string, Message[]> => {
  const byBox = new Map<string, Message[]>();
  const isKnown = (line: Message): boolean => problems.value.some((own) => own.message === line.message);
  for (const message of [...log.value.filter((line) => line.level === "error" && !isKnown(line)), ...problems.value]) {
    const box = boxOf(message, things.value);
    byBox.set(box, [...(byBox.get(box) ?? []), message]);
  }
  return byBox;
});

effect(() => {
  void packageName.value;
  run.value = null;
  log.value = [];
});

function accept(fresh: Run): void {
  const known = run.value?.number === fresh.number ? run.value : null;
  if (known?.result) return;
  const stop = fresh.debugger.stops.find((own) => !known?.debugger.stops.some((old) => old.id === own.id));
  batch(() => {
    if (!known || fresh.lines.length) log.value = [...(known ? log.value : []), ...fresh.lines].slice(-MOST_LINES);
    if (stop?.from) viewedId.value = viewerId(stop);
    if (stop) tab.value = stop.from ? "Viewers" : "Debug";
    if (fresh.result === "failure") tab.value = "Problems";
    earlier.value = known;
    run.value = fresh;
  });
}

async function pulse(): Promise<void> {
  if (!packageName.value) return;
  const seen = [run.value?.number ?? 0, run.value?.logged ?? 0];
  const answer = await call<{ version: string | null; run: Run | null }>("pulse", { seen }).catch(() => null);
  isConnected.value = answer !== null;
  if (answer?.run) accept(answer.run);
  if (answer?.version && answer.version !== view.value?.version) await refresh();
}

export async function follow(): Promise<void> {
  await inTurn(pulse);
  const isLong = isRunning.value && !stops.value.length && (run.value?.seconds ?? 0) > 0.4;
  setTimeout(follow, isLong ? LONG_INTERVAL_MS : INTERVAL_MS);
}

/** A request about the run, whose effect is shown at once. */
export function command(name: string, rest: object = {}): void {
  void inTurn(() => call(name, rest).then(pulse));
}

/** `running`, `stopped`, a result, or nothing. */
export function stateOf(figure: Figure, parent?: Figure): string {
  const id = figure.node && parent ? parent.id : figure.id;
  const task = run.value && Object.hasOwn(run.value.tasks, id) ? run.value.tasks[id] : undefined;
  if (stops.value.some((stop) => stop.task === figure.id)) return "stopped";
  if (figure.node && task?.result === "failure" && !task.running) {
    return troubles.value.get(figure.id)?.some((own) => own.level === "error") ? "failure" : "";
  }
  return task?.running ? "running" : (task?.result ?? "");
}

/** The rows on a path so far, and those in a second just now. */
export function trafficOf(flow: Figure, link: Link): [rows: number, rate: number] | undefined {
  const rows = (at: Run | null): number | undefined =>
    at?.tasks[flow.id]?.paths
      ?.filter(
        ([node, output, reader]) =>
          `${node}.${output}` === fromOf(link) && [nameOf(link.to), `${nameOf(link.to)} (inputs)`].includes(reader),
      )
      .reduce((sum, path) => sum + path[3], 0);
  const [now, seconds] = [rows(run.value), (run.value?.seconds ?? 0) - (earlier.value?.seconds ?? 0)];
  if (now === undefined) return undefined;
  return [now, run.value?.tasks[flow.id]?.running ? (now - (rows(earlier.value) ?? 0)) / seconds : 0];
}

export function viewerOn(flow: Figure, link: Link): Viewer | undefined {
  return marks.value.viewers.find((own) => own.task === flow.id && own.from === fromOf(link));
}

export function newBreakpoint(task: string, event: string): Breakpoint {
  return { task, event, condition: "", hits: "always", count: 1 };
}

/** Sets or clears a breakpoint on a task, or a viewer on a path. */
export function toggleMark({ figure, link }: Thing): void {
  const { breakpoints, viewers } = marks.value;
  if (link && figure.role === "flow") {
    const old = viewerOn(figure, link);
    const made = { task: figure.id, from: fromOf(link), pauses: false, condition: "", chart: "grid", x: "", y: "" };
    mark({ viewers: old ? viewers.filter((own) => own !== old) : [...viewers, made] });
    if (!old) [viewedId.value, tab.value] = [viewerId(made), "Viewers"];
  } else if (!link && !figure.node) {
    const others = breakpoints.filter((own) => own.task !== figure.id);
    mark({
      breakpoints: others.length < breakpoints.length ? others : [...others, newBreakpoint(figure.id, "OnPreExecute")],
    });
  }
}
