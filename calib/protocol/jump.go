package protocol

import (
	"context"
	"math"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/internal/lsq"
	"github.com/eventvol/eventvol/models/mixture"
)

// The bounds of a jump's normals.
const (
	minJumpSD, maxJumpSD = 0.001, 0.5
	maxJumpMean          = 0.5
	maxJumpLogit         = 8
)

const jumpTolerance = 1e-6

// AtFloor reports whether the quotes wanted no jump, which leaves a fit at the least that its bounds allow.
func AtFloor(jump calib.Jump) bool { return jump.AtBound && jump.Law.Moments().SD < 1.05*minJumpSD }

func fitGaussian(ctx context.Context, task calib.Task) (calib.Fit, error) {
	return calib.Shared(task.Sample, "protocol/gaussian/"+BaseName(task.Options), func() (calib.Fit, error) {
		stage, err := NewStage(ctx, task.Sample)
		if err != nil {
			return nil, err
		}
		return stage.fitGaussian(ctx)
	})
}

func (s *Stage) fitGaussian(ctx context.Context) (calib.Fit, error) {
	x, bounds := []float64{0.01}, lsq.Bounds{Lower: []float64{minJumpSD}, Upper: []float64{maxJumpSD}}
	result, err := minimize(ctx, lsq.Solver{Tolerance: jumpTolerance}, newScaleProblem(s.Book, mixture.Law{{Weight: 1, SD: 1}}), x, bounds)
	if err != nil {
		return nil, err
	}
	fit := s.solved(mixture.Gaussian(x[0]), result, atBound(x, bounds))
	fit.Parameters = []calib.Parameter{{Name: "jump_sd", Value: x[0]}}
	return fit, nil
}

func (s *Stage) solved(law mixture.Law, result lsq.Result, atBound bool) *Fit {
	fit := s.WithJump(law)
	fit.Loss, fit.Steps, fit.Jump.AtBound = result.Loss, result.Steps, atBound
	return fit
}

// scaleProblem fits the size of a jump whose shape is given.
type scaleProblem struct {
	*pricer
	shape   mixture.Law
	columns [][]float64
}

func newScaleProblem(book *Book, shape mixture.Law) *scaleProblem {
	return &scaleProblem{newPricer(book, len(shape)), shape, lsq.Columns(1, book.Len())}
}

func (p *scaleProblem) Loss(x []float64) float64 {
	return p.lossUnder(p.shape.Scale(x[0])) + jumpRidge*x[0]*x[0]
}

func (p *scaleProblem) Linearize(x []float64, model *lsq.Quadratic) {
	clear(p.columns[0])
	for m, c := range p.shape {
		p.addSlope(p.columns[0], m, move{mean: c.Mean, sd: c.SD})
	}
	p.loss.Linearize(model, p.columns)
	addRidge(model, jumpRidge, x)
}

func fitMixture(ctx context.Context, task calib.Task) (calib.Fit, error) {
	gaussian, err := fitGaussian(ctx, task)
	if err != nil {
		return nil, err
	}
	stage, err := NewStage(ctx, task.Sample)
	if err != nil {
		return nil, err
	}
	return stage.fitMixture(ctx, gaussian.(*Fit).Jump.Law[0].SD)
}

var mixtureBounds = lsq.Bounds{
	Lower: []float64{-maxJumpLogit, -2 * maxJumpMean, minJumpSD, minJumpSD},
	Upper: []float64{maxJumpLogit, 2 * maxJumpMean, maxJumpSD, maxJumpSD},
}

var mixtureStarts = func(sd float64) [][]float64 { return [][]float64{{0, sd, sd, sd}} }

func (s *Stage) fitMixture(ctx context.Context, sd float64) (calib.Fit, error) {
	problem := newMixtureProblem(s.Book)
	best, bestX := lsq.Result{Loss: math.Inf(1)}, []float64(nil)
	for _, x := range mixtureStarts(sd) {
		result, err := minimize(ctx, lsq.Solver{Tolerance: jumpTolerance}, problem, x, mixtureBounds)
		if err != nil {
			return nil, err
		}
		if result.Loss < best.Loss {
			best, bestX = result, x
		}
	}
	x := bestX
	if x[1] < 0 {
		x = []float64{-x[0], -x[1], x[3], x[2]}
	}
	fit := s.solved(mixtureAt(x), best, atBound(x, mixtureBounds))
	return fit, nil
}

// mixtureAt reads x as the first normal's logit, the gap between the means, and
// the two sds. The published form has both means, but prices feel only their gap
// and the ridge then centres them on zero. Its ordering penalty is zero at any
// minimum, where the normals can swap names.
func mixtureAt(x []float64) mixture.Law {
	weight := 1 / (1 + math.Exp(-x[0]))
	return mixture.Law{{Weight: weight, Mean: -x[1] / 2, SD: x[2]}, {Weight: 1 - weight, Mean: x[1] / 2, SD: x[3]}}.Martingale()
}

var mixtureRidges = [4]float64{jumpRidge, jumpRidge / 2, jumpRidge, jumpRidge}

type mixtureProblem struct {
	*pricer
	columns [][]float64
}

func newMixtureProblem(book *Book) *mixtureProblem {
	return &mixtureProblem{newPricer(book, 2), lsq.Columns(4, book.Len())}
}

func (p *mixtureProblem) Loss(x []float64) float64 {
	loss := p.lossUnder(mixtureAt(x))
	for i, ridge := range mixtureRidges {
		loss += ridge * x[i] * x[i]
	}
	return loss
}

func (p *mixtureProblem) Linearize(x []float64, model *lsq.Quadratic) {
	for i, ridge := range mixtureRidges {
		clear(p.columns[i])
		model.AddRidge(i, ridge, x[i])
	}
	p.addSlope(p.columns[0], 0, move{logit: 1})
	p.addSlope(p.columns[1], 1, move{mean: 1})
	p.addSlope(p.columns[2], 0, move{sd: 1})
	p.addSlope(p.columns[3], 1, move{sd: 1})
	p.loss.Linearize(model, p.columns)
}
