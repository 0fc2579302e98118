package marketfit

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/eventvol/eventvol/internal/kernel"
	"github.com/eventvol/eventvol/internal/lsq"
	"github.com/eventvol/eventvol/models/mixture"
)

var (
	// outlierScale is the error, in half spreads, beyond which a quote's pull starts to fade.
	outlierScale = env("C", 2.0)
	// roughShare widens each spread by this share of its price while a cold fit finds its way.
	roughShare   = env("ROUGH", 0.05)
	roundingLoss = env("RL", 0.1)
	farLoss      = env("FAR", 4)
	nearDamping  = env("WD", 1e-5)
	tolerance    = env("TOL", 1e-3)
	maxSteps     = int(env("STEPS", 100))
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

// smileProblem fits a mixture, convolved with a fixed law, to a slice's quotes.
type smileProblem struct {
	slice  *slice
	family *family
	scale  float64
	law    mixture.Law
	quotes residuals
	guard  *guard // may be nil

	precision []float64 // of each quote: its inverse squared tolerance
	scratch   []float64
	block     lsq.Quadratic
}

func newSmileProblem(s *slice, family *family, scale float64, fixed mixture.Law) *smileProblem {
	buffers := lsq.Columns(2, len(s.mids))
	p := &smileProblem{
		slice: s, family: family, scale: scale, law: make(mixture.Law, family.components()),
		quotes: newResiduals(newPricer(s.options, fixed, family.components())), precision: buffers[0], scratch: buffers[1],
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
	decode(p.law, x, p.scale)
	for i, price := range p.quotes.price(p.law) {
		e := price - p.slice.mids[i]
		p.quotes.errors[i], p.scratch[i] = e, 1+e*e*p.precision[i]
		p.quotes.curvature[i] = 2 * outlierScale * outlierScale * p.precision[i] / p.scratch[i]
	}
	kernel.Log(p.scratch, p.scratch)
	loss := outlierScale*outlierScale*floats.Sum(p.scratch) + roundingLoss*float64(len(p.scratch))
	for i, usual := range p.family.usual {
		loss += p.family.pull[i] * (x[i] - usual) * (x[i] - usual)
	}
	if p.guard != nil {
		loss += p.guard.loss(p.law)
	}
	return loss
}

func (p *smileProblem) Linearize(x []float64, model *lsq.Quadratic) {
	kernel.Gram(model.Matrix, model.Gradient, p.quotes.differentiate(p.law, p.scale), p.quotes.curvature, p.quotes.errors)
	if g := p.guard; g != nil && g.breached {
		p.block.Reset(len(x))
		kernel.Gram(p.block.Matrix, p.block.Gradient, g.differentiate(p.law, p.scale), g.curvature, g.errors)
		kernel.Axpy(model.Matrix, 1, p.block.Matrix)
		kernel.Axpy(model.Gradient, 1, p.block.Gradient)
	}
	for i, usual := range p.family.usual {
		model.AddRidge(i, p.family.pull[i], x[i]-usual)
	}
}

// solve returns the best law near start, or near the family's usual one if start is nil.
func (p *smileProblem) solve(ctx context.Context, start mixture.Law) (law mixture.Law, loss float64) {
	x := encode(start, p.scale)
	if start == nil {
		x = append(x, p.family.usual...)
	}
	if p.guard == nil && p.Loss(x) > farLoss*float64(len(p.precision)) {
		p.widenSpreads(roughShare)
		p.minimize(ctx, &lsq.Solver{Tolerance: 0.03}, x)
		p.widenSpreads(0)
	}
	loss = p.minimize(ctx, &lsq.Solver{Tolerance: tolerance, MaxSteps: maxSteps, Damping: nearDamping}, x)
	return decoded(x, p.scale), loss
}

func (p *smileProblem) minimize(ctx context.Context, solver *lsq.Solver, x []float64) (loss float64) {
	result, _ := solver.Minimize(ctx, p, x, p.family.bounds(p.scale)) // the fit checks ctx after each stage
	p.slice.steps += result.Steps
	return result.Loss
}
