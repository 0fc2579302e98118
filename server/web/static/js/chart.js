// Draws uPlot charts that follow their box's size and the colour scheme.

import { create, fill, find } from "./dom.js";

/** @typedef {import("uplot")} Plot */

const legendHeight = 20;
export const fontFamily = "system-ui, sans-serif";

/** @type {Map<Element, {plot: Plot, drawAgain: () => void}>} */
const plots = new Map();

/** @param {Element} box */
const sizeOf = (box) => ({ width: box.clientWidth, height: box.clientHeight - legendHeight });

const resizes = new ResizeObserver((entries) => entries.forEach(({ target }) => plots.get(target)?.plot.setSize(sizeOf(target))));
matchMedia("(prefers-color-scheme: dark)").onchange = () => [...plots.values()].forEach(({ drawAgain }) => drawAgain());

/**
 * Returns a function that reads a colour of the style sheet when it is drawn.
 * @param {string} name
 * @param {string} [opacity] as two hex digits
 */
export const colour = (name, opacity = "") => () => getComputedStyle(document.body).getPropertyValue(`--${name}`) + opacity;

/** @param {import("uplot").Axis} [options] @returns {import("uplot").Axis} */
export const axis = (options) => ({
  stroke: colour("faint"),
  font: `11px ${fontFamily}`,
  grid: { stroke: colour("rule"), width: 1 },
  ticks: { show: false },
  size: 22,
  ...options,
});

/** Shows a sentence in place of a chart. @param {string} id @param {string} text */
export function blank(id, text) {
  const box = find(id, HTMLElement);
  plots.get(box)?.plot.destroy();
  plots.delete(box);
  fill(id, ...(text ? [create("p", {}, text)] : []));
  return box;
}

/**
 * @param {string} id
 * @param {string} description for a screen reader
 * @param {Omit<import("uplot").Options, "width" | "height">} options
 * @param {import("uplot").AlignedData} data
 */
export function draw(id, description, options, data) {
  const box = blank(id, "");
  const plot = new uPlot({ ...sizeOf(box), pxAlign: false, scales: { x: { time: false } }, cursor: { y: false }, ...options }, data, box);
  Object.assign(plot.ctx.canvas, { role: "img", ariaLabel: description });
  plots.set(box, { plot, drawAgain: () => draw(id, description, options, data) });
  resizes.observe(box);
}
