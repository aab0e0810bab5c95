// Adding, connecting, renaming and removing boxes, as edits of the file.
import type { Edit, Figure, Json } from "./api";
import { isMap, linksOf, nameOf, valueAt, type Link, type Thing } from "./figures";
import { components, edit, mark, marks, notice, selected, shownId, things, view } from "./state";

/** Something from the toolbox. */
export interface Tool {
  name: string;
  kind: string;
  description: string;
  entry: Record<string, Json>;
}

/** A mention of a box in a sibling's `from` or `after`. */
export interface Reference {
  /** Those of the mention as a whole, and those of its text. */
  keys: string[];
  textKeys: string[];
  name: string;
  output: string;
}

export const written = (keys: string[]): Json | undefined => valueAt(view.value?.document, keys);
export const set = (keys: string[], value: Json): Edit => ({ action: "set", keys, value });
export const remove = (keys: string[]): Edit => ({ action: "remove", keys });
const spelled = (name: string, output: string): string =>
  ["", "output"].includes(output) ? name : `${name}.${output}`;
const idIn = (parent: string, name: string, isNode: boolean): string =>
  parent + (isNode ? " / " : parent && "/") + name;

export function freeName(wanted: string, keys: string[]): string {
  let name = wanted;
  for (let number = 2; written([...keys, name]) !== undefined; number++) name = `${wanted} ${number}`;
  return name;
}

function linkKeys(figure: Figure): string[] {
  const isAny = written([...figure.keys, "after_any"]) !== undefined;
  return [...figure.keys, figure.node ? "from" : isAny ? "after_any" : "after"];
}

function references(figure: Figure): Reference[] {
  const [all, value] = [linkKeys(figure), written(linkKeys(figure))];
  const isSeveral = Array.isArray(value) || (isMap(value) && figure.node);
  return (isSeveral ? Object.keys(value).map((key) => [...all, key]) : [all]).flatMap((keys) => {
    const textKeys = isMap(written(keys)) ? [...keys, "task"] : keys;
    const text = written(textKeys);
    if (typeof text !== "string") return [];
    const [name = "", ...rest] = figure.node ? text.split(".") : [text];
    return [{ keys, textKeys, name, output: figure.node ? rest.join(".") || "output" : "" }];
  });
}

export function referenceOf({ from, to, arrow }: Link): Reference | undefined {
  return references(to).find((own) => own.name === nameOf(from) && own.output === arrow.output);
}

function unlinking(figure: Figure, isUnwanted: (reference: Reference) => boolean): Edit[] {
  const [all, unwanted] = [references(figure), references(figure).filter(isUnwanted)];
  if (unwanted.length && unwanted.length === all.length) return [remove(linkKeys(figure))];
  return unwanted.reverse().map((own) => remove(own.keys));
}

/** It goes into the selected container, or after the selected box. */
export function add(tool: Tool): void {
  const thing = selected.value;
  if (!thing) return;
  const { figure, link } = thing;
  const isNode = ["source", "transform", "destination"].includes(tool.kind);
  let [home, before] = [figure, link?.from];
  while (home.role === "flow" ? !isNode : !["package", "container"].includes(home.role)) {
    [before, home] = [home, things.value.get(home.id)?.parent ?? home];
  }
  const after: Record<string, Json> = before && !before.is_handler ? { after: [nameOf(before)] } : {};
  const wanted = (tool.name.split("/").at(-1) ?? "").replaceAll(".", "-");
  if (home.role === "flow") {
    const name = freeName(wanted, [...home.keys, "flow"]);
    const output = link?.arrow.output ?? before?.node?.outputs[0]?.name ?? "output";
    const feeder = tool.kind !== "source" && before?.role !== "destination" && before;
    const entry = { ...tool.entry, ...(feeder ? { from: spelled(nameOf(feeder), output) } : {}) };
    edit([set([...home.keys, "flow", name], entry)], idIn(home.id, name, true));
    return;
  }
  const name = freeName(isNode ? "flow" : wanted, [...home.keys, "tasks"]);
  const id = idIn(home.id, name, false);
  const entry = { ...after, ...(isNode ? { flow: { [wanted]: tool.entry } } : tool.entry) };
  edit([set([...home.keys, "tasks", name], entry)], isNode ? idIn(id, wanted, true) : id);
}

/** The siblings that can lead to a box without making a cycle. */
export function feeders(parent: Figure, figure: Figure): Figure[] {
  const [after, links] = [new Set([figure]), linksOf(parent)];
  for (const reached of after) links.filter((link) => link.from === reached).forEach((link) => after.add(link.to));
  const canFeed = (own: Figure): boolean => !after.has(own) && !own.is_handler && own.role !== "destination";
  return figure.is_handler || figure.role === "source" ? [] : parent.children.filter(canFeed);
}

export function connect(from: Figure, output: string, to: Figure): void {
  const parent = things.value.get(to.id)?.parent;
  if (!parent || !feeders(parent, to).includes(from)) {
    notice.value = `${from.title} cannot lead to ${to.title}: an arrow joins neighbours, and makes no cycle`;
    return;
  }
  const [keys, text, old] = [linkKeys(to), spelled(nameOf(from), output), written(linkKeys(to))];
  const inputs = components.value.find((own) => own.name === written([...to.keys, "use"]))?.inputs ?? [];
  const [first, second] = to.node ? inputs : [];
  const free = isMap(old) && to.node && inputs.find((input) => !Object.hasOwn(old, input));
  if (!old) edit([set(keys, to.node ? text : [text])]);
  else if (Array.isArray(old)) edit([set([...keys, String(old.length)], text)]);
  else if (free) edit([set([...keys, free], text)]);
  else if (isMap(old) && to.node) notice.value = `every input of ${to.title} has a path; remove one first`;
  else edit([set(keys, first && second ? { [first]: old, [second]: text } : [old, text])]);
}

export function removeThing({ figure, parent, link }: Thing): void {
  if (link) {
    const isIt = (own: Reference): boolean => own.name === nameOf(link.from) && own.output === link.arrow.output;
    edit(unlinking(link.to, isIt), link.to.id);
  } else if (parent) {
    const links = parent.children.flatMap((sibling) => unlinking(sibling, (own) => own.name === nameOf(figure)));
    edit([...links, remove(figure.keys)], parent.id);
  }
}

/** What refers to it follows: its siblings' arrows, and breakpoints and viewers. */
export function rename(figure: Figure, parent: Figure, name: string): void {
  if (!name || name.includes(figure.node ? "." : "/")) {
    notice.value = `a name is not empty, and holds no ${figure.node ? "dot" : "slash"}`;
    return;
  }
  const [old, id] = [nameOf(figure), idIn(parent.id, name, !!figure.node)];
  const mentions = parent.children.flatMap(references).filter((own) => own.name === old);
  const edits = mentions.map((own) => set(own.textKeys, spelled(name, own.output)));
  const moved = (task: string): string =>
    `${task}/`.startsWith(`${figure.id}/`) ? id + task.slice(figure.id.length) : task;
  edit([...edits, { action: "rename", keys: figure.keys, name }], id, () => {
    const isOn = (task: string, from: string): boolean =>
      !!figure.node && task === parent.id && from.startsWith(`${old}.`);
    shownId.value = moved(shownId.value);
    mark({
      breakpoints: marks.value.breakpoints.map((own) => ({ ...own, task: moved(own.task) })),
      viewers: marks.value.viewers.map((own) => ({
        ...own,
        task: moved(own.task),
        from: isOn(own.task, own.from) ? name + own.from.slice(old.length) : own.from,
      })),
    });
  });
}
