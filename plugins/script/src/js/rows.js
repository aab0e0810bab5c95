// Rows as objects. The code that makes and reads them is generated, so that each column is a field by its name.

import { closed, keepShapes, misuse } from "./errors.js";
import { Timestamp } from "./moments.js";

export const quoted = JSON.stringify;

// Source text for one field. QuickJS is quicker with a dot.
export const field = (object, name) => (/^[a-z_]\w*$/i.test(name) ? `${object}.${name}` : `${object}[${quoted(name)}]`);

export const each = (list, line, separator = "\n") => list.map(line).join(separator);

// Runs generated source text that sees these values by their names.
export const generate = (values, body) =>
  Function(...Object.keys(values), `"use strict";${body}`)(...Object.values(values));

// The two kinds of value that a script could change after it has handed them over.
export function settled(value) {
  if (value instanceof Date) return Timestamp.fromDate(value);
  return value instanceof Uint8Array ? value.slice() : value;
}

// Source text for a value that goes into a column of this type. No other type takes a Date or bytes.
export const settling = (type, value) => (/^(binary|date|time)/.test(type) ? `settled(${value})` : value);

// The prototype of rows with these columns. It has each too, so that setting one never reaches `closed`.
export function rowPrototype(names, suggested = names) {
  const prototype = Object.create(closed("the row has no column", suggested));
  for (const name of names) Object.defineProperty(prototype, name, { value: null, writable: true });
  keepShapes(prototype, names);
  return prototype;
}

const makers = new Map();

// A function that adds rows to an array, given their columns and how long those are.
export function rowMaker(fields) {
  const names = fields.map(([name]) => name);
  const key = quoted(names);
  if (makers.has(key)) return makers.get(key);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated !== undefined) throw misuse(`the result has two columns \`${repeated}\``, "rename one with `as`");
  const maker = generate(
    { create: Object.create, prototype: rowPrototype(names) },
    `return (rows, [${each(names, (_, j) => `c${j}`, ",")}], count) => {
      for (let i = 0; i < count; i++) {
        const row = create(prototype);
        ${each(names, (name, j) => `${field("row", name)} = c${j}[i];`)}
        rows.push(row);
      }
      return rows;
    }`,
  );
  makers.set(key, maker);
  return maker;
}

// An array for rows, which remembers their types in case it is stored in a variable.
export const table = (fields) =>
  Object.defineProperty([], "columns", { value: Object.fromEntries(fields), writable: true });

export function requireRow(value) {
  if (Object.prototype.toString.call(value) !== "[object Object]") {
    const kind =
      value === null || value === undefined ? value : Array.isArray(value) ? "an array" : `a ${typeof value}`;
    throw misuse(`a row is an object with its columns by name, and this is ${kind}`);
  }
}

// The value in a column, which is NULL if the row leaves the column out.
export const cell = (row, name) => (Object.hasOwn(row, name) ? row[name] : null);
