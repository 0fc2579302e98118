package kernel32

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestGELU(t *testing.T) {
	exact := func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }
	eachSet(t, func(t *testing.T, k kernels) {
		inputs := random(rand.New(rand.NewPCG(7, 8)), 2, 200)
		values, slopes := slices.Clone(inputs.Row(0)), inputs.Row(1)
		k.gelu(values, slopes)
		for i, input := range inputs.Row(0) {
			x := float64(input)
			if !near(values[i], exact(x), 5e-4) || !near(slopes[i], (exact(x+1e-6)-exact(x))/1e-6, 1e-3) {
				t.Errorf("at %g: got %g with slope %g", x, values[i], slopes[i])
			}
		}
	})
}

func TestAdamMatchesItsTwinAtAnyLength(t *testing.T) {
	const n = 70
	got := random(rand.New(rand.NewPCG(7, 8)), 4, n)
	for i, v := range got.Row(3) {
		got.Row(3)[i] = v * v
	}
	want, rates := Matrix{got.Rows, got.Cols, slices.Clone(got.Data)}, AdamRates{0.1, 0.001, 0.01, 3, 1e-8}
	Adam(got.Row(0)[:n], got.Row(1), got.Row(2), got.Row(3), rates)
	adamGo(want.Row(0)[:n], want.Row(1), want.Row(2), want.Row(3), rates)
	for i, v := range got.Data {
		if !near(v, float64(want.Data[i]), 1e-5) {
			t.Errorf("value %d is %g, want %g", i, v, want.Data[i])
		}
	}
}
