package black_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/eventvol/eventvol/internal/kernel"
	"github.com/eventvol/eventvol/models/black"
)

// logTimeValue integrates vega from zero to sd. It shares nothing with the package's
// formula, and neither cancels nor underflows. It also returns d log(value) / d log(sd).
func logTimeValue(logStrike, sd float64) (value, elasticity float64) {
	exponent := func(s float64) float64 { return -(logStrike/s - s/2) * (logStrike/s - s/2) / 2 }
	peak := exponent(min(sd, math.Sqrt(2*math.Abs(logStrike))+1e-300))
	vega := func(share float64) float64 { return math.Exp(exponent(share*sd) - peak) }
	sum := 0.0
	for width := 0.25; width > 1e-17; width /= 2 { // panels that shrink towards both ends
		for i, node := range nodes {
			sum += width * weights[i] * (vega(width*(1+node)) + vega(1-width*(1+node)))
		}
	}
	return peak + math.Log(sum/math.Sqrt(2*math.Pi)) + math.Log(sd), vega(1) / sum
}

var nodes, weights = func() (nodes, weights []float64) {
	nodes, weights = make([]float64, 24), make([]float64, 24)
	quad.Legendre{}.FixedLocations(nodes, weights, 0, 1)
	return nodes, weights
}()

func impliedSD(strike, sign, price float64) float64 {
	var sd [1]float64
	black.ImpliedSD(sd[:], black.Options{}.Append(strike, sign), []float64{price})
	return sd[0]
}

func logUniform(random *rand.Rand, low, high float64) float64 {
	return low * math.Exp((math.Log(high)-math.Log(low))*random.Float64())
}

func TestImpliedSDAgreesWithIntegratedVega(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 6000 {
		sd, distance := logUniform(random, 1e-9, 14), logUniform(random, 1e-3, 37)
		strike := math.Exp(math.Copysign(min(distance*sd, 40), random.NormFloat64()))
		sign := math.Copysign(1, random.NormFloat64())
		logValue, elasticity := logTimeValue(math.Log(strike), sd)
		timeValue := math.Exp(logValue)
		price := timeValue + max(sign*(1-strike), 0)
		rounding := 1e-14 * price / timeValue / elasticity // what the reference price's last bits are worth
		if !(rounding < 1e-3) || timeValue < 1e-305 {
			continue
		}
		if got := impliedSD(strike, sign, price); !(math.Abs(got/sd-1) < 2e-13+rounding*(1+math.Abs(math.Log(strike)))) {
			t.Fatalf("strike %v, sign %v, price %v: got %v, want %v", strike, sign, price, got, sd)
		}
	}
}

// Whatever price lies strictly between the bounds has a vol, and that vol gives it back.
func TestEveryPriceBetweenTheBoundsIsSolved(t *testing.T) {
	const n = 200_000
	random := rand.New(rand.NewPCG(3, 4))
	options, prices := black.Options{}, make([]float64, n)
	for i := range prices {
		strike := math.Exp(math.Copysign(logUniform(random, []float64{1e-18, 0.1}[i%2], 200), random.NormFloat64()))
		share := []float64{random.Float64(), logUniform(random, 1e-307, 1), logUniform(random, 1e-9, 1), 1 - logUniform(random, 1e-17, 1)}[i/2%4]
		sign := math.Copysign(1, random.NormFloat64())
		options, prices[i] = options.Append(strike, sign), max(sign*(1-strike), 0)+share*min(strike, 1)
	}
	sd, variances, values := make([]float64, n), make([]float64, n), black.NewValues(n)
	black.ImpliedSD(sd, options, prices)
	for i := range sd {
		variances[i] = sd[i] * sd[i]
	}
	black.ValueEach(values, options, 0, variances, 0)
	for i, price := range prices {
		strike, sign := options.Strike[i], options.Sign[i]
		if refused := black.CheckPrice(strike, sign, price) != nil; refused != math.IsNaN(sd[i]) || sd[i] <= 0 {
			t.Fatalf("strike %v, sign %v, price %v: got %v", strike, sign, price, sd[i])
		}
		inRange := sd[i] > 1e-100 && price > 1e-270
		if inRange && !(math.Abs(values.Price[i]/price-1) < 1e-10) {
			t.Fatalf("strike %v, sign %v, price %v: sd %v gives %v", strike, sign, price, sd[i], values.Price[i])
		}
		if alone := impliedSD(strike, sign, price); i%97 == 0 && math.Float64bits(alone) != math.Float64bits(sd[i]) {
			t.Fatalf("strike %v, sign %v, price %v: %v alone and %v in a batch", strike, sign, price, alone, sd[i])
		}
	}
}

func TestPricesWithNoImpliedVol(t *testing.T) {
	const spot, years, rate = 4127.83, 133.0 / 252, 0.01
	for name, c := range map[string]struct {
		strike, sign, price float64
		want                error
	}{
		"a call under its discounted intrinsic value": {2600 * math.Exp(-rate*years) / spot, 1, 1529.75 / spot, black.ErrPriceTooLow},
		"a call at its intrinsic value":               {0.75, 1, 0.25, black.ErrPriceTooLow},
		"a worthless put":                             {0.75, -1, 0, black.ErrPriceTooLow},
		"a negative price":                            {1, 1, -0.1, black.ErrPriceTooLow},
		"not a number":                                {1, 1, math.NaN(), black.ErrPriceTooLow},
		"a call worth the forward":                    {1.2, 1, 1, black.ErrPriceTooHigh},
		"a put worth its strike":                      {0.75, -1, 0.75, black.ErrPriceTooHigh},
		"an infinite price":                           {1, -1, math.Inf(1), black.ErrPriceTooHigh},
	} {
		if err, sd := black.CheckPrice(c.strike, c.sign, c.price), impliedSD(c.strike, c.sign, c.price); !errors.Is(err, c.want) || !math.IsNaN(sd) {
			t.Errorf("%s: got %v and sd %v, want %v", name, err, sd, c.want)
		}
	}
}

func TestSubnormalPrices(t *testing.T) {
	for _, strike := range []float64{1, 1.001, 2, 1e9} {
		if small, smaller := impliedSD(strike, 1, 1e-310), impliedSD(strike, 1, 5e-324); !(0 < smaller && smaller < small) {
			t.Errorf("strike %v: got %v and %v", strike, small, smaller)
		}
	}
}

// BenchmarkImpliedVol inverts the prices of bench/peers/quantlib.cpp: a million options out of the
// money, 1 to 10 days from expiry. An operation is one inversion, from a strike and a price in index points.
func BenchmarkImpliedVol(b *testing.B) {
	const cases, batch, forward = 1_000_000, 1000, 5000
	random := rand.New(rand.NewPCG(1, 1))
	strikes, signs, quotes, want := make([]float64, cases), make([]float64, cases), make([]float64, cases), make([]float64, cases)
	for i := range cases {
		sd := (0.08 + 0.5*random.Float64()) * math.Sqrt((1+9*random.Float64())/365)
		strike := forward * math.Exp(sd*(6*random.Float64()-3))
		sign, d := math.Copysign(1, strike-forward), math.Log(forward/strike)/sd+sd/2
		strikes[i], signs[i], want[i] = strike, sign, sd
		quotes[i] = sign * (forward*math.Erfc(-sign*d/math.Sqrt2) - strike*math.Erfc(-sign*(d-sd)/math.Sqrt2)) / 2
	}
	options, prices, got := black.Options{Strike: make([]float64, batch), LogStrike: make([]float64, batch)}, make([]float64, batch), make([]float64, cases)
	b.ResetTimer()
	for done := 0; done < b.N; done += batch {
		from, n := done%cases, min(batch, b.N-done)
		for i := range n {
			options.Strike[i], prices[i] = strikes[from+i]/forward, quotes[from+i]/forward
		}
		kernel.Log(options.LogStrike, options.Strike[:n])
		options.Sign = signs[from:]
		black.ImpliedSD(got[from:], options, prices[:n])
	}
	b.StopTimer()
	worst := 0.0
	for i := range min(b.N, cases) {
		worst = max(worst, math.Abs(got[i]/want[i]-1))
	}
	if b.ReportMetric(worst*1e12, "worst-error/1e-12"); !(worst < 1e-12) {
		b.Fatalf("the worst relative error is %v", worst)
	}
}
