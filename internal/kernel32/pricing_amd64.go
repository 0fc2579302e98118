//go:build !purego

package kernel32

// addBlackVector works in three short passes, which the processor overlaps better than one long one.
func addBlackVector(out [3][]float32, o *Options, by Lognormal, scratch Matrix) {
	n := len(o.Sign)
	first, second, halfInverse, density := start(scratch.Row(0), n), start(scratch.Row(1), n), start(scratch.Row(2), n), start(scratch.Row(3), n)
	blackDistancesAVX2(first, second, halfInverse, density, start(o.LogStrike, n), start(o.Sign, n), start(o.Variance, n), &by.Forward, n)
	expAVX2(density, density, n)
	blackTailsAVX2(start(out[0], n), start(out[1], n), start(out[2], n), first, second, halfInverse, density,
		start(o.Strike, n), start(o.Sign, n), start(o.Weight, n), &by.Forward, n)
}

func huberVector(values []float32, t *Targets, delta float32) float32 {
	n := len(values)
	return huberAVX2(start(values, n), start(t.Value, n), start(t.InverseScale, n), start(t.Weight, n), &delta, n)
}
