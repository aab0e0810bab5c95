// The shapes that a JSON Schema lets a value have.
import type { Json, Schema } from "../api";
import { isMap } from "../figures";

export interface Shape {
  kind: "text" | "choice" | "list" | "map" | "object";
  /** What the switch between shapes calls it. */
  title: string;
  schema: Schema;
  /** A choice's, or suggestions for a text. */
  options: string[];
}

const objectOf = (title: string, description: string): Schema => ({
  type: "object",
  required: [title],
  properties: { [title]: { type: "string", description } },
});
export const COMPUTED = objectOf("expr", "An expression, evaluated just before its task starts.");
const OUTSIDE = [
  objectOf("env", "The environment variable that holds it."),
  objectOf("file", "The file that holds it."),
];

function flattened(schema: Schema, root: Schema, depth = 0): Schema[] {
  const name = schema.$ref?.split("/").at(-1) ?? "";
  const parts = [
    root.$defs?.[name] ?? root.definitions?.[name] ?? [],
    schema.allOf ?? [],
    schema.anyOf ?? [],
    schema.oneOf ?? [],
  ];
  const inner = depth < 8 ? parts.flat().flatMap((part) => flattened(part, root, depth + 1)) : [];
  return [schema, ...inner, ...(schema.format === "penstock-secret" ? OUTSIDE : [])];
}

/** If `isComputable`, `{expr: …}` is one of them. */
export function shapesOf(schema: Schema, root: Schema, isComputable: boolean): Shape[] {
  const all = [...flattened(schema, root), ...(isComputable ? [COMPUTED] : [])];
  const has = (own: Schema, ...types: string[]): boolean => types.some((type) => [own.type].flat().includes(type));
  const words = (own: Schema): unknown[] => own.enum ?? (own.const === undefined ? [] : [own.const]);
  const text = all.find((own) => has(own, "string", "integer", "number") && !words(own).length && !own.pattern);
  const flags = !text && all.some((own) => has(own, "boolean")) ? [true, false] : [];
  const options = [...all.flatMap(words), ...flags, ...(text?.examples ?? [])]
    .filter((own) => own !== null)
    .map(String);
  const shapes: Shape[] = [];
  const add = (kind: Shape["kind"], title: string, own: Schema): void => {
    if (!shapes.some((known) => known.title === title)) shapes.push({ kind, title, schema: own, options });
  };
  if (text || options.length) add(text ? "text" : "choice", "value", text ?? schema);
  for (const own of all) {
    const names = Object.keys(own.properties ?? {});
    if (has(own, "array")) add("list", "list", own);
    else if (has(own, "object") && !names.length) add("map", "map", own);
    else if (has(own, "object"))
      add("object", names.length === 1 ? names.join().replace(/^expr$/, "expression") : "details", own);
  }
  if (shapes.every((shape) => shape.title === "expression"))
    shapes.unshift({ kind: "text", title: "value", schema, options });
  return shapes;
}

export function shapeOf(value: Json | undefined, shapes: Shape[]): Shape | undefined {
  if (value === undefined || value === null) return undefined;
  if (Array.isArray(value))
    return shapes.find((shape) => shape.kind === "list") ?? { kind: "list", title: "list", schema: {}, options: [] };
  if (!isMap(value))
    return shapes.find((shape) => shape.title === "value") ?? { kind: "text", title: "value", schema: {}, options: [] };
  const names = Object.keys(value);
  const objects = shapes.filter((shape) => shape.kind === "object");
  return (
    objects.find(
      (shape) => names.length && names.every((name) => Object.hasOwn(shape.schema.properties ?? {}, name)),
    ) ??
    shapes.find((shape) => shape.kind === "map") ??
    objects[0] ?? { kind: "map", title: "map", schema: {}, options: [] }
  );
}

/** As much of a value as another shape can hold. */
export function converted(value: Json, shape: Shape): Json | undefined {
  const text = [value].flat().find((own): own is string => typeof own === "string" && own !== "***");
  if (text === undefined) return undefined;
  if (shape.title === "expression") return { expr: JSON.stringify(text) };
  if (shape.kind === "object") return shape.schema.properties?.type && { type: text };
  return { text, choice: text, list: [text], map: undefined }[shape.kind];
}
