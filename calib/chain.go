package calib

import (
	"cmp"
	"math"
	"slices"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/market"
)

const (
	maxExpiries = 1000
	maxYears    = 30 // beyond this an expiry is a typing error
	// A feed that blanks this share of its quotes is down, whatever the rest say.
	maxBlankShare = 0.8
)

// chain is a snapshot's sound quotes by expiry and strike, before any forward is known.
type chain struct {
	ladders   []*ladder // in order of fixing
	screening Screening
}

// ladder is one expiry's strikes in rising order.
type ladder struct {
	Expiry
	root  market.Root
	rungs []rung
}

// rung is one listed strike. A side without a sound two-sided quote is nil.
type rung struct {
	strike    float64
	call, put *market.Quote
}

type series struct {
	root   market.Root
	expiry market.Date
}

// newChain judges each quote on its own, and sets the frame's underlying.
func newChain(frame *Frame, quotes []market.Quote) (*chain, error) {
	c := &chain{screening: Screening{Total: len(quotes)}}
	groups := c.groupBySeries(quotes)
	if len(groups) > maxExpiries {
		return nil, fault.New(fault.Invalid, "TOO_MANY_EXPIRIES", "%d expiries are more than the limit of %d", len(groups), maxExpiries).
			In("snapshot.quotes").Fix("send one underlying at one instant")
	}
	var err error
	if frame.Underlying, err = mainUnderlying(frame.Roots, groups); err != nil {
		return nil, err
	}
	var listed [][]*market.Quote
	for _, group := range groups {
		expiry, reason, ok := resolveSeries(frame, group[0].Contract)
		if !ok {
			c.screening.SetAside[reason] += len(group)
			continue
		}
		// Two spellings of one fixing, such as a Friday and its Saturday, are one expiry.
		i, found := slices.BinarySearchFunc(c.ladders, expiry, func(l *ladder, e Expiry) int { return l.Fixing.Compare(e.Fixing) })
		if !found {
			c.ladders = slices.Insert(c.ladders, i, &ladder{Expiry: expiry, root: group[0].Root})
			listed = slices.Insert(listed, i, nil)
		}
		listed[i] = append(listed[i], group...)
	}
	c.screening.inParallel(len(c.ladders), func(i int, screening *Screening) { c.ladders[i].rungs = buildRungs(listed[i], screening) })
	return c, checkNotBlank(listed)
}

// groupBySeries returns the well-formed quotes of each root and date, in a fixed order.
func (c *chain) groupBySeries(quotes []market.Quote) [][]*market.Quote {
	var (
		groups  [][]*market.Quote
		index   = map[series]int{}
		last    series
		current = -1
	)
	for i := range quotes {
		q := &quotes[i]
		if !wellFormed(q) {
			c.screening.SetAside[Malformed]++
			continue
		}
		if key := (series{q.Root, q.Expiry}); current < 0 || key != last {
			known := false
			if current, known = index[key]; !known {
				current, index[key] = len(groups), len(groups)
				groups = append(groups, nil)
			}
			last = key
		}
		groups[current] = append(groups[current], q)
	}
	slices.SortFunc(groups, func(a, b []*market.Quote) int {
		return cmp.Or(cmp.Compare(a[0].Expiry, b[0].Expiry), cmp.Compare(a[0].Root, b[0].Root))
	})
	return groups
}

func wellFormed(q *market.Quote) bool {
	const huge = 1e12 // keeps every square and sum of prices finite
	return (q.Right == market.Call || q.Right == market.Put) && q.Strike > 1/huge && q.Strike < huge &&
		q.Bid >= 0 && q.Bid < huge && q.Ask >= 0 && q.Ask < huge
}

// mainUnderlying returns the underlying with the most quotes. If that is none
// that can be priced, the error says why.
func mainUnderlying(roots market.Roots, groups [][]*market.Quote) (string, error) {
	var (
		counts  = map[string]int{}
		most    int
		main    string
		refusal error
	)
	for _, group := range groups {
		terms, err := roots.Terms(group[0].Root)
		name := cmp.Or(terms.Underlying, string(group[0].Root))
		if counts[name] += len(group); counts[name] > most {
			most, main, refusal = counts[name], name, err
		}
	}
	if refusal != nil {
		return "", fault.As(refusal).In("snapshot.quotes")
	}
	return main, nil
}

func resolveSeries(frame *Frame, contract market.Contract) (expiry Expiry, why Reason, ok bool) {
	terms, err := frame.Roots.Terms(contract.Root)
	switch {
	case err != nil:
		return expiry, UnknownRoot, false
	case terms.Underlying != frame.Underlying:
		return expiry, OtherUnderlying, false
	case contract.Expiry > frame.LastPriceable():
		return expiry, Malformed, false
	}
	fixing := frame.Exchange.Fixing(contract.Expiry, terms.Settlement)
	if !fixing.After(frame.Time) {
		return expiry, Settled, false
	}
	return Expiry{Moment: frame.Moment(fixing), Date: contract.Expiry, Settlement: terms.Settlement, Fixing: fixing}, 0, true
}

func buildRungs(quotes []*market.Quote, screening *Screening) []rung {
	slices.SortFunc(quotes, func(a, b *market.Quote) int {
		if a.Strike != b.Strike {
			return int(math.Copysign(1, a.Strike-b.Strike))
		}
		return int(b.Right - a.Right)
	})
	rungs := make([]rung, 0, len(quotes)/2+1)
	for len(quotes) > 0 {
		first, rows := quotes[0], 1
		for rows < len(quotes) && quotes[rows].Strike == first.Strike && quotes[rows].Right == first.Right {
			rows++
		}
		if len(rungs) == 0 || rungs[len(rungs)-1].strike != first.Strike {
			rungs = append(rungs, rung{strike: first.Strike})
		}
		if r := &rungs[len(rungs)-1]; first.Right == market.Call {
			r.call = soundQuote(quotes[:rows], screening)
		} else {
			r.put = soundQuote(quotes[:rows], screening)
		}
		quotes = quotes[rows:]
	}
	return rungs
}

// soundQuote returns the quote that one contract's rows give, or nil.
func soundQuote(rows []*market.Quote, screening *Screening) *market.Quote {
	q, setAside := rows[0], &screening.SetAside
	if slices.ContainsFunc(rows[1:], func(other *market.Quote) bool { return other.Bid != q.Bid || other.Ask != q.Ask }) {
		setAside[Conflicting] += len(rows)
		return nil
	}
	setAside[Repeated] += len(rows) - 1
	switch {
	case q.Bid == 0:
		setAside[NoBid]++
	case q.Bid > q.Ask:
		setAside[Crossed]++
	case q.Bid == q.Ask:
		setAside[Locked]++
	default:
		return q
	}
	return nil
}

func checkNotBlank(listed [][]*market.Quote) error {
	var total, blank int
	for _, quotes := range listed {
		total += len(quotes)
		for _, q := range quotes {
			if q.Bid == 0 && q.Ask == 0 {
				blank++
			}
		}
	}
	if float64(blank) <= maxBlankShare*float64(total) {
		return nil
	}
	return fault.New(fault.Precondition, "QUOTES_ARE_ZERO", "bids and asks near the money are zero: %d of %d quotes have neither", blank, total).
		In("snapshot.quotes").Fix("take the quotes again while the market is quoting")
}
