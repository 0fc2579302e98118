package marketfit

import (
	"context"
	"math"
	"slices"

	"github.com/eventvol/eventvol/models/mixture"
	"github.com/eventvol/eventvol/models/surface"
)

var (
	// A guard keeps two laws' prices apart by this share of the usual gap between
	// them, so that they do not cross between its strikes.
	guardMargin = env("GM", 0.05)
	// The surface closes what is left of a breach by raising every price, by about
	// this many times as much. A guard weighs a breach as the quotes would weigh that.
	repairCost = env("RC", 3)
	// A breach that costs less than this is not worth a refit.
	minBreach = env("GT", 0.3)
)

// side says whether a neighbour's prices bound a law's from below or from above.
type side float64

const (
	floor   side = 1
	ceiling side = -1
)

// guard is a penalty on ex-event prices that cross a neighbouring expiry's.
type guard struct {
	residuals
	side      side
	limits    []float64
	precision []float64
	breached  bool
}

func newGuard(s, neighbour *slice, logStrikes []float64, side side) *guard {
	options := surface.OutOfTheMoney(logStrikes)
	g := &guard{
		residuals: newResiduals(newPricer(options, noMove, smiles.components())), side: side,
		limits: make([]float64, len(logStrikes)), precision: make([]float64, len(logStrikes)),
	}
	neighbour.exEvent.Price(g.limits, options)
	margin := guardMargin * math.Abs(s.Business-neighbour.Business) / max(s.Business, neighbour.Business)
	var stiffness float64
	for _, half := range s.halfSpreads {
		stiffness += 1 / (half * half)
	}
	for i, price := range g.limits {
		width := margin*price*gr + min(options.Strike[i], 1)/(repairCost*math.Sqrt(stiffness))
		g.limits[i], g.precision[i] = price*(1+float64(side)*margin), 1/(width*width)
	}
	return g
}

func (g *guard) loss(law mixture.Law) (loss float64) {
	for i, price := range g.price(law) {
		e := price - g.limits[i]
		g.errors[i], g.curvature[i] = e, 0
		if e*float64(g.side) < 0 {
			g.curvature[i] = 2 * g.precision[i]
			loss += g.precision[i] * e * e
		}
	}
	g.breached = loss > 0
	return loss
}

// putInOrder refits the ex-event laws that cross their neighbours, until only a
// trace is left for the surface to repair. Most crossings lie in a tail that no
// quote fixes, so such tails give way first: up to what earlier quotes demand,
// and then down below later laws. Last, each law is held above the one before it.
func (f *fitter) putInOrder(ctx context.Context) error {
	all := f.slices
	quoted := all[0].quotedRange()
	for i, s := range all[1:] {
		known := slices.DeleteFunc(surface.ResolvingGrid(all[i].exEvent), func(k float64) bool { return !quoted.holds(k) })
		s.refitWithin(ctx, all[i], slices.DeleteFunc(known, s.quotedRange().holds), floor)
		quoted = quoted.union(s.quotedRange())
	}
	for i, s := range slices.Backward(all[:len(all)-1]) {
		s.refitWithin(ctx, all[i+1], slices.DeleteFunc(surface.ResolvingGrid(s.exEvent), s.quotedRange().holds), ceiling)
	}
	for i, s := range all[1:] {
		s.refitWithin(ctx, all[i], surface.ResolvingGrid(all[i].exEvent), floor)
	}
	return ctx.Err()
}

// refitWithin refits the slice if it breaches a neighbour's prices. Two mixtures
// that reach one smile by different components cross somewhere, so if the quotes
// suffer it also tries the neighbour's components.
func (s *slice) refitWithin(ctx context.Context, neighbour *slice, logStrikes []float64, side side) {
	g := newGuard(s, neighbour, logStrikes, side)
	if g.loss(s.exEvent) <= minBreach {
		return
	}
	problem, free := s.exEventProblem(), s.loss
	problem.guard = g
	borrowed := scaledTo(neighbour.exEvent, surface.Variance(s.exEvent))
	s.exEvent, s.loss = problem.solve(ctx, s.exEvent)
	if s.loss > free+retry {
		if law, loss := problem.solve(ctx, borrowed); loss < s.loss {
			s.exEvent, s.loss = law, loss
		}
	}
}

var retry = env("RETRY", 1)

// strikeRange is a closed range of log strikes.
type strikeRange struct{ low, high float64 }

func (s *slice) quotedRange() strikeRange {
	return strikeRange{s.options.LogStrike[0], s.options.LogStrike[s.options.Len()-1]}
}

func (r strikeRange) holds(logStrike float64) bool { return r.low <= logStrike && logStrike <= r.high }

func (r strikeRange) union(other strikeRange) strikeRange {
	return strikeRange{min(r.low, other.low), max(r.high, other.high)}
}

var gr = env("GR", 1)
