// Variance per business day between expiries, with the events' part standing on the rest.

import { axis, blank, colour, draw, fontFamily } from "./chart.js";
import { day, fixed, kinds } from "./format.js";

const percentSquared = 1e4;

/** @param {Calibration} calibration @param {ModelResult} model */
export function showVariance(calibration, model) {
  if (model.variances.length === 0) {
    blank("variance", "No term structure to draw.");
    return;
  }
  const expiries = calibration.preparation.expiries;
  const perDay = (/** @type {"variance" | "ex_event_variance"} */ field) =>
    model.variances.map((term, i) => {
      const before = model.variances[i - 1];
      return (percentSquared * (term[field] - (before?.[field] ?? 0))) / (term.business_days - (before?.business_days ?? 0));
    });
  const [total, base] = [perDay("variance"), perDay("ex_event_variance")];
  const labels = expiries.map(() => "");
  for (const jump of model.jumps.filter(({ sd }) => sd > 0)) {
    const first = expiries.findIndex((expiry) => Date.parse(expiry.fixing_time) >= Date.parse(jump.events[0].time));
    if (first >= 0) labels[first] = kinds(jump.events).slice(0, 16);
  }
  const dateAt = (/** @type {number | null} */ i) => (i != null && expiries[i] ? day(expiries[i].date) : "");
  const bars = (/** @type {string} */ label, /** @type {string} */ name) => /** @type {import("uplot").Series} */ ({
    label, fill: colour(name), width: 0, points: { show: false }, value: (_, y) => fixed(y),
    paths: uPlot.paths.bars?.({ size: [0.72, 40] }),
  });
  draw("variance", "Variance per business day in each interval between expiries", {
    scales: { x: { time: false, range: (_, low, high) => [low - 0.6, high + 0.6] }, y: { range: (_, low, high) => [Math.min(low, 0), 1.15 * high] } },
    pxAlign: true,
    cursor: { y: false, points: { show: false } },
    axes: [axis({ values: (_, ticks) => ticks.map(dateAt), incrs: [1, 2, 3, 5, 10, 20], grid: { show: false } }), axis({ size: 38 })],
    series: [{ label: "To", value: (_, i) => expiries[i]?.date ?? "–" }, bars("With events", "event"), bars("Ex-event", "base")],
    hooks: { draw: [(plot) => labelBars(plot, labels, total)] },
  }, [total.map((_, i) => i), total, base]);
}

/** @param {import("uplot")} plot @param {string[]} labels @param {number[]} heights */
function labelBars(plot, labels, heights) {
  const { ctx } = plot;
  ctx.save();
  Object.assign(ctx, { fillStyle: colour("ink")(), font: `${10 * uPlot.pxRatio}px ${fontFamily}`, textAlign: "center", textBaseline: "bottom" });
  let taken = plot.bbox.left - 20;
  labels.forEach((label, i) => {
    const [x, half] = [plot.valToPos(i, "x", true), ctx.measureText(label).width / 2];
    if (label && x - half > taken) {
      ctx.fillText(label, x, plot.valToPos(heights[i], "y", true) - 2);
      taken = x + half;
    }
  });
  ctx.restore();
}
