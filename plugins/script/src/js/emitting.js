// Gathers the rows that a script makes, as an array for each column.

import { misuse, unknown } from "./errors.js";
import { cell, each, field, generate, requireRow, settled, settling } from "./rows.js";
import { show } from "./text.js";

// What `emit` and `reject` return, so that a generator can yield to the host after them.
export const HANDLED = Symbol("handled");

// `current.index` is the input row that is in hand, or -1. `current.bytes` counts the text that has been emitted.
function outlet({ name, columns }, inputNames, current) {
  const names = columns.map((column) => column.name);
  // For any but a row with exactly the output's columns.
  const valuesOf = (row) => {
    requireRow(row);
    const stray = Object.keys(row).find((key) => !names.includes(key) && !inputNames.includes(key));
    if (stray !== undefined) throw unknown(`the output \`${name}\` has no column`, stray, names);
    return names.map((name) => cell(row, name));
  };
  const list = (prefix) => each(names, (_, j) => prefix + j, ",");
  const lacks = each(names, (name, j) => `|| (v${j} = ${field("row", name)}) === undefined`);
  return generate(
    { keys: Object.keys, valuesOf, settled, current },
    `var count = 0, origins = []${each(names, (_, j) => `, a${j} = []`, "")};
    return {
      add(row) {
        ${each(names, (_, j) => `var v${j};`)}
        if (row == null || keys(row).length !== ${names.length} ${lacks}) {
          [${list("v")}] = valuesOf(row);
        }
        ${each(columns, ({ type }, j) => `a${j}[count] = ${settling(type, `v${j}`)};`)}
        ${each(columns, ({ type }, j) => (/^(string|binary)/.test(type) ? `current.bytes += v${j}?.length | 0;` : ""))}
        origins[count++] = current.index;
      },
      count: () => count,
      take() {
        const taken = [origins, ${list("a")}];
        count = 0, origins = []${each(names, (_, j) => `, a${j} = []`, "")};
        return taken;
      },
    }`,
  );
}

export class Emitter {
  #outlets;
  #current;

  constructor(outlets, inputNames, current) {
    const all = new Map(outlets.map((given) => [given.name, outlet(given, inputNames, current)]));
    [this.#outlets, this.#current] = [[...all.values()], current];
    const first = (this.first = this.#outlets[0]);
    this.emit = (row, name) => {
      const chosen = name === undefined ? first : all.get(name);
      if (chosen === undefined) throw unknown("there is no output", String(name), [...all.keys()]);
      chosen.add(row);
      return HANDLED;
    };
  }

  // Takes from an iterator until there is a buffer's worth or the time is up. Says whether it has more.
  pump(iterator, maxRows, maxBytes, millis) {
    const [{ add }, current, end] = [this.first, this.#current, Date.now() + millis];
    for (let rows = 0; rows < maxRows && current.bytes < maxBytes; rows++) {
      const step = iterator.next();
      if (step.done) {
        if (step.value === undefined || step.value === HANDLED) return false;
        throw misuse("what a generator returns goes nowhere", "write `yield` before a row, or `yield*` before several");
      }
      if (step.value !== HANDLED) add(step.value);
      if ((rows < 64 || rows % 16 === 0) && Date.now() > end) break;
    }
    return true;
  }

  take() {
    this.#current.bytes = 0;
    return this.#outlets.map((outlet) => outlet.take());
  }
}

// One row of what was taken, as text for the error output.
export const record = ([, ...columns], row) =>
  columns
    .map((values) => (values[row] === null ? "" : show(values[row])))
    .join(",")
    .toWellFormed();
