package marketfit

import (
	"cmp"
	"math"
	"slices"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/models/black"
	"github.com/eventvol/eventvol/models/mixture"
)

const (
	// nearestQuotes is how many quotes about the forward give an expiry's scale. Their median ignores two outliers.
	nearestQuotes = 5
	// minRelativeSpread keeps a locked or very tight quote from outweighing the rest.
	minRelativeSpread = 2e-3
)

var noMove = mixture.Gaussian(0)

// slice is one expiry's quotes, per unit of the discounted forward, and its fitted laws.
type slice struct {
	calib.Expiry
	options     black.Options
	mids        []float64
	halfSpreads []float64

	sd             float64 // implied, near the money
	relativeSpread float64 // likewise
	pinned         bool    // whether quotes surround the forward, and so fix the variance

	quoted  mixture.Law // fitted to the quotes as they are
	jumps   mixture.Law // the sum of the identified jumps that it spans
	exEvent mixture.Law // fitted to the quotes once convolved with jumps
	warm    warmStart
	loss    float64
	steps   int
}

func newSlices(sample *calib.Sample) []*slice {
	var all []*slice
	for _, quotes := range calib.ByExpiry(sample.Quotes) {
		s := newSlice(sample.Frame, quotes)
		if s.Business > 0 && (len(all) == 0 || s.Business > all[len(all)-1].Business) {
			all = append(all, s)
		}
	}
	return all
}

func newSlice(frame *calib.Frame, quotes []calib.Quote) *slice {
	s := &slice{
		Expiry: frame.Expiries[quotes[0].Slice], options: frame.Batch(quotes), jumps: noMove,
		mids: make([]float64, len(quotes)), halfSpreads: make([]float64, len(quotes)),
	}
	for i := range quotes {
		q := &quotes[i]
		s.mids[i], s.halfSpreads[i] = q.Mid()/s.Unit(), max(q.Spread(), minRelativeSpread*q.Mid())/2/s.Unit()
	}
	var sds, spreads []float64
	for _, q := range nearTheMoney(quotes) {
		sds, spreads = append(sds, q.ImpliedSD), append(spreads, q.Spread()/q.Mid())
	}
	s.sd, s.relativeSpread = median(sds), median(spreads)
	s.pinned = s.hasQuoteWithin(-1.5*s.sd, 0.25*s.sd) && s.hasQuoteWithin(-0.25*s.sd, 1.5*s.sd)
	return s
}

// nearTheMoney returns the quotes nearest the forward.
func nearTheMoney(quotes []calib.Quote) []calib.Quote {
	first, _ := slices.BinarySearchFunc(quotes, 0.0, func(q calib.Quote, k float64) int { return cmp.Compare(q.LogMoneyness, k) })
	end := first
	for end-first < min(nearestQuotes, len(quotes)) {
		if end == len(quotes) || first > 0 && math.Abs(quotes[first-1].LogMoneyness) < quotes[end].LogMoneyness {
			first--
		} else {
			end++
		}
	}
	return quotes[first:end]
}

func (s *slice) hasQuoteWithin(low, high float64) bool {
	return slices.ContainsFunc(s.options.LogStrike, func(k float64) bool { return low <= k && k <= high })
}

// median reorders its argument.
func median(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}
