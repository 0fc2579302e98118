package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The formulas here are those of internal/kernel32/pricing.go, which explains them.

var signBit = float32(math.Copysign(0, -1))

// field broadcasts one float32 of the struct that an argument points to.
func field(pointer reg.Register, index int) reg.VecVirtual {
	vector := build.YMM()
	build.VBROADCASTSS(operand.Mem{Base: pointer, Disp: index * floatBytes}, vector)
	return vector
}

func product(a operand.Op, b reg.VecVirtual) reg.VecVirtual {
	result := build.YMM()
	build.VMULPS(a, b, result)
	return result
}

func setProduct(to operand.Mem, a, b reg.VecVirtual) { build.VMOVUPS(product(a, b), to) }

func addProduct(sum operand.Mem, a, b reg.VecVirtual) {
	total := load(sum)
	build.VFMADD231PS(a, b, total)
	build.VMOVUPS(total, sum)
}

func blackDistances() {
	function("blackDistancesAVX2", "(first, second, halfInverse, exponent, logStrike, sign, variance, lognormal *float32, n int)")
	first, second, halfInverse, exponent := argument("first"), argument("second"), argument("halfInverse"), argument("exponent")
	logStrike, sign, variance, lognormal := argument("logStrike"), argument("sign"), argument("variance"), argument("lognormal")
	logForward, added := field(lognormal, 1), field(lognormal, 2)
	half, leastExponent, logHeight := splat(0.5), splat(-40), splat(float32(-math.Log(2*math.Pi)/2))
	build.VADDPS(logForward, logHeight, logHeight)
	sweep(inBytes("n"), 1, func(offset reg.Register) {
		sd, inverse, d1, d2 := build.YMM(), build.YMM(), build.YMM(), build.YMM()
		build.VADDPS(at(variance, offset, 0), added, sd)
		build.VSQRTPS(sd, sd)
		build.VDIVPS(sd, half, inverse)
		build.VMOVUPS(inverse, at(halfInverse, offset, 0))
		build.VSUBPS(at(logStrike, offset, 0), logForward, d1)
		build.VADDPS(d1, d1, d1)
		build.VMULPS(inverse, d1, d1)
		build.VFMADD231PS(half, sd, d1)
		build.VSUBPS(sd, d1, d2)
		build.VMOVUPS(product(at(sign, offset, 0), d1), at(first, offset, 0))
		build.VMOVUPS(product(at(sign, offset, 0), d2), at(second, offset, 0))
		build.VFNMADD213PS(logHeight, product(half, d1), d1)
		build.VMAXPS(d1, leastExponent, d1)
		build.VMOVUPS(d1, at(exponent, offset, 0))
	})
	finish()
}

func blackTails() {
	tails("setBlackTailsAVX2", setProduct)
	tails("addBlackTailsAVX2", addProduct)
}

func tails(name string, store func(to operand.Mem, a, b reg.VecVirtual)) {
	function(name, "(price, byLogForward, byVariance, first, second, halfInverse, density, strike, sign, weight, lognormal *float32, n int)")
	forward, negative := field(argument("lognormal"), 0), splat(signBit)
	price, byLogForward, byVariance := argument("price"), argument("byLogForward"), argument("byVariance")
	first, second, halfInverse, densities := argument("first"), argument("second"), argument("halfInverse"), argument("density")
	strike, sign, weight := argument("strike"), argument("sign"), argument("weight")
	p0, p1, p2, p3 := splat(30.079542), splat(21.5968024), splat(7.08603086), splat(0.999860421)
	q0, q1, q2, q3 := splat(24.0000022), splat(36.3807066), splat(22.6841458), splat(7.08060667)
	sweep(inBytes("n"), 1, func(offset reg.Register) {
		density := at(densities, offset, 0)
		leg := func(distance operand.Mem, level reg.VecVirtual) reg.VecVirtual {
			size, tail, bottom := build.YMM(), build.YMM(), build.YMM()
			build.VANDNPS(distance, negative, size)
			build.VMOVAPS(p3, tail)
			horner(tail, size, p2, p1, p0)
			build.VADDPS(q3, size, bottom)
			horner(bottom, size, q2, q1, q0)
			build.VMULPS(density, tail, tail)
			build.VDIVPS(bottom, tail, tail)
			build.VSUBPS(tail, level, bottom)
			build.VBLENDVPS(load(distance), tail, bottom, tail)
			return tail
		}
		cash := leg(at(second, offset, 0), load(at(strike, offset, 0)))
		asset := leg(at(first, offset, 0), forward)
		build.VSUBPS(cash, asset, cash)
		weights := load(at(weight, offset, 0))
		signed := product(at(sign, offset, 0), weights)
		store(at(price, offset, 0), signed, cash)
		store(at(byLogForward, offset, 0), signed, asset)
		store(at(byVariance, offset, 0), product(density, weights), load(at(halfInverse, offset, 0)))
	})
	finish()
}

func huber() {
	function("huberAVX2", "(values, target, inverseScale, weight, delta *float32, n int) float32")
	values, target, inverseScale, weight := argument("values"), argument("target"), argument("inverseScale"), argument("weight")
	high, low, half := field(argument("delta"), 0), zero(), splat(0.5)
	build.VSUBPS(high, low, low)
	sums := []reg.VecVirtual{zero(), zero(), zero(), zero()}
	sweep(inBytes("n"), laneVectors, func(offset reg.Register) {
		for v, sum := range sums {
			residual, clipped := load(at(values, offset, v)), build.YMM()
			build.VSUBPS(at(target, offset, v), residual, residual)
			build.VMULPS(at(inverseScale, offset, v), residual, residual)
			build.VMOVAPS(residual, clipped)
			clamp(clipped, low, high)
			build.VFNMADD231PS(half, clipped, residual)
			build.VMULPS(at(weight, offset, v), clipped, clipped)
			build.VFMADD231PS(clipped, residual, sum)
			build.VMOVUPS(product(at(inverseScale, offset, v), clipped), at(values, offset, v))
		}
	})
	total := reduce(sums)
	build.VHADDPS(total, total, total)
	build.VHADDPS(total, total, total)
	build.Store(total, build.ReturnIndex(0))
	finish()
}
