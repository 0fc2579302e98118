package mixture_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"pgregory.net/rapid"

	"github.com/eventvol/eventvol/models/black"
	"github.com/eventvol/eventvol/models/mixture"
)

var anyLaw = rapid.Custom(func(t *rapid.T) mixture.Law {
	law, left := make(mixture.Law, rapid.IntRange(1, 4).Draw(t, "components")), 1.0
	for i := range law {
		weight := left
		if i+1 < len(law) {
			weight *= rapid.Float64Range(0.05, 0.9).Draw(t, "share")
		}
		left -= weight
		law[i] = mixture.Component{Weight: weight, Mean: rapid.Float64Range(-0.03, 0.03).Draw(t, "mean"), SD: rapid.Float64Range(0.005, 0.03).Draw(t, "sd")}
	}
	return law.Martingale()
})

// expect integrates a function that may have a kink at zero against a law's density.
func expect(law mixture.Law, f func(x float64) float64) float64 {
	weighted := func(x float64) float64 { return f(x) * law.Density(x) }
	return quad.Fixed(weighted, -0.5, 0, 400, nil, 0) + quad.Fixed(weighted, 0, 0.5, 400, nil, 0)
}

func TestClosedFormsAgreeWithQuadrature(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		law := anyLaw.Draw(t, "law")
		m := law.Moments()
		standardised := func(power float64) float64 {
			return expect(law, func(x float64) float64 { return math.Pow((x-m.Mean)/m.SD, power) })
		}
		for name, pair := range map[string][2]float64{
			"growth":   {1, expect(law, math.Exp)},
			"mean":     {0, standardised(1)},
			"sd":       {1, standardised(2)},
			"skew":     {m.Skew, standardised(3)},
			"kurtosis": {m.Kurtosis, standardised(4)},
			"move":     {law.ExpectedMove(), expect(law, func(x float64) float64 { return math.Abs(math.Expm1(x)) })},
		} {
			if math.Abs(pair[0]-pair[1]) > 1e-9 {
				t.Fatalf("%s is %g, and %g by quadrature", name, pair[0], pair[1])
			}
		}
	})
}

func TestConvolvingAndScalingKeepAMartingale(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, factor := anyLaw.Draw(t, "a"), anyLaw.Draw(t, "b"), rapid.Float64Range(0, 5).Draw(t, "factor")
		sum := a.Convolve(b.Scale(factor))
		if want := math.Hypot(a.Moments().SD, factor*b.Moments().SD); math.Abs(sum.Growth()-1) > 1e-14 || math.Abs(sum.Moments().SD-want) > 1e-14 {
			t.Fatalf("growth %g and sd %g, want 1 and %g", sum.Growth(), sum.Moments().SD, want)
		}
	})
}

func TestNoMoveIsWorthThePayoff(t *testing.T) {
	none, prices := mixture.Gaussian(0), make([]float64, 2)
	none.Price(prices, black.Options{}.Append(0.75, 1).Append(0.75, -1))
	if prices[0] != 0.25 || prices[1] != 0 || none.Moments() != (mixture.Moments{Kurtosis: 3}) || none.Density(0) != 0 {
		t.Errorf("prices %v, moments %+v", prices, none.Moments())
	}
}
