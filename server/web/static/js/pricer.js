// Prices one contract from the calibration and model on show.

import { call } from "./api.js";
import { create, definitions, fill, find, input, table } from "./dom.js";
import { explained, fixed, named, percent } from "./format.js";

const form = find("pricer", HTMLFormElement);
let source = { calibration_id: "", model: "" };
let edited = false;
let asked = 0;

form.oninput = () => (edited = true);
form.onsubmit = (event) => {
  event.preventDefault();
  price();
};

/** Lets the pricer follow the smile again. */
export const forgetContract = () => (edited = false);

/**
 * Prices the user's contract or, until they type one, the at-the-money one of the smile on show.
 * @param {Calibration} calibration
 * @param {ModelResult} model
 * @param {QuoteRow[]} rows
 */
export function showPricer(calibration, model, rows) {
  source = { calibration_id: calibration.id, model: model.name };
  input("price-spot").placeholder = calibration.preparation.spot.toFixed(2);
  const [atTheMoney] = rows.toSorted((a, b) => Math.abs(a.strike - a.forward) - Math.abs(b.strike - b.forward));
  if (!edited && atTheMoney) {
    input("price-root").value = atTheMoney.root;
    input("price-expiry").value = atTheMoney.expiry;
    input("price-strike").value = String(atTheMoney.strike);
  }
  if (form.checkValidity()) price();
}

async function price() {
  const turn = ++asked;
  const contract = {
    root: input("price-root").value.trim().toUpperCase(),
    expiry: input("price-expiry").value,
    type: find("price-type", HTMLSelectElement).value,
    strike: input("price-strike").value,
  };
  const scenario = { spot: input("price-spot").value || 0 };
  const shown = await call("options:price", { ...source, contracts: [contract], scenario, include_greeks: true })
    .then(describe)
    .catch((error) => [create("p", { className: "bad" }, error.message)]);
  if (turn === asked) fill("priced", ...shown);
}

/** @param {Prices} reply */
function describe({ prices: [quote], jumps, events }) {
  if (quote.failure) throw new Error(explained(quote.failure));
  const { price, ex_event_price: exEvent, iv, ex_event_iv: exEventIV, greeks } = quote;
  const caveats = [
    quote.standard_error > 0 && `Monte Carlo standard error ${fixed(quote.standard_error, 3)}.`,
    quote.unremoved_events.length > 0 && `Still in the ex-event price: ${quote.unremoved_events.map((i) => named([events[i]])).join(", ")}.`,
    quote.extrapolated && "Extrapolated: the contract lies beyond the quotes that this model was fitted to.",
    quote.beyond_calendar && "The contract outlives the event calendar.",
  ];
  return [
    table(["", "With events", "Ex-event", "Event premium"], [
      ["Price", create("strong", { id: "price" }, fixed(price)), fixed(exEvent), fixed(price - exEvent)],
      ["Vol", percent(iv), percent(exEventIV), percent(iv && exEventIV && iv - exEventIV)],
    ]),
    create("dl", {}, ...definitions([
      ["Delta", fixed(greeks.delta, 3)],
      ["Gamma", fixed(greeks.gamma, 5)],
      ["Vega, 1 point", fixed(greeks.base_vega / 100)],
      ["Theta, decay", fixed(greeks.theta_decay)],
      ["Theta, event", fixed(greeks.theta_event)],
      ...greeks.jump_vegas.flatMap((vega, j) => (vega ? [[`${named(jumps[j].events)} +0.1%`, fixed(vega / 1000)]] : [])),
    ])),
    create("p", { className: "faint" }, caveats.filter(Boolean).join(" ")),
  ];
}
