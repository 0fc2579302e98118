// Package poly is the published no-event surface: a log variance rate that is a
// polynomial in log-moneyness k and maturity, clipped to a range of volatilities.
// It is a Black variance for each strike, not a distribution, and may admit arbitrage.
package poly

import (
	"math"

	"github.com/eventvol/eventvol/internal/kernel"
)

const (
	// Terms is the size of the basis: 1, k, k², t, √t, k·t and t², with t in 30-day months.
	Terms = 7
	// MaturityTerms of them depend on maturity alone, so it takes as many expiries to tell them apart.
	MaturityTerms = 4

	minVol, maxVol = 0.03, 1.0
	monthsPerYear  = 365.0 / 30
)

var minLogRate, maxLogRate = 2 * math.Log(minVol), 2 * math.Log(maxVol)

// Surface holds the coefficient of each term.
type Surface [Terms]float64

// Basis returns the terms at one point.
func Basis(k, years float64) [Terms]float64 {
	t := years * monthsPerYear
	return [Terms]float64{1, k, k * k, t, math.Sqrt(t), k * t, t * t}
}

// Variances sets out[i] to the total variance at log-moneyness k[i]. Unless it is
// nil, byLogRate gets the derivative in the polynomial's value: zero where clipped.
func (s *Surface) Variances(out, byLogRate, k []float64, years float64) {
	t := years * monthsPerYear
	level, slope := s[0]+s[3]*t+s[4]*math.Sqrt(t)+s[6]*t*t, s[1]+s[5]*t
	logYears := math.Log(years)
	for i, k := range k {
		logRate, free := level+k*(slope+k*s[2]), 1.0
		if logRate < minLogRate {
			logRate, free = minLogRate, 0
		} else if logRate > maxLogRate {
			logRate, free = maxLogRate, 0
		}
		out[i] = logRate + logYears
		if byLogRate != nil {
			byLogRate[i] = free
		}
	}
	kernel.Exp(out, out)
	if byLogRate != nil {
		kernel.Mul(byLogRate, byLogRate, out)
	}
}
