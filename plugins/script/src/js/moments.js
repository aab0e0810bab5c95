// Dates and times, as `days` from 1970-01-01 and `nanos` from midnight. A Date has only milliseconds, and a zone.

import { failure, keepShapes, misuse, unknown } from "./errors.js";
import { native } from "./native.js";

const [DAY_MILLIS, DAY_NANOS, FIRST_DAY, LAST_DAY] = [864e5, 864e11, -719162, 2932896];
const CLOCK_UNITS = { hours: 36e11, minutes: 6e10, seconds: 1e9, milliseconds: 1e6 };
const DATE_UNITS = ["years", "months", "days"];

const calendar = (days) => new Date(days * DAY_MILLIS);

// Months and days past their ends carry over.
const daysOf = (year, month, day) => new Date(0).setUTCFullYear(year, month - 1, day) / DAY_MILLIS;

function checked(days) {
  if (days >= FIRST_DAY && days <= LAST_DAY) return days;
  throw failure("convert.overflow", "years run from 1 to 9999");
}

function make(prototype, days, nanos, utc) {
  const moment = Object.create(prototype);
  if (prototype !== TIME) moment.days = checked(days);
  if (prototype !== DATE) moment.nanos = nanos;
  if (prototype === TIMESTAMP) moment.utc = utc;
  return moment;
}

function checkAmounts(amounts, units) {
  if (typeof amounts !== "object") throw misuse("give the amounts by their units", "as in `plus({ days: 1 })`");
  for (const [unit, amount] of Object.entries(amounts)) {
    if (!units.includes(unit)) throw unknown("it has no unit", unit, units);
    if (!Number.isSafeInteger(amount)) throw failure("convert.invalid", `${amount} is not a whole number of ${unit}`);
  }
}

// A day that the new month lacks becomes its last.
function laterDay(from, { years = 0, months = 0, days = 0 }) {
  if (years === 0 && months === 0) return from.days + days;
  const [year, month] = [from.year + years, from.month + months];
  return Math.min(daysOf(year, month, from.day), daysOf(year, month + 1, 0)) + days;
}

class Moment {
  toString() {
    return this.format();
  }

  toJSON() {
    return this.format();
  }

  // Canonical text sorts as time does, so `<` and `>` work, also against a string.
  valueOf() {
    return this.format();
  }

  eq(other) {
    return other !== null && this.format() === String(other);
  }
}

const getters = (prototype, fields) =>
  Object.entries(fields).forEach(([name, read]) =>
    Object.defineProperty(prototype, name, {
      get() {
        return read(this);
      },
    }),
  );

export class PlainDate extends Moment {
  constructor(year, month, day) {
    super();
    this.days = daysOf(year, month, day);
    if (this.year !== year || this.month !== month || this.day !== day) {
      throw failure("convert.invalid", `${year}-${month}-${day} is not on the calendar`);
    }
    checked(this.days);
  }

  static parse(text, format) {
    return native.parseMoment("date", format, text);
  }

  format(format) {
    return native.formatMoment("date", format, this.days, 0);
  }

  plus(amounts) {
    checkAmounts(amounts, DATE_UNITS);
    return make(DATE, laterDay(this, amounts));
  }

  daysUntil(other) {
    return (other instanceof PlainDate ? other : PlainDate.parse(String(other))).days - this.days;
  }
}

export class PlainTime extends Moment {
  constructor(hour = 0, minute = 0, second = 0, nanosecond = 0) {
    super();
    const isBelow = (part, end) => Number.isInteger(part) && part >= 0 && part < end;
    if (!(isBelow(hour, 24) && isBelow(minute, 60) && isBelow(second, 60) && isBelow(nanosecond, 1e9))) {
      throw failure("convert.invalid", `no clock shows ${hour}:${minute}:${second} and ${nanosecond} ns`);
    }
    this.nanos = ((hour * 60 + minute) * 60 + second) * 1e9 + nanosecond;
  }

  static parse(text, format) {
    return native.parseMoment("time", format, text);
  }

  format(format) {
    return native.formatMoment("time", format, 0, this.nanos);
  }
}

export class Timestamp extends Moment {
  constructor(date, time = new PlainTime()) {
    super();
    if (!(date instanceof PlainDate && time instanceof PlainTime)) {
      throw misuse("a Timestamp is made of a PlainDate and a PlainTime", "for text use `Timestamp.parse`");
    }
    if (time.nanos % 100 !== 0) throw failure("convert.truncation", "a timestamp holds 7 digits of a second");
    Object.assign(this, { days: date.days, nanos: time.nanos, utc: false });
  }

  static parse(text, format) {
    const hasZone = format === undefined ? /:\d\d.*([+-]\d|z$|utc|gmt)/i.test(text) : /%:?z/.test(format);
    return native.parseMoment(hasZone ? "timestamptz" : "timestamp(7)", format, text);
  }

  static fromDate(date) {
    const millis = date.getTime();
    if (Number.isNaN(millis)) throw failure("convert.invalid", "the Date is invalid");
    const days = Math.floor(millis / DAY_MILLIS);
    return make(TIMESTAMP, days, (millis - days * DAY_MILLIS) * 1e6, true);
  }

  static now() {
    return Timestamp.fromDate(new Date());
  }

  get date() {
    return make(DATE, this.days);
  }

  get time() {
    return make(TIME, 0, this.nanos);
  }

  format(format) {
    return native.formatMoment(this.utc ? "timestamptz" : "timestamp(7)", format, this.days, this.nanos);
  }

  plus(amounts) {
    checkAmounts(amounts, [...DATE_UNITS, ...Object.keys(CLOCK_UNITS)]);
    let [days, nanos] = [laterDay(this, amounts), this.nanos];
    for (const [unit, size] of Object.entries(CLOCK_UNITS)) {
      const [amount, inDay] = [amounts[unit] ?? 0, DAY_NANOS / size];
      days += Math.trunc(amount / inDay);
      nanos += (amount % inDay) * size;
    }
    const carry = Math.floor(nanos / DAY_NANOS);
    return make(TIMESTAMP, days + carry, nanos - carry * DAY_NANOS, this.utc);
  }

  secondsUntil(other) {
    const end = other instanceof Timestamp ? other : Timestamp.parse(String(other));
    return (end.days - this.days) * 86400 + (end.nanos - this.nanos) / 1e9;
  }

  toDate() {
    return new Date(this.days * DAY_MILLIS + Math.floor(this.nanos / 1e6));
  }
}

export const [DATE, TIME, TIMESTAMP] = [PlainDate.prototype, PlainTime.prototype, Timestamp.prototype];

for (const prototype of [DATE, TIMESTAMP]) {
  getters(prototype, {
    year: ({ days }) => calendar(days).getUTCFullYear(),
    month: ({ days }) => calendar(days).getUTCMonth() + 1,
    day: ({ days }) => calendar(days).getUTCDate(),
    weekday: ({ days }) => (((days % 7) + 10) % 7) + 1,
  });
}
for (const prototype of [TIME, TIMESTAMP]) {
  getters(prototype, {
    hour: ({ nanos }) => Math.floor(nanos / 36e11),
    minute: ({ nanos }) => Math.floor(nanos / 6e10) % 60,
    second: ({ nanos }) => Math.floor(nanos / 1e9) % 60,
    nanosecond: ({ nanos }) => nanos % 1e9,
  });
}
keepShapes(DATE, ["days"]);
keepShapes(TIME, ["nanos"]);
keepShapes(TIMESTAMP, ["days", "nanos", "utc"]);

export const isMoment = (value) => value instanceof Moment;
