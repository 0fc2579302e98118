package ann

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/eventvol/eventvol/internal/nn"
	"github.com/eventvol/eventvol/models/black"
)

const (
	features     = 4
	batchSize    = 128
	defaultSteps = 6000
	learningRate = 0.01
	reportEvery  = 200 // steps
)

var shape = nn.Net{Sizes: []int{features, 32, 32, 1}, Activation: nn.GELU}

// Network maps a strike, a time and a day's at-the-money volatility straight to an option's time
// value. Both the strike and that value are in sds, so that one network serves all expiries.
type Network struct {
	Weights []float32 `json:"weights"`
	// Years and Vol are the training set's geometric means, which centre the inputs.
	Years float64 `json:"years"`
	Vol   float64 `json:"vol"`
}

// contract is an option as the network sees it.
type contract struct{ strike, years, vol float64 }

func (c contract) sd() float64 { return c.vol * math.Sqrt(c.years) }

func (n *Network) inputs(c contract) [features]float32 {
	moneyness := math.Asinh((c.strike - 1) / c.sd())
	return [...]float32{
		float32(moneyness), float32(math.Abs(moneyness) - 1),
		float32(math.Log(c.years/n.Years) / 2), float32(2 * math.Log(c.vol/n.Vol)),
	}
}

func intrinsic(options black.Options, i int) float64 {
	return max(options.Sign[i]*(1-options.Strike[i]), 0)
}

// example is one quote to train on.
type example struct {
	contract
	timeValue float64
	unit      float64 // the index points that a price of 1 is worth
}

func appendExamples(examples []example, options black.Options, prices []float64, years, vol, unit float64) []example {
	for i, price := range prices {
		examples = append(examples, example{contract{options.Strike[i], years, vol}, price - intrinsic(options, i), unit})
	}
	return examples
}

// train minimises the mean squared error in index points, which it returns too.
func train(ctx context.Context, examples []example, seed uint64, steps int, report func(step, steps int, loss float64)) (*Network, float64, error) {
	rng := rand.New(rand.NewPCG(seed, 0))
	n := newNetwork(examples, rng)
	inputs := make([][features]float32, len(examples))
	for i, e := range examples {
		inputs[i] = n.inputs(e.contract)
	}
	var (
		adam     nn.Adam
		picked   [batchSize]*example
		loss     float64
		pass     = shape.NewPass(batchSize)
		in, out  = nn.NewBatch(features, batchSize), nn.NewBatch(1, batchSize)
		gradient = make([]float32, shape.Len())
	)
	steps = cmp.Or(steps, defaultSteps)
	for step := range steps {
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		for j := range picked {
			i := rng.IntN(len(examples))
			picked[j] = &examples[i]
			for feature, value := range inputs[i] {
				in.Row(feature)[j] = value
			}
		}
		pass.Forward(out, in, n.Weights)
		var squares float64
		for j, e := range picked {
			miss := e.unit * (float64(out.Data[j])*e.sd() - e.timeValue)
			squares += miss * miss / batchSize
			out.Data[j] = float32(2 * miss * e.unit * e.sd() / batchSize)
		}
		clear(gradient)
		pass.Backward(gradient, nn.Batch{}, out, n.Weights)
		adam.Step(n.Weights, gradient, learningRate*nn.Cosine(step, steps))
		loss += (squares - loss) / float64(min(step+1, reportEvery/4))
		if (step+1)%reportEvery == 0 || step+1 == steps {
			report(step+1, steps, loss)
		}
	}
	return n, loss, nil
}

func newNetwork(examples []example, rng *rand.Rand) *Network {
	var logYears, logVol float64
	for _, e := range examples {
		logYears += math.Log(e.years) / float64(len(examples))
		logVol += math.Log(e.vol) / float64(len(examples))
	}
	n := &Network{shape.Init(rng), math.Exp(logYears), math.Exp(logVol)}
	lastLayer, _ := shape.Layer(n.Weights, shape.Layers()-1)
	clear(lastLayer)
	return n
}

// smile is a network at one expiry of one day.
type smile struct {
	network    *Network
	years, vol float64
}

func (s smile) Price(out []float64, options black.Options) {
	pass, in, values := shape.NewPass(batchSize), nn.NewBatch(features, batchSize), nn.NewBatch(1, batchSize)
	for first := 0; first < len(out); first += batchSize {
		strikes := options.Strike[first:min(first+batchSize, len(out))]
		for j, strike := range strikes {
			for feature, value := range s.network.inputs(contract{strike, s.years, s.vol}) {
				in.Row(feature)[j] = value
			}
		}
		pass.Forward(values, in, s.network.Weights)
		for j, strike := range strikes {
			// No time value is below zero, or above what the option out of the money can pay.
			timeValue := min(max(float64(values.Data[j])*s.vol*math.Sqrt(s.years), 0), strike, 1)
			out[first+j] = intrinsic(options, first+j) + timeValue
		}
	}
}
