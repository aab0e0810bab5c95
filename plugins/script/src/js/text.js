// Text of any value, and text to and from bytes.

import { Decimal } from "./decimal.js";
import { isMoment } from "./moments.js";
import { native } from "./native.js";

export const textOf = (value) => (value instanceof Uint8Array ? value.toHex() : String(value));

// For people to read. Nothing makes it throw, not even an object that holds itself.
export function show(value, depth = 0) {
  if (typeof value === "string" && depth > 0) return JSON.stringify(value);
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  const isScalar = value instanceof Decimal || isMoment(value) || value instanceof Uint8Array || value instanceof Error;
  if (value === null || typeof value !== "object" || isScalar) return textOf(value);
  if (depth === 4) return "…";
  const inner = (item) => show(item, depth + 1);
  if (Array.isArray(value) || value instanceof Set) return `[${Array.from(value, inner).join(", ")}]`;
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return `{${entries.map(([name, item]) => `${show(name, typeof name === "string" ? 0 : 4)}: ${inner(item)}`).join(", ")}}`;
}

export class TextEncoder {
  encode(text) {
    return native.encode(text);
  }
}

export class TextDecoder {
  constructor(encoding = "utf-8") {
    this.encoding = encoding;
  }

  decode(bytes) {
    return native.decode(bytes, this.encoding);
  }
}
