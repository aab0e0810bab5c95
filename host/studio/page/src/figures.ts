// Finding one's way in a picture and in a package's values.
import type { Arrow, Figure, Json, Message, Output } from "./api";

/** A box or an arrow, with the box that holds it. */
export interface Thing {
  id: string;
  figure: Figure;
  parent?: Figure;
  link?: Link;
}

export interface Link {
  arrow: Arrow;
  from: Figure;
  to: Figure;
}

export const nameOf = (figure: Figure): string => figure.keys.at(-1) ?? figure.title;
export const isFrame = (figure: Figure): boolean => ["package", "container", "flow"].includes(figure.role);
export const isMap = (value: Json | undefined): value is Record<string, Json> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
export const startsWith = (keys: string[], start: string[]): boolean => start.every((key, at) => keys[at] === key);
export const linkId = (link: Link): string => JSON.stringify([link.from.id, link.arrow.output, link.to.id]);
/** As a viewer names a path. */
export const fromOf = (link: Link): string => `${nameOf(link.from)}.${link.arrow.output}`;
export const outputOf = (node: Figure | undefined, name: string): Output | undefined =>
  node?.node?.outputs.find((output) => output.name === name);

export function linksOf(figure: Figure): Link[] {
  return figure.arrows.map((arrow) => ({ arrow, from: figure.children[arrow.from]!, to: figure.children[arrow.to]! }));
}

/** In reading order: each box after the arrows that lead to it. An arrow's `figure` is the box that holds it. */
export function thingsOf(figure: Figure, parent?: Figure): Thing[] {
  const arriving = figure.children.map((): Thing[] => []);
  for (const link of linksOf(figure)) arriving[link.arrow.to]?.push({ id: linkId(link), figure, link });
  const inner = figure.children.flatMap((child, at) => [...(arriving[at] ?? []), ...thingsOf(child, figure)]);
  return [{ id: figure.id, figure, parent }, ...inner];
}

export function valueAt(value: Json | undefined, keys: string[]): Json | undefined {
  const step = (inner: Json | undefined, key: string): Json | undefined =>
    typeof inner === "object" && inner && Object.hasOwn(inner, key) ? (inner as Record<string, Json>)[key] : undefined;
  return keys.reduce(step, value);
}

/** The box that a message is about: by its component, or else by its place in the file. */
export function boxOf(message: Message, things: Map<string, Thing>): string {
  for (let path = message.component ?? ""; path; path = path.replace(/ ?\/? ?[^/]*$/, "")) {
    if (things.has(path)) return path;
  }
  const holders = [...things.values()].filter((own) => !own.link && startsWith(message.keys ?? [], own.figure.keys));
  return holders.at(-1)?.id ?? "";
}

export interface Step {
  node: Figure;
  column: string;
  is_made: boolean;
}

/** The columns that one comes from, nearest first, each once. */
export function lineage(flow: Figure, start: [string, string, string]): Step[] {
  const nodes = new Map(flow.children.map((child) => [nameOf(child), child]));
  const [steps, waiting] = [new Map<string, Step>(), [start]];
  for (const [name, output, column] of waiting) {
    const node = nodes.get(name);
    const found = outputOf(node, output)?.columns.find((own) => own.name === column);
    const key = JSON.stringify([name, column, found?.is_made]);
    if (!node || !found || steps.has(key)) continue;
    steps.set(key, { node, column, is_made: found.is_made });
    waiting.push(...found.sources);
  }
  return [...steps.values()];
}
