// The package's connections: databases, web servers and any that exchange messages.

import { closed, failure } from "./errors.js";
import { native } from "./native.js";
import { rowMaker, settled, table } from "./rows.js";
import { pairs } from "./world.js";

// The names of the parameters, or null where they go by position, and the values of each.
function bound(sql, sets) {
  const [first] = sets;
  const isAlike = (set) =>
    typeof set === "object" && set !== null && Object.keys(set).length === Object.keys(first).length;
  if (!sets.every(isAlike)) {
    throw failure("sql.parameters", "give the parameters as an array or an object, and as many each time");
  }
  let names = Object.keys(first);
  if (!Array.isArray(first) && Object.getPrototypeOf(first) !== Object.prototype) {
    // A row has more columns than the statement needs.
    const used = new Set(sql.toLowerCase().match(/(?<=(?<!:)[:@])[\p{L}\p{N}_]+/gu));
    names = names.filter((name) => used.has(name.toLowerCase()));
  }
  return [Array.isArray(first) ? null : names, names.map((name) => sets.map((set) => settled(set[name])))];
}

class Answer {
  constructor([status, headers, body]) {
    Object.assign(this, { status, ok: status >= 200 && status < 300, headers: {}, body });
    for (const [name, value] of headers) {
      const key = name.toLowerCase();
      this.headers[key] = Object.hasOwn(this.headers, key) ? `${this.headers[key]}, ${value}` : value;
    }
  }

  text() {
    return native.decode(this.body, /charset="?([\w-]+)/i.exec(this.headers["content-type"])?.[1] ?? "utf-8");
  }

  json() {
    return JSON.parse(this.text());
  }
}

class Connection {
  #name;

  constructor(name) {
    this.#name = name;
  }

  query(sql, parameters = []) {
    const [cursor, fields] = native.query(this.#name, sql, ...bound(sql, [parameters]));
    try {
      const [rows, add] = [table(fields), rowMaker(fields)];
      for (let next; (next = native.fetch(cursor));) add(rows, ...next);
      return rows;
    } finally {
      native.closeCursor(cursor);
    }
  }

  *stream(sql, parameters = []) {
    const [cursor, fields] = native.query(this.#name, sql, ...bound(sql, [parameters]));
    try {
      const add = rowMaker(fields);
      for (let next; (next = native.fetch(cursor));) yield* add([], ...next);
    } finally {
      native.closeCursor(cursor);
    }
  }

  execute(sql, parameters = []) {
    return this.executeMany(sql, [parameters]);
  }

  executeMany(sql, sets) {
    return sets.length === 0 ? 0 : native.execute(this.#name, sql, ...bound(sql, sets), sets.length);
  }

  request(method, target, { headers = {}, body, json } = {}) {
    if (json === undefined) return this.exchange("http", method, target, { headers, body });
    const hasType = Object.keys(headers).some((name) => name.toLowerCase() === "content-type");
    const typed = hasType ? headers : { "content-type": "application/json", ...headers };
    return this.exchange("http", method, target, { headers: typed, body: JSON.stringify(json) });
  }

  exchange(protocol, verb, target, { headers = {}, body = "" } = {}) {
    return new Answer(native.exchange(this.#name, protocol, verb, target, pairs(headers), body));
  }
}

export function connections(names) {
  const all = Object.create(closed("`connections` does not list", names, "if the script should use it, list it there"));
  names.forEach((name) => Object.defineProperty(all, name, { value: new Connection(name), enumerable: true }));
  return all;
}
