package protocol

import (
	"context"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/internal/lsq"
)

// tolerance is the share of its loss that a step must gain for a fit to go on.
const tolerance = 1e-6

// minimize runs a solver, and refuses a fit that is not a number.
func minimize(ctx context.Context, solver lsq.Solver, problem lsq.Problem, x []float64, bounds lsq.Bounds) (lsq.Result, error) {
	result, err := solver.Minimize(ctx, problem, x, bounds)
	if result.Status == lsq.NotFinite {
		err = fault.New(fault.Precondition, "FIT_NOT_FINITE", "the quotes in the event window give no finite loss").
			Fix("check their prices, strikes and forwards")
	}
	return result, err
}

func addRidge(model *lsq.Quadratic, weight float64, x []float64) {
	for i, value := range x {
		model.AddRidge(i, weight, value)
	}
}
