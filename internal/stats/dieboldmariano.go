package stats

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// The ways in which a Diebold-Mariano test has no answer.
var (
	ErrTooFew   = errors.New("too few observations")
	ErrVariance = errors.New("the estimated variance is not positive")
)

// Test is a Diebold-Mariano test of equal accuracy. A positive statistic says
// that the first model's losses are the larger.
type Test struct {
	Statistic float64
	Corrected float64 // for a small sample
	P         float64 // two-sided, of Corrected under Student's t
}

// DieboldMariano tests a series of loss differences that may be correlated up to
// horizon-1 steps apart. The correction is Harvey, Leybourne and Newbold's.
func DieboldMariano(differences []float64, horizon int) (Test, error) {
	if len(differences) <= horizon {
		return Test{}, ErrTooFew
	}
	n, h, mean := float64(len(differences)), float64(horizon), Mean(differences)
	centred := make([]float64, len(differences))
	for i, d := range differences {
		centred[i] = d - mean
	}
	sum := floats.Dot(centred, centred)
	for lag := 1; lag < horizon; lag++ {
		sum += 2 * floats.Dot(centred[lag:], centred[:len(centred)-lag])
	}
	return newTest(mean, sum/(n*n), (n+1-2*h+h*(h-1)/n)/n, n)
}

// Cluster is the loss differences of one day, which may be correlated in any way.
type Cluster struct {
	Sum   float64
	Count int
}

// ClusteredDieboldMariano tests loss differences whose clusters are independent.
// With one difference in each cluster it is DieboldMariano at a horizon of 1.
func ClusteredDieboldMariano(clusters []Cluster) (Test, error) {
	if len(clusters) < 2 {
		return Test{}, ErrTooFew
	}
	var sum, count, squares float64
	for _, c := range clusters {
		sum += c.Sum
		count += float64(c.Count)
	}
	mean, n := sum/count, float64(len(clusters))
	for _, c := range clusters {
		excess := c.Sum - mean*float64(c.Count)
		squares += excess * excess
	}
	return newTest(mean, squares/(count*count), (n-1)/n, n)
}

func newTest(mean, variance, correction, n float64) (Test, error) {
	if !(variance > 0) {
		return Test{}, ErrVariance
	}
	statistic := mean / math.Sqrt(variance)
	corrected := statistic * math.Sqrt(correction)
	return Test{statistic, corrected, 2 * distuv.StudentsT{Sigma: 1, Nu: n - 1}.Survival(math.Abs(corrected))}, nil
}
