package protocol

import (
	"context"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/internal/lsq"
)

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

func atBound(x []float64, bounds lsq.Bounds) bool {
	for i, value := range x {
		if value == bounds.Lower[i] || value == bounds.Upper[i] {
			return true
		}
	}
	return false
}
