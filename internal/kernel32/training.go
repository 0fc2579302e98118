package kernel32

import "math"

// GELU applies that activation, in its tanh form, to values in place and records its slopes.
func GELU(values, slopes []float32) { active.gelu(values, slopes) }

// AdamRates are the numbers of one step of Adam.
type AdamRates struct {
	MeanGain, SquareGain  float32 // one less each decay
	Step, Unbias, Epsilon float32
}

// Adam updates the running means of a gradient and of its square, and steps
// the weights. Unlike other kernels, it takes vectors of any length.
func Adam(weights, gradient, mean, square []float32, rates AdamRates) {
	whole := len(weights) / Lanes * Lanes
	if whole > 0 {
		active.adam(weights[:whole], gradient, mean, square, rates)
	}
	adamGo(weights[whole:], gradient[whole:], mean[whole:], square[whole:], rates)
}

func geluGo(values, slopes []float32) {
	const (
		linear = math.Sqrt2 / math.SqrtPi
		cubic  = 0.044715 * linear
	)
	for i, x := range values {
		slopes[i] = x * (linear + cubic*x*x)
	}
	tanhGo(slopes, slopes)
	for i, x := range values {
		gate := (1 + slopes[i]) / 2
		values[i], slopes[i] = x*gate, gate+2*x*gate*(1-gate)*(linear+3*cubic*x*x)
	}
}

func adamGo(weights, gradient, mean, square []float32, r AdamRates) {
	for i, g := range gradient[:len(weights)] {
		mean[i] += r.MeanGain * (g - mean[i])
		square[i] += r.SquareGain * (g*g - square[i])
		weights[i] -= r.Step * mean[i] / (float32(math.Sqrt(float64(r.Unbias*square[i]))) + r.Epsilon)
	}
}
