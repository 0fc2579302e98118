// Builds elements. Strings always become text nodes, so no name in a file can become markup.

/** @typedef {Node | string} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...Child} children
 */
export function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${id}`);
  return element;
}

/** @param {string} id */
export const input = (id) => find(id, HTMLInputElement);

/** @param {string} id @param {...Child} children */
export const fill = (id, ...children) => find(id, HTMLElement).replaceChildren(...children);

/** @param {string} text */
export const faint = (text) => create("span", { className: "faint" }, text);

/**
 * A row with too few cells stretches its last one.
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const body = rows.map((row) => {
    const cells = row.map((cell) => create("td", {}, cell));
    if (row.length < headings.length) cells[row.length - 1].colSpan = headings.length - row.length + 1;
    return create("tr", {}, ...cells);
  });
  const head = create("tr", {}, ...headings.map((heading) => create("th", { scope: "col" }, heading)));
  return create("table", {}, create("thead", {}, head), create("tbody", {}, ...body));
}

/** @param {string[][]} pairs of a name and a value, for a dl */
export const definitions = (pairs) =>
  pairs.map(([name, value]) => create("div", {}, create("dt", { title: name }, name), create("dd", {}, value)));

/**
 * A radio button or a checkbox with its label.
 * @param {Partial<HTMLInputElement>} properties
 * @param {...Child} label
 */
export function choice(properties, ...label) {
  const box = document.createElement("input");
  Object.assign(box, properties);
  return create("label", { title: box.title }, box, ...label);
}

/** @param {string} text @param {boolean} [bad] */
export function showStatus(text, bad = false) {
  Object.assign(find("status", HTMLElement), { textContent: text, className: bad ? "bad" : "" });
}

/**
 * Wraps a handler so that its failure is shown.
 * @template {unknown[]} Arguments
 * @param {(...args: Arguments) => Promise<unknown>} action
 * @returns {(...args: Arguments) => Promise<unknown>}
 */
export const reporting = (action) => (...args) => action(...args).catch((error) => showStatus(error.message, true));

/**
 * Runs a refresh at once and then every so often while the page is in view.
 * A failure leaves the last state standing, and the next turn tries again.
 * @param {number} milliseconds
 * @param {() => Promise<unknown>} refresh
 */
export async function poll(milliseconds, refresh) {
  for (;;) {
    if (!document.hidden) await refresh().catch(console.warn);
    await new Promise((resume) => setTimeout(resume, milliseconds));
  }
}
