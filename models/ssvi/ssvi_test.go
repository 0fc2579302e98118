package ssvi_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/eventvol/eventvol/models/black"
	"github.com/eventvol/eventvol/models/ssvi"
)

func variance(s ssvi.Surface, k, years float64) float64 {
	slice := s.At(years)
	return slice.Variance(k)
}

func TestAtTheMoneyVolIsFlat(t *testing.T) {
	if got := variance(ssvi.Surface{Vol: 0.2, Rho: -0.7, Eta: 1, Power: 0.4}, 0, 0.25); math.Abs(got-0.01) > 1e-16 {
		t.Errorf("got %v, want 0.01", got)
	}
}

func TestGradientMatchesDifferences(t *testing.T) {
	const k, years, bump = -0.04, 0.02, 1e-6
	surface := ssvi.Surface{Vol: 0.2, Rho: -0.7, Eta: 1, Power: 0.4}
	slice := surface.At(years)
	by := slice.Gradient(k)
	for field, got := range map[*float64]float64{&surface.Vol: by.Vol, &surface.Rho: by.Rho, &surface.Eta: by.Eta, &surface.Power: by.Power} {
		*field += bump
		want := (variance(surface, k, years) - slice.Variance(k)) / bump
		*field -= bump
		if math.Abs(got/want-1) > 1e-4 {
			t.Errorf("the slope in the field worth %v is %v, want %v", *field, got, want)
		}
	}
}

func TestSurfacesAtTheLimitsAdmitNoArbitrage(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		rho, years := 1.98*random.Float64()-0.99, math.Exp(-6*random.Float64())
		surface := ssvi.Surface{Vol: 0.05 + random.Float64()/2, Rho: rho, Eta: ssvi.MaxEta(rho), Power: ssvi.MaxPower}
		call := func(strike, years float64) float64 {
			values := black.NewValues(1)
			black.Value(values, black.Options{}.Append(strike, 1), 0, variance(surface, math.Log(strike), years))
			return values.Price[0]
		}
		for strike := 0.5; strike < 1.5; strike += 0.01 {
			here := call(strike, years)
			if call(strike-0.005, years)+call(strike+0.005, years) < 2*here-1e-14 || call(strike, 1.1*years) < here-1e-14 {
				t.Fatalf("%+v has arbitrage at strike %v and %v years", surface, strike, years)
			}
		}
	}
}
