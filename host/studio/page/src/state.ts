// The open package as the page knows it, and the requests that change it.
import { batch, computed, signal } from "@preact/signals";

import { request, type Component, type Edit, type Marks, type Message, type Schema, type View } from "./api";
import { thingsOf, type Thing } from "./figures";

export const packages = signal<string[]>([]);
export const packageName = signal("");
export const view = signal<View | null>(null);
/** The file cannot be read now, and the picture is the last that could. */
export const isStale = signal(false);
/** Validation opens the package's files and connections. */
export const isOnline = signal(false);
const isPostponed = (problem: Message): boolean => !!problem.code?.endsWith(".postponed");
export const problems = computed((): Message[] => view.value?.problems.filter((own) => !isPostponed(own)) ?? []);
/** What cannot be checked yet, which is no flaw. */
export const postponed = computed((): Message[] => view.value?.problems.filter(isPostponed) ?? []);
export const components = signal<Component[]>([]);
export const structure = signal<Schema>({});
export const marks = signal<Marks>({ breakpoints: [], viewers: [], watches: [] });
export const notice = signal("");
export const tab = signal("Problems");
export const selectedId = signal("");
/** The container that is shown alone. */
export const shownId = signal("");
/** The boxes of a column's lineage. */
export const traced = signal(new Set<string>());

export const things = computed((): Map<string, Thing> => {
  const picture = view.value?.picture;
  return new Map(picture ? thingsOf(picture).map((thing) => [thing.id, thing]) : []);
});
export const selected = computed((): Thing | undefined => things.value.get(selectedId.value) ?? things.value.get(""));

export function call<T>(name: string, rest: object = {}): Promise<T> {
  return request<T>({ package: packageName.value, call: name, ...rest });
}

let queue: Promise<unknown> = Promise.resolve();

/** Runs after all that was asked before it, and shows why it fails. */
export function inTurn(work: () => Promise<unknown>): Promise<unknown> {
  queue = queue.then(work).catch((error: Error) => (notice.value = error.message));
  return queue;
}

const fetchView = (): Promise<View> => call<View>("view", { is_online: isOnline.value });

function show(fresh: View): void {
  batch(() => {
    isStale.value = !fresh.picture;
    view.value = { ...view.value, ...fresh };
  });
}

export const refresh = (): Promise<void> => fetchView().then(show);

export async function open(name: string): Promise<void> {
  batch(() => {
    packageName.value = name;
    view.value = null;
    isOnline.value = false;
    selectedId.value = shownId.value = "";
  });
  location.hash = encodeURIComponent(name);
  document.title = `${name} – Penstock studio`;
  const [found, fresh] = await Promise.all([
    call<{ components: Component[]; structure: Schema }>("components"),
    fetchView(),
  ]);
  batch(() => {
    components.value = found.components;
    structure.value = found.structure;
    marks.value = fresh.marks;
    show(fresh);
  });
}

export async function listPackages(): Promise<string | undefined> {
  const { names, first } = await call<{ names: string[]; first: string | null }>("packages");
  packages.value = [...new Set([...(first ? [first] : []), ...names])];
  return packages.value.find((name) => `#${encodeURIComponent(name)}` === location.hash) ?? packages.value[0];
}

/** The versions that the page's own edits have led to, from the one before each. */
const successors = new Map<string, string>();

/**
 * They are refused if the file has changed since it was shown, other than from here. Once they are saved `after` runs,
 * and `select` is selected unless the user has moved on.
 */
export function edit(edits: Edit[], select?: string, after?: () => void): void {
  const before = selectedId.value;
  let version = view.value?.version ?? "";
  void inTurn(async () => {
    for (let left = successors.size; left > 0 && version !== view.value?.version; left--) {
      version = successors.get(version) ?? version;
    }
    try {
      successors.set(version, await call<string>("edit", { version, edits }));
      notice.value = "";
    } finally {
      await refresh();
    }
    if (select !== undefined && selectedId.value === before) selectedId.value = select;
    after?.();
  });
}

export function goBack(direction: "undo" | "redo"): void {
  void inTurn(() => call(direction).then(() => refresh()));
}

export function mark(change: Partial<Marks>): void {
  marks.value = { ...marks.value, ...change };
  void inTurn(() => call("mark", { marks: marks.value }));
}
