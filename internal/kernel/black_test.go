package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomOptions(random *rand.Rand, n int, reach float64) *Options {
	o := &Options{make([]float64, n), uniform(random, n, -reach, reach), make([]float64, n)}
	for i, k := range o.LogStrike {
		o.Strike[i], o.Sign[i] = math.Exp(k), float64(2*random.IntN(2)-1)
	}
	return o
}

func newValues(n int) *Values {
	return &Values{make([]float64, n), make([]float64, n), make([]float64, n)}
}

func TestBlackMatchesTheTextbookFormula(t *testing.T) {
	const n = 2000
	onEachSet(t, func(t *testing.T, random *rand.Rand) {
		for _, sd := range []float64{1e-4, 0.01, 0.3, 1.4, 1.6, 4, 12} {
			logForward := 0.3 * sd
			o, got, each, sum := randomOptions(random, n, min(30*sd, 60)), newValues(n), newValues(n), newValues(n)
			Black(got, o, logForward, sd*sd)
			BlackEach(each, o, logForward, slices.Repeat([]float64{sd * sd / 2}, n), sd*sd/2)
			AddBlack(sum, o, 0.5, logForward, sd*sd)
			AddBlack(sum, o, 0.5, logForward, sd*sd)
			for i, sign := range o.Sign {
				forward, d := math.Exp(logForward), (logForward-o.LogStrike[i])/sd+sd/2
				asset := sign * forward * math.Erfc(-sign*d/math.Sqrt2) / 2
				cash := sign * o.Strike[i] * math.Erfc(-sign*(d-sd)/math.Sqrt2) / 2
				byVariance := forward * math.Exp(-d*d/2) / (2 * sd * math.Sqrt2 * math.SqrtPi)
				relative := 2e-15 * (10 + d*d + sd*sd)
				for _, v := range []*Values{got, each, sum} {
					if !near(v.Price[i], asset-cash, relative*math.Abs(asset+cash)) || !near(v.ByLogForward[i], asset, relative*math.Abs(asset)) ||
						!near(v.ByVariance[i], byVariance, relative*byVariance) {
						t.Fatalf("sd %v, log strike %v, sign %v: got %v, %v, %v, want %v, %v, %v", sd, o.LogStrike[i], sign,
							v.Price[i], v.ByLogForward[i], v.ByVariance[i], asset-cash, asset, byVariance)
					}
				}
			}
		}
	})
}

func TestBlackAtTheLimitsOfVariance(t *testing.T) {
	o := &Options{
		Strike:    []float64{0.5, 0.5, 1, 1, 2, 2},
		LogStrike: []float64{-math.Ln2, -math.Ln2, 0, 0, math.Ln2, math.Ln2},
		Sign:      []float64{1, -1, 1, -1, 1, -1},
	}
	payoff, ceiling, tiny := []float64{0.5, 0, 0, 0, 0, 1}, []float64{1, 0.5, 1, 1, 1, 2}, 1e-20/math.Sqrt2/math.SqrtPi
	onEachSet(t, func(t *testing.T, _ *rand.Rand) {
		for variance, want := range map[float64][]float64{
			-1: payoff, 0: payoff, 1e-40: {0.5, 0, tiny, tiny, 0, 1}, 1e6: ceiling, math.Inf(1): ceiling,
			math.NaN(): slices.Repeat([]float64{math.NaN()}, 6),
		} {
			got := newValues(6)
			Black(got, o, 0, variance)
			for i := range want {
				finite := got.ByLogForward[i]*0 == 0 && got.ByVariance[i]*0 == 0
				if !near(got.Price[i], want[i], 1e-13*want[i]) || finite == math.IsNaN(variance) {
					t.Fatalf("variance %v gives %v, want prices %v", variance, got, want)
				}
			}
		}
	})
}

func TestBlackLeavesNoSubnormals(t *testing.T) {
	onEachSet(t, func(t *testing.T, random *rand.Rand) {
		o, got := randomOptions(random, 20000, 0.5), newValues(20000)
		Black(got, o, 0, 1e-4)
		for _, v := range slices.Concat(got.Price, got.ByLogForward, got.ByVariance) {
			if v != 0 && !(math.Abs(v) > 1e-300) {
				t.Fatalf("got %v", v)
			}
		}
	})
}

func BenchmarkBlack(b *testing.B) {
	for _, n := range []int{30, 1000} {
		random := rand.New(rand.NewPCG(1, 2))
		o, out, variances := randomOptions(random, n, 0.5), newValues(n), uniform(random, n, 1e-4, 1e-2)
		perElement(b, fmt.Sprint("Black/", n), n, func() { Black(out, o, 0.01, 1e-4) })
		perElement(b, fmt.Sprint("AddBlack/", n), n, func() { AddBlack(out, o, 0.3, 0.01, 1e-4) })
		perElement(b, fmt.Sprint("BlackEach/", n), n, func() { BlackEach(out, o, 0.01, variances, 0) })
	}
}
