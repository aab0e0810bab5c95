// What the studio's server takes and gives.

export type Json = string | null | Json[] | { [key: string]: Json };
export type Point = [number, number];
export type Edit =
  | { action: "set"; keys: string[]; value: Json }
  | { action: "remove"; keys: string[] }
  | { action: "rename"; keys: string[]; name: string };

export interface Column {
  name: string;
  type_name: string;
  is_pruned: boolean;
  is_made: boolean;
  sources: [node: string, output: string, column: string][];
}

export interface Output {
  name: string;
  tree: number | null;
  sorted_by: string;
  columns: Column[];
}

export interface Figure {
  id: string;
  keys: string[];
  role: string;
  is_handler: boolean;
  title: string;
  subtitle: string;
  node: { is_blocking: boolean; outputs: Output[] } | null;
  place: Point;
  size: Point;
  children: Figure[];
  arrows: Arrow[];
}

export interface Arrow {
  from: number;
  to: number;
  role: string;
  output: string;
  tree: number | null;
  label: string;
  is_optional: boolean;
  points: Point[];
  label_place: Point;
}

/** A problem, or a line of the log. */
export interface Message {
  level?: "error" | "warning" | "information";
  message: string;
  code?: string;
  component?: string | null;
  location?: string | null;
  keys?: string[] | null;
  item?: string | null;
  file?: string | null;
  line?: number | null;
  column?: string | null;
  value?: string | null;
  help?: string | null;
  seconds?: number;
}

export interface Breakpoint {
  task: string;
  event: string;
  condition: string;
  hits: string;
  count: number;
}

export interface Viewer {
  task: string;
  from: string;
  pauses: boolean;
  condition: string;
  chart: string;
  x: string;
  y: string;
}

export interface Marks {
  breakpoints: Breakpoint[];
  viewers: Viewer[];
  watches: string[];
}

export interface View {
  version: string;
  problems: Message[];
  picture?: Figure;
  document?: Json;
  parameters?: { name: string; type_name: string; is_sensitive: boolean; value: string | null }[];
  can_undo: boolean;
  can_redo: boolean;
  marks: Marks;
}

export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  pattern?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  examples?: string[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  definitions?: Record<string, Schema>;
  $defs?: Record<string, Schema>;
  "x-penstock-literal"?: boolean;
  "x-penstock-events"?: Record<string, string>;
}

export interface Component {
  name: string;
  kind: string;
  description: string;
  inputs: string[] | null;
  schema: Schema;
}

export interface Stop {
  id: number;
  task: string;
  item: string | null;
  reason: string;
  from: string | null;
  variables: { name: string; type_name: string; text: string | null; is_writable: boolean }[];
  watches: { expression: string; type_name?: string; text?: string | null; problem?: string }[];
}

export interface TaskState {
  running: number;
  result: string | null;
  object: string | null;
  paths: [node: string, output: string, reader: string, rows: number][];
}

export interface Run {
  number: number;
  result: string | null;
  seconds: number;
  tasks: Record<string, TaskState>;
  holding_back: string[];
  resident_bytes: number | null;
  reserved_bytes: number;
  spilled_bytes: number;
  logged: number;
  lines: Message[];
  debugger: { revision: number; stops: Stop[] };
}

export interface Sample {
  columns: [name: string, type: string][];
  rows: (string | null)[][];
  seen: number;
  stride: number;
  problem: string | null;
}

export interface Summary {
  id: string;
  started: string;
  status: string;
  duration_ms: number;
  rows: number;
  rejected: number;
}

export interface Measure {
  name: string;
  value: number;
  usual: number | null;
}

export interface Span {
  task: string;
  item: string | null;
  result: string;
  start_ms: number;
  duration_ms: number;
}

export interface Comparison {
  run: { id: string; timeline: Span[]; report: { errors: Message[] } };
  earlier: number;
  durations_ms: Measure[];
  rows: Measure[];
  rejects: { rows: number; example: Message }[];
}

export async function request<T>(body: object): Promise<T> {
  const response = await fetch(`api${location.search}`, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as T;
}
