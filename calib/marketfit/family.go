package marketfit

import (
	"math"
	"slices"

	"github.com/eventvol/eventvol/internal/lsq"
	"github.com/eventvol/eventvol/models/mixture"
)

// A mixture's parameters are, for each component, its log weight, its log
// forward and its log sd, the last two in units of a given scale. Weights are
// normalised and forwards shifted, so any values make a martingale.
const perComponent = 3

// family is a kind of mixture. Cold fits start from its usual member, and a weak
// pull towards that settles whatever the quotes leave open.
type family struct {
	usual []float64
	pull  []float64 // weighs a unit's departure against an error of one half spread
	minSD float64   // a narrower component would be a spike in the density and in gamma
}

func (f *family) components() int { return len(f.usual) / perComponent }

// smiles are the laws of an index to an expiry, in units of the sd at the money:
// a narrow rally, a body, and ever rarer and wider falls.
var smiles = newFamily(env("PULL", 0.1), env("MINSD", 0.12), mixture.Law{
	{Weight: 0.30, Mean: 0.55, SD: 0.5},
	{Weight: 0.30, Mean: 0, SD: 0.6},
	{Weight: 0.08, Mean: 0.9, SD: 0.9},
	{Weight: 0.22, Mean: -0.6, SD: 0.95},
	{Weight: 0.08, Mean: -1.3, SD: 1.6},
	{Weight: 0.015, Mean: -2.2, SD: 3.2},
	{Weight: 0.002, Mean: -5, SD: 8},
})

func newFamily(pull, minSD float64, usual mixture.Law) *family {
	f := &family{minSD: minSD}
	for _, c := range usual {
		f.usual = append(f.usual, math.Log(c.Weight), c.Mean, math.Log(c.SD))
		f.pull = append(f.pull, pull, env("PM", 2)*pull/(c.SD*c.SD), env("PS", 4)*pull)
	}
	return f
}

var widest = env("WIDEST", 0.6)

// bounds keep far calls cheap. A component wide enough to price a long expiry's
// lowest puts would give value to calls at a hundred times the forward.
func (f *family) bounds(scale float64) lsq.Bounds {
	const minLogWeight, maxLogWeight, maxShift = -20, 3, 60
	maxSD := min(widest/scale+1, maxShift)
	return lsq.Bounds{
		Lower: slices.Repeat([]float64{minLogWeight, -min(maxShift, 5/scale), math.Log(f.minSD)}, f.components()),
		Upper: slices.Repeat([]float64{maxLogWeight, min(maxShift, 0.5/scale+2), math.Log(maxSD)}, f.components()),
	}
}

// decode sets law to the mixture that x describes.
func decode(law mixture.Law, x []float64, scale float64) {
	var mass, growth float64
	for i := range law {
		p := x[perComponent*i:]
		law[i] = mixture.Component{Weight: math.Exp(p[0]), Mean: p[1] * scale, SD: math.Exp(p[2]) * scale}
		mass += law[i].Weight
		growth += law[i].Weight * math.Exp(law[i].Mean)
	}
	drift := math.Log(growth / mass)
	for i := range law {
		c := &law[i]
		c.Weight /= mass
		c.Mean -= drift + c.SD*c.SD/2
	}
}

// encode returns parameters that describe a law.
func encode(law mixture.Law, scale float64) []float64 {
	x := make([]float64, 0, perComponent*len(law))
	for _, c := range law {
		x = append(x, math.Log(c.Weight), c.LogForward()/scale, math.Log(c.SD/scale))
	}
	return x
}

func (f *family) usualLaw(scale float64) mixture.Law { return decoded(f.usual, scale) }

func decoded(x []float64, scale float64) mixture.Law {
	law := make(mixture.Law, len(x)/perComponent)
	decode(law, x, scale)
	return law
}
