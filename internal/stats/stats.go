// Package stats holds the inference that studies report. Quotes around one event
// or on one day move together, so each method counts events or days, not quotes.
package stats

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Resamples is the size of a bootstrap.
const Resamples = 2000

// Mean returns the mean, or NaN if there are no values.
func Mean(values []float64) float64 { return stat.Mean(values, nil) }

// Median returns the median, or NaN if there are no values.
func Median(values []float64) float64 { return quantile(slices.Sorted(slices.Values(values)), 0.5) }

// quantile interpolates between order statistics, so that an even count's median is the mean of the middle two.
func quantile(sorted []float64, p float64) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	whole, fraction := math.Modf(p * float64(len(sorted)-1))
	below := int(whole)
	return sorted[below] + fraction*(sorted[min(below+1, len(sorted)-1)]-sorted[below])
}

// Interval is a mean with its 95% confidence interval.
type Interval struct {
	Mean, Low, High float64
}

// Bootstrap returns the mean of paired differences, one for each event, with its
// percentile interval. Fewer than two differences give no interval: its ends are NaN.
func Bootstrap(differences []float64, seed uint64) Interval {
	if len(differences) < 2 {
		return Interval{Mean(differences), math.NaN(), math.NaN()}
	}
	random := rand.New(rand.NewPCG(seed, Resamples))
	means := make([]float64, Resamples)
	for i := range means {
		for range differences {
			means[i] += differences[random.IntN(len(differences))]
		}
		means[i] /= float64(len(differences))
	}
	slices.Sort(means)
	return Interval{Mean(differences), quantile(means, 0.025), quantile(means, 0.975)}
}

// Separation returns the chance that a value drawn from high exceeds one drawn
// from low, ties counting half, with DeLong's standard error. Neither may be empty.
func Separation(high, low []float64) (chance, standardError float64) {
	highWins, lowLosses := make([]float64, len(high)), make([]float64, len(low))
	for i, h := range high {
		for j, l := range low {
			var win float64
			switch {
			case math.Abs(h-l) <= 1e-9*math.Abs(h): // two fits on one bound differ by rounding
				win = 0.5
			case h > l:
				win = 1
			}
			highWins[i] += win
			lowLosses[j] += win
		}
	}
	m, n := float64(len(high)), float64(len(low))
	variance := stat.Variance(highWins, nil)/(n*n*m) + stat.Variance(lowLosses, nil)/(m*m*n)
	return Mean(highWins) / n, math.Sqrt(variance)
}
