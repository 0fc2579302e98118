package protocol

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/internal/lsq"
	"github.com/eventvol/eventvol/models/mixture"
)

const scaledComponents = 4

const scaledExpiries, scaledPrior = 2, 0.1

// ScaledSurface is one distribution, stretched by the square root of business time.
type ScaledSurface struct {
	Day mixture.Law `json:"day"` // the log return of one trading day
}

func (s *ScaledSurface) law(from, to float64) mixture.Law {
	return s.Day.Scale(math.Sqrt(max(to-from, 0)))
}

func (s *ScaledSurface) parameters() []calib.Parameter { return lawParameters("day", s.Day) }

func lawParameters(prefix string, law mixture.Law) (parameters []calib.Parameter) {
	for m, c := range law {
		parameters = append(parameters,
			calib.Parameter{Name: fmt.Sprint(prefix, "_weight", m+1), Value: c.Weight},
			calib.Parameter{Name: fmt.Sprint(prefix, "_mean", m+1), Value: c.Mean},
			calib.Parameter{Name: fmt.Sprint(prefix, "_sd", m+1), Value: c.SD})
	}
	return parameters
}

// indexShape is where the fit starts, and what holds a normal that the quotes do not
// reach: each one's logit, mean and log sd, in units of the at-the-money sd.
var indexShape = [3 * scaledComponents]float64{
	0, 0.35, -0.5,
	-0.3, -0.2, 0,
	-2, -1.2, 0.5,
	-4.5, -3, 1.4,
}

func fitScaled(ctx context.Context, frame *calib.Frame, quotes []calib.Quote) (*Base, error) {
	runs := calib.ByExpiry(quotes)
	problem := newScaledProblem(frame, runs[max(len(runs)-scaledExpiries, 0):])
	x := slices.Clone(indexShape[:])
	result, err := minimize(ctx, lsq.Solver{Tolerance: 1e-5}, problem, x, lsq.Bounds{})
	if err != nil {
		return nil, err
	}
	s := &ScaledSurface{Day: problem.shape(x).Scale(problem.daySD)}
	return &Base{Scaled: s, Loss: result.Loss, Steps: result.Steps}, nil
}

type scaledProblem struct {
	daySD    float64
	expiries []scaledExpiry
}

type scaledExpiry struct {
	*pricer
	sd      float64 // what stretches the shape
	columns [][]float64
}

func newScaledProblem(frame *calib.Frame, runs [][]calib.Quote) *scaledProblem {
	last := runs[len(runs)-1]
	p := &scaledProblem{daySD: atTheMoneySD(last) / math.Sqrt(frame.Expiries[last[0].Slice].Business)}
	for _, run := range runs {
		sd := p.daySD * math.Sqrt(frame.Expiries[run[0].Slice].Business)
		p.expiries = append(p.expiries, scaledExpiry{newPricer(newBook(frame, run), scaledComponents), sd, lsq.Columns(len(indexShape), len(run))})
	}
	return p
}

func (*scaledProblem) shape(x []float64) mixture.Law {
	law := make(mixture.Law, scaledComponents)
	var total float64
	for m := range law {
		law[m] = mixture.Component{Weight: math.Exp(x[3*m]), Mean: x[3*m+1], SD: math.Exp(x[3*m+2])}
		total += law[m].Weight
	}
	for m := range law {
		law[m].Weight /= total
	}
	return law
}

func (p *scaledProblem) Loss(x []float64) (loss float64) {
	shape := p.shape(x)
	for _, expiry := range p.expiries {
		loss += expiry.lossUnder(shape.Scale(expiry.sd))
	}
	for i, usual := range indexShape {
		loss += scaledPrior * (x[i] - usual) * (x[i] - usual)
	}
	return loss
}

func (p *scaledProblem) Linearize(x []float64, model *lsq.Quadratic) {
	for _, expiry := range p.expiries {
		for m, c := range expiry.law {
			for j, rate := range [3]move{{logit: 1}, {mean: expiry.sd}, {sd: c.SD}} {
				clear(expiry.columns[3*m+j])
				expiry.addSlope(expiry.columns[3*m+j], m, rate)
			}
		}
		expiry.loss.Linearize(model, expiry.columns)
	}
	for i, usual := range indexShape {
		model.AddRidge(i, scaledPrior, x[i]-usual)
	}
}

// atTheMoneySD returns the median implied sd of the quotes of one expiry that are nearest the forward.
func atTheMoneySD(run []calib.Quote) float64 {
	const eachSide = 3
	above, _ := slices.BinarySearchFunc(run, 0, func(q calib.Quote, k float64) int { return cmp.Compare(q.LogMoneyness, k) })
	var sds []float64
	for _, q := range run[max(above-eachSide, 0):min(above+eachSide, len(run))] {
		sds = append(sds, q.ImpliedSD)
	}
	return median(sds)
}
