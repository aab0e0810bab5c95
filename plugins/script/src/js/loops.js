// The loops that give rows to `processRow`. Each takes an array for each column that is read, and their length.

import { failure, misuse, unknown } from "./errors.js";
import { native } from "./native.js";
import { each, field, generate, quoted, rowPrototype, settled, settling } from "./rows.js";

// Stands for a value that is as it came in.
export const UNCHANGED = Symbol("unchanged");

export function failRow(index, error, raw) {
  if (!native.failRow(index, error, raw)) throw error;
}

export function requireCurrent(current, action) {
  if (current.index < 0) throw misuse(`\`${action}\` is for the row that \`processRow\` has in hand`);
}

// `around` has source text for the start of the loop's function, the end of each row and the end of the function.
function loop({ read, blank, all, isReused }, current, values, around) {
  const prototype = rowPrototype([...read.map(({ name }) => name), ...blank], all);
  return generate(
    { ...values, create: Object.create, prototype, current, failRow },
    `return (processRow, onResult, columns, count) => {
      var ${each(read, (_, j) => `c${j} = columns[${j}],`)} i, result, row = create(prototype);
      ${around.start ?? ""}
      for (i = 0; i < count; i++) {
        ${isReused ? "" : "row = create(prototype);"}
        ${each(read, ({ name }, j) => `${field("row", name)} = c${j}[i];`)}
        ${each(blank, (name) => `${field("row", name)} = null;`)}
        current.index = i;
        try {
          result = processRow(row);
          if (result !== undefined) onResult(result, result === row);
          ${around.row ?? ""}
        } catch (error) {
          failRow(i, error);
        }
      }
      current.index = -1;
      ${around.end ?? ""}
    }`,
  );
}

export const plainLoop = (shape, current) => loop(shape.row, current, {}, {});

// Source text that copies the row's values for output `k`, so that no later change reaches them.
function snapshot({ row, written, declared }, k) {
  const store = ({ name, type }, j) => {
    if (j < declared) return `w${k}_${j}[i] = ${settling(type, field("row", name))};`;
    const original = `c${row.read.findIndex((column) => column.name === name)}[i]`;
    // Bytes can change in place, and -0 equals 0.
    const otherZero = type.startsWith("float") ? `|| (!value && 1 / value !== 1 / ${original})` : "";
    const hidden = type === "binary" ? "|| value !== null" : otherZero;
    return `if ((value = ${field("row", name)}) !== ${original} ${hidden}) {
      (w${k}_${j} ??= filled(count, UNCHANGED))[i] = ${settling(type, "value")};
    }`;
  };
  return `${each(written, store)} sent${k}[i] = 1;`;
}

// Gives the rows that were dropped, and for each output the rows that were sent and an array or null for each column.
// `current.decided` is the last row that was sent, dropped or rejected.
export function transformLoop(shape, current) {
  const { written, declared, outputs } = shape;
  const values = {
    UNCHANGED,
    settled,
    filled: (count, value) => new Array(count).fill(value),
    noOutput: (name) => unknown("there is no output", String(name), outputs),
    twice: (name) =>
      misuse(`the row was sent to \`${name}\` twice`, "to make several rows of one, use a `script-reshape`"),
    both: () => misuse("the row was both dropped and sent", "`drop` does not end the function: write `return drop()`"),
    lost: () =>
      failure("script.unsent", "the row was sent to no output", "end each way through with `send`, `drop` or `reject`"),
  };
  const arrays = (k) => each(written, (_, j) => `, w${k}_${j} = ${j < declared ? "filled(count, null)" : "null"}`, "");
  const start = `var value, dropped = new Uint8Array(count);
    ${each(outputs, (_, k) => `var sent${k} = new Uint8Array(count) ${arrays(k)};`)}
    current.decided = -1;
    current.send = (name) => {
      if (dropped[i]) throw both();
      switch (name) {
        ${each(outputs, (name, k) => `case ${quoted(name)}: if (sent${k}[i]) throw twice(name); ${snapshot(shape, k)} break;`)}
        default: throw noOutput(name);
      }
      current.decided = i;
    };
    current.drop = () => {
      if (${each(outputs, (_, k) => `sent${k}[i]`, "||")}) throw both();
      dropped[i] = 1;
      current.decided = i;
    };`;
  const row = `if (current.decided !== i) { ${outputs.length === 1 ? snapshot(shape, 0) : "throw lost();"} }`;
  const results = each(outputs, (_, k) => `[sent${k} ${each(written, (_, j) => `, w${k}_${j}`, "")}]`, ",");
  return loop(shape.row, current, values, { start, row, end: `return [dropped, ${results}];` });
}
