// Numbers and times as a desk reads them. Times are New York's, wherever the browser is.

/** @param {number | null | undefined} x @param {number} [digits] */
export const fixed = (x, digits = 2) =>
  x == null ? "–" : x.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" });

/** @param {number | null | undefined} x a decimal @param {number} [digits] */
export const percent = (x, digits = 2) => (x == null ? "–" : `${fixed(100 * x, digits)}%`);

const timeZone = "America/New_York";
const instants = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" });
const days = new Intl.DateTimeFormat("en-US", { timeZone: "UTC", month: "short", day: "numeric" });

/** @param {string} time in RFC 3339 */
export const instant = (time) => instants.format(new Date(time));

/** @param {string} date such as 2026-03-11 */
export const day = (date) => days.format(new Date(date));

/** @param {Release[]} events */
export const kinds = (events) => events.map((event) => event.kind).join(" + ");

/** @param {Release[]} events */
export const named = (events) => `${kinds(events)} ${day(events[0].date)}`;

/** @param {Failure} failure */
export const explained = (failure) => [failure.cause, failure.cure].filter(Boolean).join("; ");

/** @param {string} value of an enum, such as JOB_STATE_RUNNING */
export const lastWord = (value) => value.slice(value.lastIndexOf("_") + 1).toLowerCase();
