"""The published non-spanning protocol in NumPy and SciPy: an oracle and a speed baseline.

    python protocol.py EVENTS.csv DIR [--fits OUT.csv] [--rows OUT.csv]

DIR holds index.csv (kind,event_date,file) and one quote file per event. Prints the pooled
held-out table and a JSON line with the mean seconds that an event's surface, gaussian
and mixture fits take. Gradients are analytic and vectorised, so that
the baseline is a fair one. `--fits` writes each event's losses and surface coefficients;
`--rows` writes every screened quote with its role, forward and model prices.
"""

import argparse
import hashlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import OptimizeResult, minimize
from scipy.special import expit, ndtr

RATE = 0.04

type Array = NDArray[np.float64]
type Objective = Callable[[Array], tuple[float, Array]]


def records(table: pd.DataFrame) -> Iterator[Any]:
    """The rows, with their columns as attributes."""
    return iter(table.itertuples())


def black(forward: Array, strike: Array, variance: Array, sign: Array) -> tuple[Array, Array, Array]:
    """Undiscounted price and its derivatives in forward and total variance; sign is +1 for calls."""
    sd = np.sqrt(variance)
    d = np.log(forward / strike) / sd + sd / 2
    delta = sign * ndtr(sign * d)
    price = forward * delta - sign * strike * ndtr(sign * (d - sd))
    return price, delta, forward * np.exp(-d * d / 2) / (2 * sd * np.sqrt(2 * np.pi))


def implied_vol(q: pd.DataFrame, price: Array) -> Array:
    low, high = np.full(len(q), 1e-6), np.full(len(q), 10.0)
    forward, strike, tau, sign, discount = (q[c].to_numpy() for c in ("forward", "strike", "tau", "sign", "discount"))
    for _ in range(55):
        mid = (low + high) / 2
        above = discount * black(forward, strike, mid * mid * tau, sign)[0] > price
        low, high = np.where(above, low, mid), np.where(above, mid, high)
    return np.where((low > 1e-5) & (high < 9.9), low, np.nan)


def parity_forward(chain: pd.DataFrame) -> float:
    """Median parity forward over the seven strikes where call and put are closest in price."""
    mids = chain.pivot_table(index="strike", columns="type", values="mid").dropna()
    if mids.shape[1] < 2 or len(mids) < 3:
        return np.nan
    gap = mids.C - mids.P
    nearest = gap.abs().nsmallest(7).index
    return float(np.median(nearest + gap[nearest] / chain.discount.iloc[0]))


def screen(quotes: pd.DataFrame) -> pd.DataFrame:
    q = quotes[(quotes.root == "SPXW") & (quotes.bid > 0) & (quotes.ask >= quotes.bid)].copy()
    q["tau"] = (pd.to_datetime(q.expiry) - pd.Timestamp(q.quote_time.iloc[0][:10])).dt.days / 365
    q = q[q.tau > 0]
    q["mid"], q["discount"], q["sign"] = (q.bid + q.ask) / 2, np.exp(-RATE * q.tau), np.where(q.type == "C", 1.0, -1.0)
    q["forward"] = q.expiry.map({expiry: parity_forward(chain) for expiry, chain in q.groupby("expiry")})
    q["k"] = np.log(q.strike / q.forward)
    at_the_money = q.k.abs() == q.k.abs().groupby(q.expiry).transform("min")
    q = q[((q.ask - q.bid) / q.mid <= 0.6) & (q.k.abs() <= 0.35) & ((q.sign * q.k >= 0) | at_the_money)].copy()
    q["iv"] = implied_vol(q, q.mid.to_numpy())
    return q.dropna(subset="iv")


def assign_roles(q: pd.DataFrame, event_date: str, next_event_date: str) -> pd.DataFrame:
    """Every fourth spanning quote of each moneyness bin and type, in hash order, is held out."""
    last = str((pd.Timestamp(event_date) + pd.Timedelta(days=5)).date())
    q = q[(q.expiry <= last) & (q.expiry < next_event_date)].copy()
    keys = [f"{event_date}|{r.quote_time[:10]}|{r.expiry}|{r.type}|{r.strike:g}" for r in records(q)]
    q["order"] = [hashlib.sha256(key.encode()).hexdigest() for key in keys]
    spanning = q[q.expiry >= event_date].sort_values("order")
    rank = spanning.groupby([np.digitize(spanning.k, [-0.05, -0.02, 0, 0.02, 0.05]), spanning.type]).cumcount()
    q["role"] = "non-spanning"
    q.loc[spanning.index, "role"] = np.where(rank % 4 == 1, "held-out", "training")
    return q.drop(columns="order")


class Quotes:
    """A set of quotes as arrays, with the calibration loss on them."""

    def __init__(self, q: pd.DataFrame) -> None:
        self.forward, self.strike, self.tau, self.sign, self.discount, self.mid, self.k = (
            q[name].to_numpy() for name in ("forward", "strike", "tau", "sign", "discount", "mid", "k")
        )
        spread, iv = np.maximum((q.ask - q.bid).to_numpy(), 1e-4), q.iv.to_numpy()
        self.scale = np.maximum(spread, 0.02 * self.mid)
        vega = self.discount * black(self.forward, self.strike, iv * iv * self.tau, self.sign)[2] * 2 * iv * self.tau
        liquidity = vega / (spread / self.mid)
        self.weight = np.clip(liquidity / np.median(liquidity), 0.2, 5)
        t, k = self.tau * 365 / 30, self.k
        self.basis = np.stack([np.ones_like(k), k, k * k, t, np.sqrt(t), k * t, t * t], 1)

    def loss(self, price: Array) -> tuple[float, Array]:
        """The weighted Huber loss and its derivative in each price."""
        r = (price - self.mid) / self.scale
        clipped = np.clip(r, -3, 3)
        return float(self.weight @ (clipped * (r - clipped / 2))), self.weight * clipped / self.scale

    def variance(self, beta: Array) -> Array:
        variance: Array = self.tau * np.exp(np.clip(self.basis @ beta, 2 * np.log(0.03), 0))
        return variance

    def price(self, variance: Array, shift: Array | float = 1.0) -> list[Array]:
        return [self.discount * x for x in black(self.forward * shift, self.strike, variance, self.sign)]


def solve(
    objective: Objective, start: Sequence[float], bounds: Sequence[tuple[float, float]] | None = None
) -> OptimizeResult:
    return minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 500})


def fit_surface(q: Quotes, start_vol: float) -> OptimizeResult:
    def objective(beta: Array) -> tuple[float, Array]:
        log_rate, w = q.basis @ beta, q.variance(beta)
        price, _, by_variance = q.price(w)
        value, by_price = q.loss(price)
        free = (log_rate > 2 * np.log(0.03)) & (log_rate < 0)
        gradient = (by_price * by_variance * w * free) @ q.basis + 2e-4 * beta
        return value + float(1e-4 * beta @ beta), gradient

    return solve(objective, [2 * np.log(start_vol), 0, 0, 0, 0, 0, 0])


def fit_gaussian(q: Quotes, w: Array) -> OptimizeResult:
    def objective(x: Array) -> tuple[float, Array]:
        price, _, by_variance = q.price(w + x[0] ** 2)
        value, by_price = q.loss(price)
        return value + 1e-3 * x[0] ** 2, 2 * x * (by_price @ by_variance + 1e-3)

    return solve(objective, [0.01], [(0.001, 0.5)])


def mixture_price(q: Quotes, w: Array, x: Array) -> tuple[Array, Array]:
    """Prices and their Jacobian for x = (logit of p1, mu1, mu2, sigma1, sigma2)."""
    p, mu, sigma = np.array([expit(x[0]), expit(-x[0])]), x[1:3], x[3:5]
    growth = np.exp(mu + sigma**2 / 2)
    shift = growth / (p @ growth)
    price, delta, by_variance = q.price(w + sigma[:, None] ** 2, shift[:, None])
    by_log_shift = (p * shift)[:, None] * q.forward * delta
    total = by_log_shift.sum(0)
    by_mu = by_log_shift - (p * shift)[:, None] * total
    by_logit = p[0] * p[1] * (price[0] - price[1] - (shift[0] - shift[1]) * total)
    return p @ price, np.vstack([by_logit, by_mu, sigma[:, None] * (by_mu + 2 * p[:, None] * by_variance)])


def fit_mixture(q: Quotes, w: Array, sd: float) -> OptimizeResult:
    def objective(x: Array) -> tuple[float, Array]:
        price, jacobian = mixture_price(q, w, x)
        value, by_price = q.loss(price)
        disorder = max(x[1] - x[2], 0)
        gradient = jacobian @ by_price + 2e-3 * (x + disorder * np.array([0, 1, -1, 0, 0]))
        return value + 1e-3 * (x @ x + disorder**2), gradient

    return solve(objective, [0, -sd / 2, sd / 2, sd, sd], [(-8, 8)] + [(-0.5, 0.5)] * 2 + [(0.001, 0.5)] * 2)


def calibrate(q: pd.DataFrame) -> dict[str, float]:
    """Adds a price column per model to q and returns the fits and the seconds they took."""
    before, training, everything = q[q.role == "non-spanning"], Quotes(q[q.role == "training"]), Quotes(q)
    start_vol, non_spanning = before.iv.median(), Quotes(before)
    started = time.perf_counter()
    surface = fit_surface(non_spanning, start_vol)
    gaussian = fit_gaussian(training, training.variance(surface.x))
    mixture = fit_mixture(training, training.variance(surface.x), gaussian.x[0])
    seconds = time.perf_counter() - started
    contaminated = fit_surface(Quotes(q[q.role != "held-out"]), start_vol)
    w = everything.variance(surface.x)
    q["no-event"] = everything.price(w)[0]
    q["gaussian"] = everything.price(w + gaussian.x[0] ** 2)[0]
    q["mixture"] = mixture_price(everything, w, mixture.x)[0]
    q["contaminated"] = everything.price(everything.variance(contaminated.x))[0]
    losses = dict(surface_loss=surface.fun, gaussian_loss=gaussian.fun, mixture_loss=mixture.fun)
    return dict(
        **losses, gaussian_sd=gaussian.x[0], seconds=seconds, **{f"beta{i}": b for i, b in enumerate(surface.x)}
    )


def score(q: pd.DataFrame, price: "pd.Series[float]") -> dict[str, float]:
    error, iv_error = (price - q.mid).abs(), (q.iv - implied_vol(q, np.asarray(price, np.float64))).abs()
    in_spreads = error / (q.ask - q.bid).clip(lower=1e-4)
    inside = (price >= q.bid) & (price <= q.ask)
    return dict(
        price=error.mean(),
        spread=in_spreads.mean(),
        median_spread=in_spreads.median(),
        inside=inside.mean(),
        iv=iv_error.mean(),
        median_iv=iv_error.median(),
    )


def panel(events_path: str, folder: str) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Yields each event of the folder's index with its screened quotes."""
    dates = sorted(pd.read_csv(events_path).time.str[:10])
    for event in records(pd.read_csv(Path(folder) / "index.csv")):
        following = next(d for d in dates if d > event.event_date)
        yield event, assign_roles(screen(pd.read_csv(Path(folder) / event.file)), event.event_date, following)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events")
    parser.add_argument("folder")
    parser.add_argument("--fits")
    parser.add_argument("--rows")
    args = parser.parse_args()
    event_fits, event_rows = [], []
    for event, q in panel(args.events, args.folder):
        event_fits.append(dict(kind=event.kind, date=event.event_date, **calibrate(q)))
        event_rows.append(q.assign(event_date=event.event_date))
    fits, rows = pd.DataFrame(event_fits), pd.concat(event_rows, ignore_index=True)
    held_out = rows[rows.role == "held-out"]
    print(fits.filter(regex="^(?!beta)").round(4).to_string(index=False), end="\n\n")
    print(
        pd.DataFrame(
            {m: score(held_out, held_out[m]) for m in ("no-event", "gaussian", "mixture", "contaminated")}
        ).T.round(4)
    )
    at_bound = (fits.gaussian_sd < 0.00101).mean()
    print(f"\n{len(fits)} events, {len(held_out)} held-out quotes, jump at its lower bound in {at_bound:.0%}")
    print(json.dumps(dict(job="protocol", engine="scipy", seconds=fits.seconds.mean())))
    if args.fits:
        fits.drop(columns="seconds").to_csv(args.fits, index=False)
    if args.rows:
        rows.drop(columns=["root", "volume", "open_interest", "underlying_price", "sign"]).to_csv(
            args.rows, index=False, float_format="%.12g"
        )


if __name__ == "__main__":
    main()
