package main

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/models/mixture"
)

const tick = 0.05

// plant returns a trial's snapshot with a jump added at its event. It shares no
// model with market: it interpolates the quotes' own vols, and integrates their
// prices over the jump.
func plant(t trial, jump mixture.Law) (market.Snapshot, error) {
	problem, err := prepare(t.snapshot)
	if err != nil {
		return market.Snapshot{}, err
	}
	planted := market.Snapshot{Time: t.snapshot.Time}
	for _, quotes := range calib.ByExpiry(problem.Quotes) {
		expiry := problem.Expiries[quotes[0].Slice]
		switch {
		case !expiry.Spans(t.event):
			for _, q := range t.snapshot.Quotes {
				if q.Expiry == expiry.Date && q.Root == quotes[0].Root {
					planted.Quotes = append(planted.Quotes, q)
				}
			}
		case len(quotes) > 2:
			planted.Quotes = append(planted.Quotes, requote(expiry, quotes, jump)...)
		}
	}
	return planted, nil
}

// requote returns a call and a put at each quoted strike, priced with the jump.
func requote(expiry calib.Expiry, quotes []calib.Quote, jump mixture.Law) []market.Quote {
	quotes = slices.CompactFunc(slices.Clone(quotes), func(a, b calib.Quote) bool { return a.Strike == b.Strike })
	logStrikes, sds := make([]float64, len(quotes)), make([]float64, len(quotes))
	for i, q := range quotes {
		logStrikes[i], sds[i] = q.LogMoneyness, q.ImpliedSD
	}
	var smile interp.PiecewiseLinear
	_ = smile.Fit(logStrikes, sds) // it has no error to return

	var requoted []market.Quote
	for _, q := range quotes {
		price := expiry.Unit() * priceWithJump(smile, q.LogMoneyness, float64(q.Right), jump)
		// The market's spread at that price.
		spread := slices.MinFunc(quotes, func(a, b calib.Quote) int {
			return cmp.Compare(math.Abs(a.Mid()-price), math.Abs(b.Mid()-price))
		}).Spread()
		opposite := q.Contract
		opposite.Right = -q.Right
		parity := expiry.Discount * float64(q.Right) * (q.Strike - expiry.Forward)
		requoted = append(requoted, quoteAround(q.Contract, price, spread), quoteAround(opposite, price+parity, spread))
	}
	return requoted
}

func quoteAround(contract market.Contract, price, spread float64) market.Quote {
	bid := max(math.Round((price-spread/2)/tick)*tick, 0)
	return market.Quote{Contract: contract, Bid: bid, Ask: bid + spread}
}

// priceWithJump sums Black's price at the moved forward over a grid of each component's moves.
func priceWithJump(smile interp.Predictor, logStrike, sign float64, jump mixture.Law) float64 {
	const step, reach = 0.25, 6.0
	normal := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	var price float64
	for _, c := range jump {
		for z := -reach; z <= reach; z += step {
			move := c.Mean + c.SD*z
			sd := smile.Predict(logStrike - move)
			d := (move-logStrike)/sd + sd/2
			value := sign * (math.Exp(move)*normal(sign*d) - math.Exp(logStrike)*normal(sign*(d-sd)))
			price += c.Weight * step * math.Exp(-z*z/2) / math.Sqrt(2*math.Pi) * value
		}
	}
	return price
}
