package mdn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/eventvol/eventvol/internal/parallel"
	"github.com/eventvol/eventvol/models/black"
	"github.com/eventvol/eventvol/models/mixture"
)

const panelFeatures, panelQuotes = 10, 340

func plantedSD(features []float64) float64 { return 0.007 * math.Exp(0.3*features[0]) }

func price(law mixture.Law, q Quote) float64 {
	price := []float64{0}
	law.Convolve(q.NoEvent).Price(price, black.Options{}.Append(math.Exp(q.LogStrike), q.Sign))
	return price[0]
}

func skewed(k float64) mixture.Law { return mixture.Gaussian(math.Sqrt(2e-4 * math.Exp(-25*k))) }

func quotesOf(jump mixture.Law, noEvent func(k float64) mixture.Law) []Quote {
	quotes := make([]Quote, panelQuotes)
	for i := range quotes {
		k := -0.08 + 0.11*float64(i)/(panelQuotes-1)
		q := Quote{LogStrike: k, Sign: math.Copysign(1, k), Weight: 1, NoEvent: noEvent(k)}
		q.Mid = price(jump, q)
		q.InverseScale = 1 / max(0.02*q.Mid, 2e-5)
		quotes[i] = q
	}
	return quotes
}

// panel is drawn as that of bench/peers/mdn.py.
func panel(events int) []Case {
	random, cases := rand.New(rand.NewPCG(1, 2)), make([]Case, events)
	for i := range cases {
		features := make([]float64, panelFeatures)
		for f := range features {
			features[f] = random.NormFloat64()
		}
		cases[i] = Case{i, features, NewQuotes(quotesOf(mixture.Gaussian(plantedSD(features)), skewed), 3)}
	}
	return cases
}

// The reference takes the loss in float64, from the law that is served.
func TestLossAndGradientMatchFloat64(t *testing.T) {
	fat := mixture.Law{{Weight: 0.9, Mean: 0.003, SD: 0.01}, {Weight: 0.1, Mean: -0.03, SD: 0.03}}.Martingale()
	for name, noEvent := range map[string]func(float64) mixture.Law{"surface": skewed, "law": func(float64) mixture.Law { return fat }} {
		quotes := quotesOf(mixture.Gaussian(0.012), noEvent)
		ensemble := &Ensemble{Means: []float64{0, 0}, InverseSDs: []float64{1, 1}}
		trainer, features := newTrainer(ensemble, rand.New(rand.NewPCG(3, 4))), []float64{0.5, -1}
		ensemble.Networks = []Network{{Weights: trainer.weights}}
		reference := func() (loss float64) {
			jump := ensemble.Jump(features)
			for _, q := range quotes {
				size := math.Abs(price(jump, q)-q.Mid) * q.InverseScale
				loss += min(size, 3) * (size - min(size, 3)/2)
			}
			return loss
		}
		if got, want := trainer.loss([]Case{{0, features, NewQuotes(quotes, 3)}}, true), reference(); math.Abs(got/want-1) > 1e-4 {
			t.Errorf("%s: the loss is %g, want %g", name, got, want)
		}
		checked := []int{0, 40, 70, 500}
		for bias := range outputs {
			checked = append(checked, len(trainer.weights)-1-bias)
		}
		for _, i := range checked {
			const bump = 1.0 / 128
			trainer.weights[i] += bump
			up := reference()
			trainer.weights[i] -= 2 * bump
			want := (up - reference()) / (2 * bump)
			trainer.weights[i] += bump
			if got := float64(trainer.gradient[i]); math.Abs(got-want) > 2e-3*math.Abs(want)+1 { // rounding in the outputs blurs the differences
				t.Errorf("%s: the slope in weight %d is %g, want %g", name, i, got, want)
			}
		}
	}
}

func TestTrainingIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	cases, settings := panel(8), Settings{Epochs: 3}
	one, _ := Train(t.Context(), cases, panelFeatures, settings)
	runtime.GOMAXPROCS(3)
	three, err := Train(t.Context(), cases, panelFeatures, settings)
	if err != nil || !cmp.Equal(one, three) {
		t.Errorf("the ensembles differ: %v", err)
	}
	if slices.Equal(one.Networks[0].Weights, one.Networks[1].Weights) {
		t.Error("two seeds gave one network")
	}
}

func TestEarlyStoppingKeepsTheBestEpoch(t *testing.T) {
	cases := panel(6)
	stopped, _ := Train(t.Context(), cases, panelFeatures, Settings{Epochs: math.MaxInt, Patience: 2})
	for seed, network := range stopped.Networks {
		again, _ := Train(t.Context(), cases, panelFeatures, Settings{Epochs: network.Epoch})
		if !cmp.Equal(network, again.Networks[seed]) {
			t.Errorf("seed %d did not keep the weights of epoch %d", seed, network.Epoch)
		}
	}
}

func TestValidationTakesWholeEvents(t *testing.T) {
	cases := make([]Case, 60)
	for i := range cases {
		cases[i].Event = i / 2
	}
	training, validation := (&trainer{random: rand.New(rand.NewPCG(1, 2))}).split(cases)
	if len(training) != 54 || len(validation) != 6 || validation[0].Event != validation[1].Event {
		t.Errorf("%d cases train, and these validate: %v", len(training), validation)
	}
}

func TestJumpsAreMartingalesWhateverTheFeatures(t *testing.T) {
	ensemble, _ := Train(t.Context(), panel(8), panelFeatures, Settings{Epochs: 3})
	for _, features := range [][]float64{nil, {1, 2}, slices.Repeat([]float64{1e300}, panelFeatures)} {
		if law := ensemble.Jump(features); !(math.Abs(law.Growth()-1) < 1e-14) || len(law) != seeds*components {
			t.Errorf("features %v give %v", features, law)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Train(ctx, panel(3), panelFeatures, Settings{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// leaveOneOut trains the first folds of a panel for all 40 epochs, and predicts each target.
func leaveOneOut(b *testing.B, cases []Case, folds int) {
	err := parallel.For(b.Context(), folds, func(_, target int) {
		pool := slices.Delete(slices.Clone(cases), target, target+1)
		for i := range pool {
			pool[i].Event = i
		}
		ensemble, err := Train(b.Context(), pool, panelFeatures, Settings{Patience: defaultEpochs})
		if err != nil {
			panic(err)
		}
		ensemble.Jump(cases[target].Features)
	})
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkMDNLeaveOneOut does the work of bench/peers/mdn.py.
func BenchmarkMDNLeaveOneOut(b *testing.B) {
	cases := panel(28)
	for b.Loop() {
		leaveOneOut(b, cases, len(cases))
	}
}

func BenchmarkMDNPanelSize(b *testing.B) {
	const folds = 2
	for _, events := range []int{28, 280} {
		b.Run(fmt.Sprint(events), func(b *testing.B) {
			cases := panel(events)
			for b.Loop() {
				leaveOneOut(b, cases, folds)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*folds*(events-1)), "µs/fold/event")
		})
	}
}
