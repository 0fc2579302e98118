//go:build !purego

package kernel32

// blackVector works in three short passes, which the processor overlaps better than one long one.
func blackVector(out [3][]float32, layers []Options, by Lognormal, scratch Matrix) {
	n := len(out[0])
	price, byLogForward, byVariance := start(out[0], n), start(out[1], n), start(out[2], n)
	first, second, halfInverse, density := start(scratch.Row(0), n), start(scratch.Row(1), n), start(scratch.Row(2), n), start(scratch.Row(3), n)
	for i := range layers {
		o := &layers[i]
		strike, sign, weight := start(o.Strike, n), start(o.Sign, n), start(o.Weight, n)
		blackDistancesAVX2(first, second, halfInverse, density, start(o.LogStrike, n), sign, start(o.Variance, n), &by.Forward, n)
		expAVX2(density, density, n)
		if i == 0 {
			setBlackTailsAVX2(price, byLogForward, byVariance, first, second, halfInverse, density, strike, sign, weight, &by.Forward, n)
		} else {
			addBlackTailsAVX2(price, byLogForward, byVariance, first, second, halfInverse, density, strike, sign, weight, &by.Forward, n)
		}
	}
}

func huberVector(values []float32, t *Targets, delta float32) float32 {
	n := len(values)
	return huberAVX2(start(values, n), start(t.Value, n), start(t.InverseScale, n), start(t.Weight, n), &delta, n)
}
