package marketfit

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/eventvol/eventvol/internal/kernel"
	"github.com/eventvol/eventvol/internal/lsq"
	"github.com/eventvol/eventvol/models/mixture"
)

const (
	// outlierScale is the error, in half spreads, beyond which a quote's pull starts to fade.
	outlierScale = 2.0
	// roundingLoss is added for each quote. A mid is rounded to the tick, so a fit
	// may stop once its gains are small beside this, however low the rest has fallen.
	roundingLoss = 0.1
	// A start whose loss for each quote exceeds farLoss first fits spreads that are
	// widened by roughShare of their price.
	farLoss    = 4
	roughShare = 0.05
)

var (
	roughSolver = lsq.Solver{Tolerance: 0.03}
	fineSolver  = lsq.Solver{Tolerance: 1e-3, MaxSteps: 100, Damping: 1e-5}
)

// residuals is a part of a smile's loss: prices, and a penalty on their errors.
type residuals struct {
	*pricer
	errors, curvature []float64
}

func newResiduals(p *pricer) residuals {
	buffers := lsq.Columns(2, p.options.Len())
	return residuals{p, buffers[0], buffers[1]}
}

// smileProblem fits a smile, convolved with a fixed law, to a slice's quotes.
type smileProblem struct {
	slice  *slice
	scale  float64
	law    mixture.Law
	quotes residuals
	guards []*guard

	precision []float64 // of each quote: its inverse squared tolerance
	quoteLoss float64   // at the latest Loss
	scratch   []float64
	block     lsq.Quadratic
}

func newSmileProblem(s *slice, scale float64, fixed mixture.Law) *smileProblem {
	buffers := lsq.Columns(2, len(s.mids))
	p := &smileProblem{
		slice: s, scale: scale, quotes: newResiduals(newPricer(s.options, fixed, smiles.components())),
		precision: buffers[0], scratch: buffers[1],
	}
	p.widenSpreads(0)
	return p
}

func (p *smileProblem) widenSpreads(shareOfPrice float64) {
	for i, half := range p.slice.halfSpreads {
		width := outlierScale * (half + shareOfPrice*p.slice.mids[i])
		p.precision[i] = 1 / (width * width)
	}
}

// Loss is Cauchy's: the square of a small error in half spreads, and the log of a large one.
func (p *smileProblem) Loss(x []float64) float64 {
	p.law = decodeInto(p.law, x, p.scale)
	for i, price := range p.quotes.price(p.law) {
		e := price - p.slice.mids[i]
		p.quotes.errors[i], p.scratch[i] = e, 1+e*e*p.precision[i]
		p.quotes.curvature[i] = 2 * outlierScale * outlierScale * p.precision[i] / p.scratch[i]
	}
	kernel.Log(p.scratch, p.scratch)
	p.quoteLoss = outlierScale*outlierScale*floats.Sum(p.scratch) + roundingLoss*float64(len(p.scratch))
	loss := p.quoteLoss + smiles.penalty(x)
	for _, g := range p.guards {
		loss += g.loss(p.law)
	}
	return loss
}

func (p *smileProblem) Linearize(x []float64, model *lsq.Quadratic) {
	p.linearize(x, model, p.quotes.differentiate(p.law, p.scale))
}

// linearize takes the Jacobian of the quotes' prices, whose first columns are the law's.
func (p *smileProblem) linearize(x []float64, model *lsq.Quadratic, columns [][]float64) {
	kernel.Gram(model.Matrix, model.Gradient, columns, p.quotes.curvature, p.quotes.errors)
	smiles.addPenalty(model, x, 0)
	for _, g := range p.guards {
		if !g.breached {
			continue
		}
		p.block.Reset(len(smiles.usual))
		kernel.Gram(p.block.Matrix, p.block.Gradient, g.differentiate(p.law, p.scale), g.curvature, g.errors)
		for i, slope := range p.block.Gradient {
			model.Gradient[i] += slope
			floats.Add(model.Row(i), p.block.Row(i))
		}
	}
}

// solve returns the best law near start, or near the usual smile if start is nil.
func (p *smileProblem) solve(ctx context.Context, start mixture.Law) (law mixture.Law, loss float64) {
	x := encode(start, p.scale)
	if start == nil {
		x = append(x, smiles.usual...)
	}
	loss = p.descend(ctx, p, x, smiles.bounds(p.scale))
	return decode(x, p.scale), loss
}

// descend minimises p, or a problem built on it. From far away it first widens
// the spreads, lest most quotes be taken for outliers.
func (p *smileProblem) descend(ctx context.Context, problem lsq.Problem, x []float64, bounds lsq.Bounds) (loss float64) {
	minimize := func(solver lsq.Solver) float64 {
		result, _ := solver.Minimize(ctx, problem, x, bounds) // the fit checks ctx after each stage
		p.slice.steps += result.Steps
		return result.Loss
	}
	if problem.Loss(x); p.quoteLoss > farLoss*float64(len(p.precision)) {
		p.widenSpreads(roughShare)
		minimize(roughSolver)
		p.widenSpreads(0)
	}
	return minimize(fineSolver)
}
