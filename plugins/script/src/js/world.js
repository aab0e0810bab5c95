// Variables and events.

import { closed, unknown } from "./errors.js";
import { native } from "./native.js";
import { cell, requireRow, rowMaker, settled, table } from "./rows.js";
import { show, textOf } from "./text.js";

function read(name) {
  const [value, columns, count] = native.variable(name);
  return columns === undefined ? value : rowMaker(value)(table(value), columns, count);
}

function write(name, value) {
  if (!Array.isArray(value)) return native.setVariable(name, [settled(value)]);
  const types = new Map(Object.entries(value.columns ?? {}));
  for (const row of value) {
    requireRow(row);
    for (const column of Object.keys(row)) {
      if (types.has(column)) continue;
      if (value.columns) throw unknown("the rowset has no column", column, [...types.keys()]);
      types.set(column, null);
    }
  }
  const columns = [...types].map(([column, type]) => [column, type, value.map((row) => settled(cell(row, column)))]);
  native.setRowset(name, columns, value.length);
}

export function variables(names) {
  const bare = (name) => name.split("::").at(-1);
  const others = closed("`variables` does not list", names.map(bare), "if the script should use it, list it there");
  const isSystem = (name) => typeof name === "string" && name.startsWith("System::");
  const all = Object.create(new Proxy(others, { get: (_, name) => (isSystem(name) ? read(name) : others[name]) }));
  for (const name of names) {
    const access = { get: () => read(name), set: (value) => write(name, value), configurable: true };
    const isClear = names.every((other) => other === name || bare(other) !== bare(name));
    if (isClear) Object.defineProperty(all, bare(name), access);
    Object.defineProperty(all, name, { ...access, enumerable: true });
  }
  return all;
}

const logger =
  (isWarning) =>
  (...values) =>
    native.log(
      isWarning,
      values
        .map((value) => show(value))
        .join(" ")
        .toWellFormed(),
    );

export const console = { log: logger(false), info: logger(false), warn: logger(true), error: logger(true) };

export const pairs = (object) => Object.entries(object).map(([name, value]) => [name, textOf(settled(value))]);

export const events = {
  progress: (object, done, total) => native.progress(object, done, total),
  raise: (event, message = "", data = {}) => native.raise(event, message, pairs(data)),
};
