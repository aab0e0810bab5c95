// The files and folders that the properties name, and those beneath them.

import { closed, misuse } from "./errors.js";
import { native } from "./native.js";

class File {
  // A name under `files`, and then each path that `child` was given.
  #parts;

  constructor(parts) {
    this.#parts = parts;
    this.path = native.path(parts);
    this.name = this.path.replace(/\/+$/, "").split("/").at(-1);
  }

  static #partsOf(file) {
    if (file instanceof File) return file.#parts;
    throw misuse("the target must be one of `files`, or its `child`");
  }

  toString() {
    return this.path;
  }

  child(path) {
    return new File([...this.#parts, String(path)]);
  }

  list() {
    return native.list(this.#parts).map((name) => this.child(name));
  }

  info() {
    const found = native.inspect(this.#parts);
    return found ? { isFolder: found[0], size: found[1], modified: found[2] } : null;
  }

  *#pieces(encoding) {
    const reader = native.openFile(this.#parts, encoding);
    try {
      for (let piece; (piece = native.readFile(reader)) !== undefined;) yield piece;
    } finally {
      native.closeFile(reader);
    }
  }

  text(encoding = "utf-8") {
    return [...this.#pieces(encoding)].join("");
  }

  bytes() {
    const pieces = [...this.#pieces(null)];
    const all = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
    pieces.reduce((start, piece) => (all.set(piece, start), start + piece.length), 0);
    return all;
  }

  *lines(encoding = "utf-8") {
    let [rest, afterReturn] = ["", false];
    for (const piece of this.#pieces(encoding)) {
      const text = afterReturn && piece.startsWith("\n") ? piece.slice(1) : piece;
      const lines = text.replaceAll("\r\n", "\n").replaceAll("\r", "\n").split("\n");
      lines[0] = rest + lines[0];
      [rest, afterReturn] = [lines.pop(), piece.endsWith("\r")];
      yield* lines;
    }
    if (rest !== "") yield rest;
  }

  write(data) {
    native.writeFile(this.#parts, data, false);
  }

  append(data) {
    native.writeFile(this.#parts, data, true);
  }

  finish() {
    native.finishFile(this.#parts);
  }

  makeFolder() {
    native.makeFolder(this.#parts);
  }

  remove() {
    native.removeFile(this.#parts);
  }

  copyTo(target, { replace = false } = {}) {
    native.copyFile(this.#parts, File.#partsOf(target), replace);
  }

  moveTo(target, { replace = false } = {}) {
    native.moveFile(this.#parts, File.#partsOf(target), replace);
  }
}

export function files(names) {
  const all = Object.create(closed("`files` does not list", names, "if the script should use it, name its path there"));
  names.forEach((name) => Object.defineProperty(all, name, { value: new File([name]), enumerable: true }));
  return all;
}
