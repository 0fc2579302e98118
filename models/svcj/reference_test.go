package svcj_test

import (
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/eventvol/eventvol/models/black"
	"github.com/eventvol/eventvol/models/svcj"
)

// call prices a call on a spot of 100.
func call(p svcj.Params, rate, yield, years, strike float64) float64 {
	forward, price := 100*math.Exp((rate-yield)*years), []float64{0}
	p.Price(price, black.Options{}.Append(strike/forward, 1), years)
	return math.Exp(-rate*years) * forward * price[0]
}

func params(values ...float64) svcj.Params {
	var v svcj.Vector
	copy(v[:], values)
	return v.Params()
}

func TestPublishedPrices(t *testing.T) {
	// Lewis, Option Valuation under Stochastic Volatility II (2016); Fang and Oosterlee (2008);
	// Broadie and Kaya (2006), who state a jump's mean return and not its mean log return.
	lewis, lewisShort := params(0.04, 4, 0.25, 1, -0.5), params(0.01, 4, 0.25, 1, -0.5)
	fang := params(0.0175, 1.5768, 0.0398, 0.5751, -0.5711)
	bates := params(0.008836, 3.99, 0.014, 0.27, -0.79, 0.11, math.Log(0.88)-0.15*0.15/2, 0.15)
	correlated := params(0.007569, 3.46, 0.008, 0.14, -0.82, 0.47, math.Log(0.9*(1+0.38*0.05))-1e-8/2, 1e-4, 0.05, -0.38)
	for _, c := range []struct {
		name                                        string
		p                                           svcj.Params
		rate, yield, years, strike, want, tolerance float64
	}{
		{"Lewis", lewis, 0.01, 0.02, 1, 80, 26.774758743998854, 1e-9},
		{"Lewis", lewis, 0.01, 0.02, 1, 100, 16.070154917028834, 1e-9},
		{"Lewis", lewis, 0.01, 0.02, 1, 120, 9.024913483457836, 1e-9},
		{"Lewis, short", lewisShort, 0.01, 0.02, 0.01, 100, 0.467782671512844, 1e-9},
		{"Lewis, short", lewisShort, 0.01, 0.02, 0.01, 105, 2.5274478231947e-6, 1e-9},
		{"Fang and Oosterlee", fang, 0, 0, 1, 100, 5.785155434376, 1e-9},
		{"Fang and Oosterlee, ten years", fang, 0, 0, 10, 100, 22.318945791, 1e-9},
		{"a week", params(0.04, 1.5, 0.04, 0.3, -0.7), 0.05, 0, 0.02, 100, 1.1775156, 1e-7},
		{"a day, far out", params(0.007, 0.8, 0.007, 0.1, -0.2), 0, 0, 1.0 / 365, 200, 0, 0},
		{"Bates", bates, 0.0319, 0, 5, 100, 20.16415458, 1e-8},
		{"SVCJ", correlated, 0.0319, 0, 1, 100, 6.86187562, 1e-8},
	} {
		if got := call(c.p, c.rate, c.yield, c.years, c.strike); !(math.Abs(got-c.want) <= c.tolerance) {
			t.Errorf("%s at %v: got %.12f, want %v", c.name, c.strike, got, c.want)
		}
	}
}

// The grid is that of the neural jump paper, priced by an independent program.
func TestGridPrices(t *testing.T) {
	file, err := os.Open("testdata/grids.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil || len(rows) != 171 {
		t.Fatal(len(rows), err)
	}
	number := func(text string) float64 {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	for column, jumps := range [][]float64{
		nil, {25.2, 0.0008, 0.0215, 0.01512, 0.57 / 2.52}, {1, -0.1, 0.08, 0.05, -0.4}, {0.1, 0.08, 2.15, 0.6, 0.57},
	} {
		p, worst := params(append([]float64{0.04, 1.5, 0.1, 0.3, -0.5}, jumps...)...), 0.0
		for _, row := range rows[1:] {
			worst = max(worst, math.Abs(call(p, 0.025, 0, number(row[0])/12, number(row[1]))-number(row[3+column])))
		}
		if t.Logf("%s: worst error %.1e", rows[0][3+column], worst); !(worst < 1e-8) {
			t.Fail()
		}
	}
}

func strikes(sign float64, logStrikes ...float64) (options black.Options) {
	for _, k := range logStrikes {
		options = options.Append(math.Exp(k), sign)
	}
	return options
}

func TestNoVolOfVolGivesBlack(t *testing.T) {
	options, got, want := strikes(1, -0.5, -0.1, 0, 0.1, 0.5), make([]float64, 5), black.NewValues(5)
	for _, sigma := range []float64{0, 1e-12} {
		for kappa, variance := range map[float64]float64{0: 0.08, 2: 0.18 - 0.05*(1-math.Exp(-4))/2} {
			params(0.04, kappa, 0.09, sigma, -0.7).Price(got, options, 2)
			black.Value(want, options, 0, variance)
			for i := range got {
				if !(math.Abs(got[i]-want.Price[i]) < 1e-11) {
					t.Errorf("sigma %v, kappa %v: got %v, want %v", sigma, kappa, got[i], want.Price[i])
				}
			}
		}
	}
}

func TestMertonSeries(t *testing.T) {
	options, got := strikes(-1, -1, -0.2, -0.01, 0, 0.03, 0.4), make([]float64, 6)
	for _, c := range []struct{ variance, lambda, mean, sd, years float64 }{
		{0.04, 1, -0.1, 0.15, 1},
		{0.01, 0.5, -0.2, 0.1, 1.0 / 365},
		{0.04, 3, 0.05, 0.3, 10},
		{1e-4, 60, -0.1, 0, 1},  // a comb, whose transform dies and revives
		{0, 2, -0.05, 0.1, 0.5}, // an atom, whose transform never dies
	} {
		want, count, growth := black.NewValues(6), c.lambda*c.years, c.mean+c.sd*c.sd/2
		for n, chance := 0.0, math.Exp(-count); n < 200; n, chance = n+1, chance*count/(n+1) {
			black.Accumulate(want, options, chance, n*growth-count*math.Expm1(growth), c.variance*c.years+n*c.sd*c.sd)
		}
		svcj.Params{V0: c.variance, Lambda: c.lambda, JumpMean: c.mean, JumpSD: c.sd}.Price(got, options, c.years)
		for i := range got {
			if !(math.Abs(got[i]-want.Price[i]) < 2e-11) {
				t.Errorf("%+v at %v: got %v, want %v", c, options.Strike[i], got[i], want.Price[i])
			}
		}
	}
}

func TestNoTimeOrNoVarianceGivesThePayoff(t *testing.T) {
	options, got := black.Options{}.Append(0.5, 1).Append(1, 1).Append(2, 1), make([]float64, 3)
	for years, p := range map[float64]svcj.Params{0: params(0.04, 1.5, 0.1, 0.3, -0.5, 1, -0.1, 0.1), 1: {}} {
		if p.Price(got, options, years); got[0] != 0.5 || got[1] != 0 || got[2] != 0 {
			t.Errorf("%+v over %v years: got %v", p, years, got)
		}
	}
}

func TestWithATMVol(t *testing.T) {
	const years = 30.0 / 365
	p, atTheMoney := params(0.04, 3, 0.05, 1.2, -0.7, 0.5, -0.05, 0.05, 0.05, -0.4), strikes(1, 0)
	for _, vol := range []float64{0.1, 0.2, 1.5} {
		price, got := []float64{0}, []float64{0}
		p.WithATMVol(years, vol).Price(price, atTheMoney, years)
		if black.ImpliedSD(got, atTheMoney, price); !(math.Abs(got[0]/math.Sqrt(years)-vol) < 1e-9) {
			t.Errorf("got a vol of %v, want %v", got[0]/math.Sqrt(years), vol)
		}
	}
	if got := p.WithATMVol(years, 0.01); !(got.V0 < 1e-9) {
		t.Errorf("a vol out of reach gives V0 %v", got.V0)
	}
}

// The simulation takes Euler steps of the variance, and prices each path's
// remaining normal noise by Black's formula.
func TestSimulatedPathsAgree(t *testing.T) {
	const paths, steps, years = 40_000, 100, 0.5
	p := params(0.04, 2, 0.06, 0.4, -0.6, 2, -0.05, 0.06, 0.05, -0.6)
	options := black.Options{}.Append(0.7, -1).Append(0.9, -1).Append(1, 1).Append(1.15, 1)
	random, dt := rand.New(rand.NewPCG(1, 2)), years/steps
	compensator := p.Lambda * (math.Exp(p.JumpMean+p.JumpSD*p.JumpSD/2)/(1-p.JumpSlope*p.VarianceJump) - 1)
	samples, path := make([][]float64, options.Len()), black.NewValues(options.Len())
	for range paths {
		logForward, v, variance, nextJump := -compensator*years, p.V0, 0.0, random.ExpFloat64()/p.Lambda
		for step := range steps {
			for ; nextJump < (float64(step)+0.5)*dt; nextJump += random.ExpFloat64() / p.Lambda {
				size := p.VarianceJump * random.ExpFloat64()
				v, logForward = v+size, logForward+p.JumpMean+p.JumpSlope*size+p.JumpSD*random.NormFloat64()
			}
			used := max(v, 0) * dt
			shock := math.Sqrt(used) * random.NormFloat64()
			logForward += p.Rho*shock - p.Rho*p.Rho*used/2
			variance += (1 - p.Rho*p.Rho) * used
			v += p.Kappa*(p.Theta*dt-used) + p.Sigma*shock
		}
		black.Value(path, options, logForward, variance)
		for i, price := range path.Price {
			samples[i] = append(samples[i], price)
		}
	}
	want := make([]float64, options.Len())
	p.Price(want, options, years)
	for i, sample := range samples {
		if mean, sd := stat.MeanStdDev(sample, nil); !(math.Abs(mean-want[i]) < 4*sd/math.Sqrt(paths)) {
			t.Errorf("strike %v: paths give %v ± %v, and the transform %v", options.Strike[i], mean, sd/math.Sqrt(paths), want[i])
		}
	}
}
