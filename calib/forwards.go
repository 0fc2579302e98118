package calib

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/eventvol/eventvol/market"
)

// RateSource says where a frame's discounting comes from.
type RateSource uint8

// The sources, in order of preference.
const (
	RateFromRequest RateSource = iota + 1
	RateFromChain              // the long expiries' put-call parity
	RateByDefault              // DefaultRate
)

// Forwards closer together than this say too little about the cost of carry.
const minCarryYears = 20.0 / 365

// resolveForwards returns each ladder's expiry with its forward and discount
// factor, from the strikes that are not withheld. A forward of 0 means there is none.
func (c *chain) resolveForwards(frame *Frame, options *Options, withheld split) []Expiry {
	pairs := make([][]pair, len(c.ladders))
	var estimates []parityRate
	for i, l := range c.ladders {
		pairs[i] = l.pairs(withheld[i])
		if options.Rate == nil {
			if estimate, ok := estimateRate(pairs[i], l.Years); ok {
				estimates = append(estimates, estimate)
			}
		}
	}
	rateAt := func(float64) float64 { return frame.Rate }
	switch {
	case options.Rate != nil:
		frame.Rate, frame.RateSource = *options.Rate, RateFromRequest
	case len(estimates) > 0:
		rateAt = func(years float64) float64 { return smoothRate(estimates, years) }
		frame.Rate, frame.RateSource = rateAt(0), RateFromChain
	default:
		frame.Rate, frame.RateSource = DefaultRate, RateByDefault
	}

	expiries := make([]Expiry, len(c.ladders))
	for i, l := range c.ladders {
		e := &expiries[i]
		*e = l.Expiry
		e.Discount = math.Exp(-rateAt(e.Years) * e.Years)
		switch given := slices.IndexFunc(options.Forwards, l.isGiven); {
		case given >= 0:
			e.Forward, e.Given = options.Forwards[given].Forward, true
			if discount := options.Forwards[given].Discount; discount > 0 {
				e.Discount = discount
			}
		case len(pairs[i]) > 0:
			e.Forward = parityForward(pairs[i], e.Discount)
		default:
			e.Forward = l.seamForward(withheld[i], e.Discount)
		}
	}
	return expiries
}

func (l *ladder) isGiven(given GivenForward) bool {
	return given.Expiry == l.Date && (given.Root == "" || given.Root == l.root)
}

// impliedSpot carries the nearest forward back to the snapshot. The index level
// printed beside a chain is often stale, and this is not.
func (f *Frame) impliedSpot() float64 {
	first, carry := f.Expiries[0], f.Rate
	if i := slices.IndexFunc(f.Expiries, func(e Expiry) bool { return e.Years-first.Years >= minCarryYears }); i >= 0 {
		carry = math.Log(f.Expiries[i].Forward/first.Forward) / (f.Expiries[i].Years - first.Years)
	}
	return first.Forward * math.Exp(-carry*first.Years)
}

// ExpiryAt returns the forward and discount factor of any instant from the snapshot on.
// Both are log-linear in time between the quoted expiries, and keep their average rates beyond them.
func (f *Frame) ExpiryAt(fixing time.Time) Expiry {
	next := sort.Search(len(f.Expiries), func(i int) bool { return !f.Expiries[i].Fixing.Before(fixing) })
	if next < len(f.Expiries) && f.Expiries[next].Fixing.Equal(fixing) {
		return f.Expiries[next]
	}
	from, to := Expiry{Forward: f.Spot, Discount: 1}, f.Expiries[min(next, len(f.Expiries)-1)]
	if next > 0 && next < len(f.Expiries) {
		from = f.Expiries[next-1]
	}
	e := Expiry{Moment: f.Moment(fixing), Date: market.DateOf(fixing), Fixing: fixing}
	share := (e.Years - from.Years) / (to.Years - from.Years)
	e.Discount = from.Discount * math.Pow(to.Discount/from.Discount, share)
	e.Forward = from.Forward * math.Pow(to.Forward/from.Forward, share)
	if share > 1 && to.Years < minCarryYears {
		e.Forward = to.Forward * to.Discount / e.Discount
	}
	return e
}
