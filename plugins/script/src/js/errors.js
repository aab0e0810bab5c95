// Errors with a code, and objects that refuse a misspelt name.

import { native } from "./native.js";

export const failure = (code, message, help) => Object.assign(new Error(message), { code, help });

export const misuse = (message, help) => failure("script.usage", message, help);

export function unknown(message, name, names, otherwise) {
  const near = native.nearest(name.toWellFormed(), names);
  const help = near ? `did you mean \`${near}\`?` : (otherwise ?? `there are ${names.slice(0, 40).join(", ")}`);
  return failure("script.unknown", `${message} \`${name}\``, help);
}

// A prototype for an object that has no other names than its own. Only a miss reaches it, so a hit costs nothing.
export function closed(message, names, otherwise) {
  const refuse = (name) => {
    throw unknown(message, String(name), names, otherwise);
  };
  // JavaScript itself looks for these on any object.
  const isProbed = (name) => typeof name === "symbol" || name === "toJSON" || name === "then" || name in {};
  return new Proxy(
    {},
    { get: (plain, name) => (isProbed(name) ? plain[name] : refuse(name)), set: (_, name) => refuse(name) },
  );
}

const shapes = [];

// QuickJS forgets a layout of fields that no object has, and makes it again for the next. This keeps one of each.
export function keepShapes(prototype, names) {
  for (let count = 0; count <= Math.min(names.length, 64); count++) {
    const object = Object.create(prototype);
    for (let index = 0; index < count; index++) object[names[index]] = null;
    shapes.push(object);
  }
}
