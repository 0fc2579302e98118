package black

import (
	"math"
	"sync"
)

const (
	maxNormalDistance = 3     // of log K: beyond it, the normal model is a poor guide
	tableDensity      = 48    // entries per unit of √log(1 + x/price)
	maxRatio          = 1e300 // of x to the price
	tableSize         = 27 * tableDensity
)

// normalTerms restates a time value as a price in the normal (Bachelier) model, for a
// strike at distance x. It returns x + price and 1 + x/price.
func normalTerms(strike, x, timeValue float64) (sum, ratio float64) {
	gap := math.Abs(1 - strike)
	if gap < 1e-8 {
		return x + timeValue, min(1+x/timeValue, maxRatio)
	}
	return x + timeValue*(x/gap), min(1+gap/timeValue, maxRatio)
}

// guessTable inverts the normal model, which has only one shape for all strikes: for a strike
// h standard deviations out, x + price = sd·E[max(Z, h)], and x/price depends on h alone.
// Entry i holds that expectation where log(1 + x/price) is (i/tableDensity)².
type guessTable [tableSize]float64

var normalTable = sync.OnceValue(func() *guessTable {
	table, h := new(guessTable), 0.0
	for i := range table {
		target := float64(i*i) / (tableDensity * tableDensity)
		for range 3 { // Newton's method, from the last entry
			tail := math.Erfc(h/math.Sqrt2) / 2
			price := math.Exp(-h*h/2-logSqrt2Pi) - h*tail
			table[i] = h + price
			h -= (math.Log(table[i]/price) - target) / ((1-tail)/table[i] + tail/price)
		}
		if target > math.Log(maxRatio)+2 {
			break
		}
	}
	return table
})

// guess is within 1e-4 or so for standard deviations up to 0.5.
func (t *guessTable) guess(x, sum, logRatio float64) float64 {
	place := math.Sqrt(logRatio) * tableDensity
	i := int(place)
	normalSD := sum / (t[i] + (place-float64(i))*(t[i+1]-t[i]))
	variance := normalSD * normalSD
	return normalSD * (1 + variance*(1.0/24-x*x*(1.0/2880)+variance*(7.0/1920)))
}

// tailGuess solves for the sd at which the normal tail alone is about the target.
func tailGuess(x, target float64, high bool) float64 {
	// A bound that falls like the tail, and is exact at its start.
	squared := max(-2*(target+math.Ln2), 0)
	if high {
		squared += 0.45 / (1 + x) // at the money, the headroom is two tails
	}
	near := math.Sqrt(max(squared-math.Log1p(squared), 0))
	if high {
		return math.Sqrt(near*near+2*x) + near + 0.8/(1+x)
	}
	return 2 * x / (math.Sqrt(near*near+2*x) + near)
}
