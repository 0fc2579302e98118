// One expiry's bids and asks, with the fitted smile with and without events.

import { axis, blank, colour, draw } from "./chart.js";
import { fixed } from "./format.js";

/** Strikes with less delta than this squeeze the part of the smile that trades. */
const nearDelta = 0.01;

/** @param {QuoteRow[]} rows of one expiry @param {boolean} withWings */
export function showSmile(rows, withWings) {
  const shown = rows
    .filter((row) => (row.type === "OPTION_TYPE_CALL") === row.strike >= row.forward && (withWings || Math.abs(row.delta) >= nearDelta))
    .sort((a, b) => a.strike - b.strike);
  if (shown.length === 0) {
    blank("smile", "This model covers no quotes of this expiry.");
    return;
  }
  const vols = (/** @type {(row: QuoteRow) => number | undefined} */ pick) => shown.map((row) => 100 * (pick(row) ?? NaN) || null);
  const value = (/** @type {unknown} */ _, /** @type {number} */ y) => fixed(y);
  const dots = (/** @type {string} */ label, /** @type {string} */ name, /** @type {import("uplot").Series.Points} */ points) =>
    ({ label, value, stroke: colour(name), paths: () => null, points: { show: true, ...points } });
  const quoted = { size: 3, width: 0, fill: colour("faint") };
  draw("smile", "Implied volatility by strike", {
    axes: [axis({ values: (_, ticks) => ticks.map(String) }), axis({ size: 38 })],
    series: [
      { label: "Strike", value: (_, strike) => strike ?? "–" },
      { label: "Fit", value, stroke: colour("event"), width: 1.5, points: { show: false } },
      { label: "Ex-event", value, stroke: colour("base"), width: 1.5, dash: [5, 3], points: { show: false } },
      dots("Bid", "faint", quoted),
      dots("Ask", "faint", quoted),
      dots("Held out", "held", { size: 8, width: 1.2, fill: "transparent" }),
    ],
  }, [
    shown.map((row) => row.strike),
    vols((row) => row.iv),
    vols((row) => row.ex_event_iv),
    vols((row) => row.bid_iv),
    vols((row) => row.ask_iv),
    vols((row) => (row.held_out ? row.mid_iv : undefined)),
  ]);
}
