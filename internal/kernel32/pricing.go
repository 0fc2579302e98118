package kernel32

import (
	"math"
)

// Options is a batch of European options, each on a lognormal of its own.
type Options struct {
	Strike, LogStrike []float32
	Sign              []float32 // +1 for a call, -1 for a put
	Variance, Weight  []float32
}

// NewOptions returns room for n options, padded to whole Lanes with options of no weight.
func NewOptions(n int) Options {
	m := NewMatrix(5, n)
	return Options{m.Row(0), m.Row(1), m.Row(2), m.Row(3), m.Row(4)}
}

// Lognormal multiplies an option's underlying. Its variance must be positive.
type Lognormal struct{ Forward, LogForward, Variance float32 }

// BlackScratchRows is the height of Black's scratch space.
const BlackScratchRows = 4

// Black sets out to the weighted sums, over some layers of options, of their Black prices
// and of those prices' derivatives in the log forward and in the variance. Prices are
// within 5e-7 of the forward.
func Black(out [3][]float32, layers []Options, by Lognormal, scratch Matrix) {
	active.black(out, layers, by, scratch)
}

// Targets define the loss Σ Weight·ρ((value - Value)·InverseScale), where ρ is Huber's function.
type Targets struct{ Value, InverseScale, Weight []float32 }

// NewTargets returns room for n targets, padded to whole Lanes with targets of no weight.
func NewTargets(n int) Targets {
	m := NewMatrix(3, n)
	return Targets{m.Row(0), m.Row(1), m.Row(2)}
}

// Huber returns the loss of some values, and replaces each by the loss's derivative in it.
func Huber(values []float32, targets *Targets, delta float32) float32 {
	return active.huber(values, targets, delta)
}

func blackGo(out [3][]float32, layers []Options, by Lognormal, _ Matrix) {
	for _, row := range out {
		clear(row)
	}
	for i := range layers {
		addBlackGo(out, &layers[i], by)
	}
}

// addBlackGo needs one exponential an option, because F·φ(d1) = K·φ(d2).
func addBlackGo(out [3][]float32, o *Options, by Lognormal) {
	for i, sign := range o.Sign {
		sd := float32(math.Sqrt(float64(o.Variance[i] + by.Variance)))
		d1 := (by.LogForward-o.LogStrike[i])/sd + sd/2
		// The floor keeps every product clear of subnormal numbers.
		density := by.Forward * float32(math.Exp(max(float64(-d1*d1/2), -40))/(math.Sqrt2*math.SqrtPi))
		asset, cash := leg(sign*d1, by.Forward, density), leg(sign*(d1-sd), o.Strike[i], density)
		out[0][i] += o.Weight[i] * sign * (asset - cash)
		out[1][i] += o.Weight[i] * sign * asset
		out[2][i] += o.Weight[i] * density / (2 * sd)
	}
}

// leg returns level·N(x), given level·φ(x). The Mills ratio N(-x)/φ(x) is the
// minimax rational on [0, 13] that is exact at 0, whose relative error is 3.6e-7.
func leg(x, level, density float32) float32 {
	size := max(x, -x)
	top := ((0.999860421*size+7.08603086)*size+21.5968024)*size + 30.079542
	bottom := (((size+7.08060667)*size+22.6841458)*size+36.3807066)*size + 24.0000022
	if x < 0 {
		return density * top / bottom
	}
	return level - density*top/bottom
}

func huberGo(values []float32, t *Targets, delta float32) (loss float32) {
	for i, value := range values {
		residual := (value - t.Value[i]) * t.InverseScale[i]
		clipped := min(max(residual, -delta), delta)
		loss += t.Weight[i] * clipped * (residual - clipped/2)
		values[i] = t.Weight[i] * clipped * t.InverseScale[i]
	}
	return loss
}
