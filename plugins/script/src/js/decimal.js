// Exact decimal numbers: `units` times 10 to the power of minus `scale`.
//
// Most are small, and ../values/arithmetic.rs works on those. This is for the rest, in BigInts of any length.

import { failure, misuse, unknown } from "./errors.js";
import { native } from "./native.js";

const SAFE = BigInt(Number.MAX_SAFE_INTEGER);
const MAX_PLACES = 1000;
const SPELLING = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d{1,3}))?$/i;

// Whether to step away from zero, given how the rest compares with a half, the sign, and the last digit.
const MODES = new Map([
  ["half-up", (half) => half >= 0],
  ["half-even", (half, isNegative, isOdd) => half > 0 || (half === 0 && isOdd)],
  ["down", () => false],
  ["up", () => true],
  ["floor", (half, isNegative) => isNegative],
  ["ceiling", (half, isNegative) => !isNegative],
]);

export function Decimal(value) {
  return value instanceof Decimal ? value : from(value);
}

export const DECIMAL = (Decimal.prototype = native.decimalPrototype);

export const long = (units, scale) =>
  Object.create(DECIMAL, { units: { value: BigInt(units) }, scale: { value: scale } });
const small = native.quicken("make", long);
const make = (units, scale) => (units >= -SAFE && units <= SAFE ? small(Number(units), scale) : long(units, scale));
const unitsAt = (value, scale) => BigInt(value.units) * 10n ** BigInt(scale - value.scale);

// A script's constants come again with every row.
const parsed = new Map();

function from(value) {
  let known = parsed.get(value);
  if (known !== undefined) return known;
  if (Number.isSafeInteger(value)) return small(value, 0);
  if (typeof value === "bigint") return make(value, 0);
  if (parsed.size === 256) parsed.clear();
  parsed.set(value, (known = parse(value)));
  return known;
}

function parse(value) {
  if (Number.isInteger(value)) {
    throw failure("convert.invalid", "a number of 2^53 or more may have been rounded", "use a BigInt or a string");
  }
  const parts = ["string", "number"].includes(typeof value) && SPELLING.exec(String(value).trim());
  if (!parts) {
    const shown = typeof value === "string" ? JSON.stringify(value.slice(0, 60)) : String(value);
    throw failure("convert.invalid", `${shown} is not a decimal number`);
  }
  const [, sign, whole, fraction, exponent = 0] = parts;
  const [units, scale] = [BigInt(sign + whole + fraction), fraction.length - Number(exponent)];
  return scale >= 0 ? make(units, scale) : make(units * 10n ** BigInt(-scale), 0);
}

function add(a, b, sign) {
  const scale = Math.max(a.scale, b.scale);
  return make(unitsAt(a, scale) + sign * unitsAt(b, scale), scale);
}

const compare = (a, b) => Math.sign(Number(add(a, b, -1n).units));

function divide(a, b, places, mode = "half-up") {
  if (!Number.isInteger(places) || places < 0 || places > MAX_PLACES) {
    throw misuse(`give the decimal places to keep, from 0 to ${MAX_PLACES}`, "as in `total.dividedBy(count, 2)`");
  }
  if (!MODES.has(mode)) throw unknown("there is no rounding mode", String(mode), [...MODES.keys()]);
  const scale = Math.max(a.scale, b.scale);
  const [dividend, divisor] = [unitsAt(a, scale + places), unitsAt(b, scale)];
  if (divisor === 0n) throw failure("script.error", "division by zero");
  const [quotient, rest, isNegative] = [dividend / divisor, dividend % divisor, dividend < 0n !== divisor < 0n];
  const half = Math.sign(Number((rest < 0n ? -rest : rest) * 2n - (divisor < 0n ? -divisor : divisor)));
  const stepsAway = rest !== 0n && MODES.get(mode)(half, isNegative, quotient % 2n !== 0n);
  return make(stepsAway ? quotient + (isNegative ? -1n : 1n) : quotient, places);
}

const OPERATIONS = {
  plus: (a, b) => add(a, b, 1n),
  minus: (a, b) => add(a, b, -1n),
  times: (a, b) => make(BigInt(a.units) * BigInt(b.units), a.scale + b.scale),
  dividedBy: divide,
  compare,
  eq: (a, b) => compare(a, b) === 0,
  lt: (a, b) => compare(a, b) < 0,
  lte: (a, b) => compare(a, b) <= 0,
  gt: (a, b) => compare(a, b) > 0,
  gte: (a, b) => compare(a, b) >= 0,
};

const methods = {
  constructor: Decimal,

  round: native.quicken("round", function (places = 0, mode) {
    return divide(this, small(1, 0), places, mode);
  }),

  negated() {
    return this.times(-1);
  },

  abs() {
    return this.lt(0) ? this.negated() : this;
  },

  toFixed(places, mode) {
    return this.round(places, mode).toString();
  },

  toNumber() {
    return Number(this.toString());
  },

  toString() {
    const [text, scale] = [String(this.units), this.scale];
    const sign = text[0] === "-" ? "-" : "";
    const digits = text.slice(sign.length).padStart(scale + 1, "0");
    return scale === 0 ? text : `${sign}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  },

  toJSON() {
    return this.toString();
  },

  // An operator would make a float of it, and lose cents in silence.
  [Symbol.toPrimitive](hint) {
    if (hint === "string") return this.toString();
    throw misuse(
      "an operator cannot work on a decimal",
      "use its methods, as in `price.times(qty)`, `price.gt(100)` or `price.toNumber()`; for text write `${price}`",
    );
  },
};

for (const [name, operation] of Object.entries(OPERATIONS)) {
  const method = native.quicken(name, function (other, places, mode) {
    if (other instanceof Decimal) return operation(this, other, places, mode);
    return other === null && name === "eq" ? false : method.call(this, from(other), places, mode);
  });
  methods[name] = method;
}
for (const name of Reflect.ownKeys(methods)) Object.defineProperty(DECIMAL, name, { value: methods[name] });
for (const name of ["units", "scale"]) Object.defineProperty(DECIMAL, name, { get: native.quicken(name, () => NaN) });
