package calib

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/models/black"
)

const (
	minSeamQuotes, maxSeamQuotes = 3, 5 // on each side
	seamBisections               = 32

	// A vol this share away from the parabola is stale, or the strikes are too far apart for one.
	maxSeamMiss = 0.02
	// Puts and calls that end further apart than this many sds do not outline the money.
	maxSeamGap = 1
)

// seam is the quotes around the place where an expiry's puts end and its calls
// begin. It gives a forward to a chain of out-of-the-money quotes, which parity
// cannot: a wrong forward raises one side's implied vols and lowers the other's.
type seam struct {
	quotes   []*market.Quote // in order of strike
	puts     int             // how many come first
	discount float64
}

// seamForward returns the forward at which puts and calls join in one smile, or 0.
func (l *ladder) seamForward(withheld []bool, discount float64) float64 {
	var puts, calls []*market.Quote
	for i, r := range l.rungs {
		switch {
		case withheld[i]:
		case r.call != nil:
			calls = append(calls, r.call)
		case r.put != nil && len(calls) > 0:
			return 0
		case r.put != nil:
			puts = append(puts, r.put)
		}
	}
	if min(len(puts), len(calls)) < minSeamQuotes {
		return 0
	}
	puts, calls = puts[max(len(puts)-maxSeamQuotes, 0):], calls[:min(len(calls), maxSeamQuotes)]
	return seam{slices.Concat(puts, calls), len(puts), discount}.forward()
}

func (s seam) forward() float64 {
	put, call := s.quotes[s.puts-1], s.quotes[s.puts]
	// Beyond these, one of the two is worth less than its intrinsic value.
	low, high := max(put.Strike-put.Mid()/s.discount, 0), call.Strike+call.Mid()/s.discount
	for range seamBisections {
		if middle := (low + high) / 2; s.fitSmile(s.impliedSDs(middle), true).AtVec(3) > 0 {
			low = middle
		} else {
			high = middle
		}
	}
	sds := s.impliedSDs(high)
	var smile mat.VecDense
	smile.MulVec(s.basis(false), s.fitSmile(sds, false))
	for i, sd := range sds {
		if !(math.Abs(smile.AtVec(i)-sd) < maxSeamMiss*sd) {
			return 0
		}
	}
	if math.Log(call.Strike/put.Strike) > maxSeamGap*sds[s.puts] {
		return 0
	}
	return high
}

// impliedSDs returns each quote's vol·√T under a forward, or 0 where it has none.
func (s seam) impliedSDs(forward float64) []float64 {
	var (
		options black.Options
		mids    []float64
	)
	for _, q := range s.quotes {
		options, mids = options.Append(q.Strike/forward, float64(q.Right)), append(mids, q.Mid()/(s.discount*forward))
	}
	sds := make([]float64, len(mids))
	ImpliedVols(sds, options, mids, 1)
	return sds
}

// basis is a parabola in the strike and, if asked, a step up from the puts to the calls.
func (s seam) basis(withStep bool) *mat.Dense {
	first, last := s.quotes[0].Strike, s.quotes[len(s.quotes)-1].Strike
	var rows []float64
	for _, q := range s.quotes {
		x := (q.Strike - first) / (last - first)
		if rows = append(rows, 1, x, x*x); withStep {
			rows = append(rows, float64(q.Right))
		}
	}
	return mat.NewDense(len(s.quotes), len(rows)/len(s.quotes), rows)
}

func (s seam) fitSmile(sds []float64, withStep bool) *mat.VecDense {
	var coefficients mat.VecDense
	_ = coefficients.SolveVec(s.basis(withStep), mat.NewVecDense(len(sds), sds)) // a poor fit is refused by its misses
	return &coefficients
}
