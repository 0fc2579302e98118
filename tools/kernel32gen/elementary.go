package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// elementwise emits out[i] = transform(x[i]) for the arguments of those names.
func elementwise(transform func(x reg.VecVirtual)) {
	out, in := argument("out"), argument("x")
	sweep(inBytes("n"), laneVectors, func(offset reg.Register) {
		for v := range laneVectors {
			x := load(at(in, offset, v))
			transform(x)
			build.VMOVUPS(x, at(out, offset, v))
		}
	})
	finish()
}

// clamp keeps x within bounds. The operand order lets a NaN through.
func clamp(x, low, high reg.VecVirtual) {
	build.VMINPS(x, high, x)
	build.VMAXPS(x, low, x)
}

// horner continues a polynomial in x whose leading terms sum holds.
func horner(sum, x reg.VecVirtual, coefficients ...reg.VecVirtual) {
	for _, c := range coefficients {
		build.VFMADD213PS(c, x, sum)
	}
}

// tanh emits the minimax rational x·P(x²)/Q(x²) of cubics on |x| ≤ 7, whose relative error is 1.1e-6.
func tanh() {
	function("tanhAVX2", "(out, x *float32, n int)")
	low, high, constant := splat(-7), splat(7), splat(248565.11)
	p1, p2 := splat(30648.3588), splat(571.620168)
	q1, q2, q3 := splat(113502.093), splat(5265.59672), splat(35.9565623)
	elementwise(func(x reg.VecVirtual) {
		square, p, q := build.YMM(), build.YMM(), build.YMM()
		clamp(x, low, high)
		build.VMULPS(x, x, square)
		build.VADDPS(p2, square, p)
		horner(p, square, p1, constant)
		build.VMOVAPS(q3, q)
		horner(q, square, q2, q1, constant)
		build.VMULPS(p, x, x)
		build.VDIVPS(q, x, x)
	})
}

func tanhBackward() {
	function("tanhBackwardAVX2", "(gradient, y *float32, n int)")
	gradient, in, one := argument("gradient"), argument("y"), splat(1)
	sweep(inBytes("n"), laneVectors, func(offset reg.Register) {
		for v := range laneVectors {
			y := load(at(in, offset, v))
			build.VFNMADD213PS(one, y, y)
			build.VMULPS(at(gradient, offset, v), y, y)
			build.VMOVUPS(y, at(gradient, offset, v))
		}
	})
	finish()
}

// exp emits 2ⁿ·exp(r), with |r| ≤ log(2)/2 and Taylor's series to the sixth power.
func exp() {
	function("expAVX2", "(out, x *float32, n int)")
	const (
		ln2High = 0.693359375 // so short that its product with n is exact
		rounder = 3 << 22     // adding it leaves the nearest integer in the low bits
	)
	low, high, log2e, shift := splat(-80), splat(80), splat(math.Log2E), splat(rounder)
	ln2, ln2Rest, one := splat(ln2High), splat(math.Ln2-ln2High), splat(1)
	leading := splat(1.0 / 720)
	series := []reg.VecVirtual{splat(1.0 / 120), splat(1.0 / 24), splat(1.0 / 6), splat(0.5), one, one}
	elementwise(func(x reg.VecVirtual) {
		shifted, n, sum := build.YMM(), build.YMM(), build.YMM()
		clamp(x, low, high)
		build.VMOVAPS(shift, shifted)
		build.VFMADD231PS(log2e, x, shifted)
		build.VSUBPS(shift, shifted, n)
		build.VFNMADD231PS(ln2, n, x)
		build.VFNMADD231PS(ln2Rest, n, x)
		build.VMOVAPS(leading, sum)
		horner(sum, x, series...)
		build.VPSLLD(operand.U8(23), shifted, shifted)
		build.VPADDD(one, shifted, shifted)
		build.VMULPS(shifted, sum, x)
	})
}
