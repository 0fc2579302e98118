package marketfit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/internal/lsq"
	"github.com/eventvol/eventvol/models/mixture"
	"github.com/eventvol/eventvol/models/surface"
)

const (
	// Each shaped jump doubles the components of every later smile, so the rest are normal.
	maxShaped = 2
)

var (
	// A jump with less than this share of its first expiry's variance leaves no trace of its shape.
	minShapedShare = env("SHARE", 0.2)
	// baseError is the share of a price by which the forecast ex-event law may miss.
	baseError = env("BASEERR", 0.02)
	// Quotes further than this many sds from the money tell of the ex-event tails and not of the jump.
	shapeReach = env("REACH", 2.5)
)

// jumpShapes are the laws of a jump, in units of its sd: a rise or a fall.
var jumpShapes = newFamily(env("JPULL", 1), 0.1, mixture.Law{
	{Weight: 0.5, Mean: 0.5, SD: 0.85},
	{Weight: 0.5, Mean: -0.5, SD: 0.85},
})

// shapeLargest gives a shape to the jumps that most dominate their first expiry.
func shapeLargest(ctx context.Context, jumps []*jump) {
	share := func(j *jump) float64 { return j.excess / surface.Variance(j.interval.to.quoted) }
	large := slices.DeleteFunc(slices.Clone(jumps), func(j *jump) bool {
		return j.Status != calib.Significant || share(j) < minShapedShare
	})
	slices.SortStableFunc(large, func(a, b *jump) int { return cmp.Compare(share(b), share(a)) })
	for _, j := range large[:min(len(large), maxShaped)] {
		j.fitShape(ctx)
	}
}

// fitShape finds the jump that, convolved with the base, best gives the quotes of its first expiry.
func (j *jump) fitShape(ctx context.Context) {
	s := j.interval.to
	problem := newSmileProblem(s, jumpShapes, math.Sqrt(j.excess), j.base)
	problem.widenSpreads(baseError)
	for i, k := range s.options.LogStrike {
		problem.precision[i] *= math.Exp(-math.Pow(k/(shapeReach*s.sd), 4))
	}
	x := slices.Clone(jumpShapes.usual)
	problem.minimize(ctx, &lsq.Solver{Tolerance: tolerance, MaxSteps: maxSteps}, x)
	j.shape = decoded(x, problem.scale)
}
