package main

import (
	"math"
	"math/big"
	"slices"
	"testing"
)

func TestFitMatchesTheMillsRatio(t *testing.T) {
	fit, worst := fitMills(), 0.0
	at := func(x float64, coefficients []float64) *big.Float {
		sum := exact(0)
		for _, c := range slices.Backward(coefficients) {
			sum.Add(product(sum, exact(x)), exact(c))
		}
		return sum
	}
	for x := millsFloor; x < millsCeiling; x += (x + 2) / 16 {
		ratio := exact(0).Quo(at(x, fit.numerator), product(at(x, fit.denominator), exactMills(exact(x))))
		miss, _ := ratio.Sub(ratio, exact(1)).Float64()
		worst = max(worst, math.Abs(miss))
	}
	if t.Logf("worst relative error %.2g", worst); worst > 3e-15 {
		t.Error("the fit is too coarse")
	}
}
