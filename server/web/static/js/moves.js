// Each event's implied move with its interval, and the chosen one's density.

import { axis, blank, colour, draw } from "./chart.js";
import { choice, create, faint, fill, table } from "./dom.js";
import { day, fixed, instant, kinds, named, percent } from "./format.js";

/** @param {Jump} jump */
const isIdentified = (jump) => jump.status !== "JUMP_STATUS_UNIDENTIFIED";

/** @param {Jump} jump */
const isWeak = (jump) => jump.status === "JUMP_STATUS_INSIGNIFICANT";

/** @param {ModelResult} model */
export function showMoves(model) {
  const jumps = model.jumps.filter((jump) => isIdentified(jump) || jump.target);
  const hidden = model.jumps.filter((jump) => !jumps.includes(jump)).flatMap((jump) => jump.events);
  const widest = Math.max(...jumps.map((jump) => jump.sd_high ?? jump.sd));
  const rows = jumps.map((jump) => row(jump, widest));
  if (jumps.some(isWeak)) rows.push([faint("A move whose interval starts at 0 cannot be told from no move.")]);
  if (hidden.length > 0) rows.push([faint(`${hidden.length} more events are not isolated by any expiries, and stay in the surface.`)]);
  if (rows.length === 0) rows.push([faint("This model has no event jumps.")]);
  fill("moves", table(["Event", "Date", "Move", "Jump sd", "90% interval"], rows));
  showDensity(jumps.find((jump) => jump.target));
}

/** @param {Jump} jump @param {number} widest */
function row(jump, widest) {
  const name = choice({ type: "radio", name: "jump", checked: jump.target, title: kinds(jump.events), onchange: () => showDensity(jump) }, kinds(jump.events));
  const date = create("span", { title: `${instant(jump.events[0].time)} New York` }, day(jump.events[0].date));
  if (!isIdentified(jump)) return [name, date, faint("cannot be identified from these expiries")];
  const move = create(isWeak(jump) ? "span" : "strong", { title: "the expected absolute move" }, `±${percent(jump.expected_move)}`);
  return [name, date, move, percent(jump.sd), interval(jump, widest)];
}

/** @param {Jump} jump @param {number} widest */
function interval(jump, widest) {
  const { sd, sd_low: low, sd_high: high, at_bound } = jump;
  if (low == null || high == null) return faint(at_bound ? "none; at a bound" : "none");
  const weak = isWeak(jump);
  const [whisker, mark] = [create("i", {}), create("b", {})];
  whisker.style.left = percent(low / widest);
  whisker.style.width = percent((high - low) / widest);
  mark.style.left = percent(sd / widest);
  const range = create("span", { className: weak ? "range weak" : "range" }, whisker, mark);
  return create("span", {}, weak ? faint(`0–${percent(high)}`) : `${fixed(100 * low)}–${percent(high)}`, range);
}

/** @param {Jump | undefined} jump */
function showDensity(jump) {
  if (!jump?.density?.values.length || jump.sd === 0) {
    fill("density-of");
    blank("density", "No jump to draw.");
    return;
  }
  fill("density-of", `${named(jump.events)} · skew ${fixed(jump.skew)} · kurtosis ${fixed(jump.kurtosis)}`);
  const { log_returns: moves, values } = jump.density;
  const normal = moves.map((x) => Math.exp(-((x / jump.sd) ** 2) / 2) / (jump.sd * Math.sqrt(2 * Math.PI)));
  const value = (/** @type {unknown} */ _, /** @type {number} */ y) => fixed(y, 1);
  draw("density", `Density of the jump at ${named(jump.events)}`, {
    axes: [axis({ values: (_, ticks) => ticks.map((x) => percent(x, 1)) }), axis({ size: 34 })],
    series: [
      { label: "Move", value: (_, x) => percent(x) },
      { label: "Fitted", value, stroke: colour("event"), fill: colour("event", "22"), width: 2, points: { show: false } },
      { label: "Normal, same sd", value, stroke: colour("faint"), dash: [4, 4], points: { show: false } },
    ],
  }, [moves, values, normal]);
}
