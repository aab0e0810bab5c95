// Gives a script its globals and calls its functions. The exports are what Rust uses.

import { connections } from "./connections.js";
import { Decimal } from "./decimal.js";
import { Emitter, HANDLED } from "./emitting.js";
import { failure, misuse } from "./errors.js";
import { files } from "./files.js";
import { failRow, plainLoop, requireCurrent, transformLoop } from "./loops.js";
import { PlainDate, PlainTime, Timestamp } from "./moments.js";
import { native } from "./native.js";
import { TextDecoder, TextEncoder, show } from "./text.js";
import { console, events, variables } from "./world.js";

export { DECIMAL, long as longDecimal } from "./decimal.js";
export { record } from "./emitting.js";
export { UNCHANGED } from "./loops.js";
export { DATE, TIME, TIMESTAMP } from "./moments.js";
export const toBigInt = BigInt;

// The row that `processRow` has in hand, and what can be done with it.
const current = { index: -1, decided: -1, bytes: 0, send: null, drop: null };
let kind, hooks, loop, onResult, emitter, remaining;

function rejection(reason, { column, code = "script.rejected" }) {
  return Object.assign(failure(code, reason === undefined ? "the script rejected the row" : show(reason)), { column });
}

const verbs = {
  send(output, ...more) {
    if (current.index < 0) requireCurrent(current, "send");
    current.send(output);
    for (let index = 0; index < more.length; index++) current.send(more[index]);
  },

  drop() {
    if (current.index < 0) requireCurrent(current, "drop");
    current.drop();
  },

  reject(reason, details = {}) {
    if (kind === "source") {
      const raw = details.raw === undefined ? undefined : show(details.raw).toWellFormed();
      failRow(emitter.first.count(), rejection(reason, details), raw);
      return emitter.emit({});
    }
    requireCurrent(current, "reject");
    failRow(current.index, rejection(reason, details));
    current.decided = current.index;
    return HANDLED;
  },
};

const VERBS_OF = {
  task: [],
  source: ["emit", "reject"],
  transform: ["send", "drop", "reject"],
  reshape: ["emit", "reject"],
  destination: ["reject"],
};

export function prepare(shape) {
  kind = shape.kind;
  if (shape.outlets) emitter = new Emitter(shape.outlets, shape.row?.all ?? [], current);
  if (shape.row) loop = (kind === "transform" ? transformLoop : plainLoop)(shape, current);
  verbs.emit = emitter?.emit;
  for (const [name, verb] of Object.entries(verbs)) {
    const owners = Object.keys(VERBS_OF).filter((other) => VERBS_OF[other].includes(name));
    const refuse = () => {
      throw misuse(`a \`script-${kind}\` has no \`${name}\``, `it is for script-${owners.join(", script-")}`);
    };
    globalThis[name] = owners.includes(kind) ? verb : refuse;
  }
  Object.assign(globalThis, {
    variables: variables(shape.variables),
    connections: connections(shape.connections),
    files: files(shape.files),
    console,
    events,
    Decimal,
    PlainDate,
    PlainTime,
    Timestamp,
    TextEncoder,
    TextDecoder,
    sha256: native.sha256,
    sleep: native.sleep,
  });
}

const isGenerator = (hook) => hook?.[Symbol.toStringTag] === "GeneratorFunction";

function check(name, mayYield) {
  const hook = hooks[name];
  if (hook === null || (mayYield && isGenerator(hook))) return;
  if (typeof hook !== "function") throw misuse(`\`${name}\` must be a function`);
  if (hook[Symbol.toStringTag] !== undefined) {
    const help = isGenerator(hook)
      ? "write it without `*`"
      : "write it without `async`: every call here waits by itself";
    throw misuse(`\`${name}\` must be a plain function`, help);
  }
}

function emitAll(rows) {
  for (const row of rows) if (row !== HANDLED) emitter.first.add(row);
}

const isArrow = (hook) => !Object.hasOwn(hook, "prototype");
const looksLikeRows = (value) => Array.isArray(value) || (value !== null && Object.getPrototypeOf(value) === Object.prototype);

// An arrow function returns its last value by accident, unless that is a row. Any other means something by it.
function refuseResult(result, isOwnRow) {
  if (result === HANDLED || (isOwnRow && kind !== "reshape")) return;
  if (isArrow(hooks.processRow) && !isOwnRow && !looksLikeRows(result)) return;
  const ways = VERBS_OF[kind].map((verb) => `\`${verb}\``).join(", ");
  throw misuse(
    "what `processRow` returns goes nowhere",
    `${kind === "transform" ? "change the row, and " : ""}use ${ways}; to return nothing, put its body in braces`,
  );
}

export function begin(given) {
  if (kind === "task") return;
  hooks = given;
  check("before", false);
  check(kind === "source" ? "rows" : "processRow", emitter !== undefined);
  check("after", emitter !== undefined);
  onResult = isGenerator(hooks.processRow) ? emitAll : refuseResult;
  hooks.before?.();
}

export const process = (columns, count) => loop(hooks.processRow, onResult, columns, count);

export function end() {
  hooks.after?.();
}

function rowsOf(name) {
  const rows = hooks[name]?.();
  if (rows === undefined || rows === HANDLED) return [].values();
  if (name === "after" && !isGenerator(hooks.after)) {
    if (!looksLikeRows(rows)) return [].values();
    throw misuse("what `after` returns goes nowhere", "write `function* after()`, and `yield*` the rows");
  }
  if (typeof rows === "object" && rows?.[Symbol.iterator]) return rows[Symbol.iterator]();
  throw misuse("`rows` must be a generator, or return an array of rows");
}

// The functions whose rows are still to come, and the iterator of the first.
let iterator;

export function pump(maxRows, maxBytes, millis) {
  remaining ??= kind === "source" ? ["rows", "after"] : ["after"];
  iterator ??= rowsOf(remaining.shift());
  if (!emitter.pump(iterator, maxRows, maxBytes, millis)) iterator = undefined;
  return iterator !== undefined || remaining.length > 0;
}

export const take = () => emitter.take();
