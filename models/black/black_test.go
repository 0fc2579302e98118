package black_test

import (
	"math"
	"testing"

	"github.com/eventvol/eventvol/models/black"
)

func TestTailsAgreeWithIntegratedVega(t *testing.T) {
	for _, sd := range []float64{1e-8, 1e-3, 0.2, 3} {
		for _, distance := range []float64{0, 0.5, 3, 10, 30} {
			options, got := black.Options{}.Append(math.Exp(-distance*sd), -1), black.NewValues(1)
			black.Value(got, options, 0, sd*sd)
			if want, _ := logTimeValue(options.LogStrike[0], sd); !(math.Abs(math.Log(got.Price[0])-want) < 1e-12) {
				t.Errorf("a put %v sd out, at sd %v: got %v, want %v", distance, sd, got.Price[0], math.Exp(want))
			}
		}
	}
}

func TestDerivativesMatchBumps(t *testing.T) {
	const logForward, variance, bump = 0.02, 0.04, 1e-6
	options := black.Options{}.Append(0.7, 1).Append(0.7, -1).Append(1, 1).Append(1.4, 1).Append(1.4, -1)
	at := func(logForward, variance float64) black.Values {
		values := black.NewValues(options.Len())
		black.Value(values, options, logForward, variance)
		return values
	}
	got := at(logForward, variance)
	for i, strike := range options.Strike {
		byLogForward := (at(logForward+bump, variance).Price[i] - at(logForward-bump, variance).Price[i]) / (2 * bump)
		byVariance := (at(logForward, variance+bump).Price[i] - at(logForward, variance-bump).Price[i]) / (2 * bump)
		if math.Abs(got.ByLogForward[i]-byLogForward) > 1e-8 || math.Abs(got.ByVariance[i]-byVariance) > 1e-8 {
			t.Errorf("strike %v: got %v and %v, want %v and %v", strike, got.ByLogForward[i], got.ByVariance[i], byLogForward, byVariance)
		}
	}
}

// Two days at 16% vol, on a forward of 100, with a jump in between.
func TestJumpReferencePrices(t *testing.T) {
	const diffusion = 0.16 * 0.16 * 2 / 365
	type component struct{ weight, mean, sd float64 }
	calls := black.Options{}.Append(0.98, 1).Append(1, 1).Append(1.02, 1)
	for name, c := range map[string]struct {
		jump []component
		want []float64
	}{
		"gaussian": {[]component{{1, 0, 0.01}}, []float64{2.0693671499, 0.6183851935, 0.0747468334}},
		"mixture":  {[]component{{0.6, 0.006, 0.004}, {0.4, -0.009, 0.008}}, []float64{2.0746931391, 0.6043889419, 0.0560869129}},
	} {
		growth, got := 0.0, black.NewValues(calls.Len())
		for _, part := range c.jump {
			growth += part.weight * math.Exp(part.mean+part.sd*part.sd/2)
		}
		for _, part := range c.jump {
			black.Accumulate(got, calls, part.weight, part.mean+part.sd*part.sd/2-math.Log(growth), diffusion+part.sd*part.sd)
		}
		for i, want := range c.want {
			if math.Abs(100*got.Price[i]-want) > 1e-10 {
				t.Errorf("%s at %v: got %.11f, want %v", name, calls.Strike[i], 100*got.Price[i], want)
			}
		}
	}
}
