package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// The formulas here are those of internal/kernel32/training.go.

const geluLinear, geluCubic = math.Sqrt2 / math.SqrtPi, 0.044715 * math.Sqrt2 / math.SqrtPi

// geluArgument emits what GELU takes the tanh of.
func geluArgument() {
	function("geluArgumentAVX2", "(out, x *float32, n int)")
	linear, cubic := splat(geluLinear), splat(geluCubic)
	elementwise(func(x reg.VecVirtual) {
		factor := product(x, x)
		horner(factor, cubic, linear)
		build.VMULPS(factor, x, x)
	})
}

// geluFinish emits GELU and its slope, given that tanh in slopes.
func geluFinish() {
	function("geluFinishAVX2", "(values, slopes *float32, n int)")
	values, slopes := argument("values"), argument("slopes")
	half, linear, cubic := splat(0.5), splat(2*geluLinear), splat(6*geluCubic)
	sweep(inBytes("n"), 1, func(offset reg.Register) {
		x, gate := load(at(values, offset, 0)), load(at(slopes, offset, 0))
		horner(gate, half, half)
		value, factor := product(x, gate), product(x, x)
		build.VMOVUPS(value, at(values, offset, 0))
		horner(factor, cubic, linear)
		build.VFNMADD231PS(value, gate, value)
		horner(factor, value, gate)
		build.VMOVUPS(factor, at(slopes, offset, 0))
	})
	finish()
}

func adam() {
	function("adamAVX2", "(weights, gradient, mean, square, rates *float32, n int)")
	weights, gradient, means, squares, rates := argument("weights"), argument("gradient"), argument("mean"), argument("square"), argument("rates")
	meanGain, squareGain, step, unbias, epsilon := field(rates, 0), field(rates, 1), field(rates, 2), field(rates, 3), field(rates, 4)
	sweep(inBytes("n"), 1, func(offset reg.Register) {
		follow := func(averages reg.Register, value, gain reg.VecVirtual) {
			average := load(at(averages, offset, 0))
			build.VSUBPS(average, value, value)
			horner(value, gain, average)
			build.VMOVUPS(value, at(averages, offset, 0))
		}
		mean := load(at(gradient, offset, 0))
		square := product(mean, mean)
		follow(means, mean, meanGain)
		follow(squares, square, squareGain)
		build.VSQRTPS(product(unbias, square), square)
		build.VADDPS(epsilon, square, square)
		build.VDIVPS(square, mean, mean)
		build.VFNMADD213PS(at(weights, offset, 0), step, mean)
		build.VMOVUPS(mean, at(weights, offset, 0))
	})
	finish()
}
