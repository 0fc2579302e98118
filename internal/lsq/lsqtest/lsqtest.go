// Package lsqtest checks the derivatives of least-squares problems.
package lsqtest

import (
	"math"
	"slices"
	"testing"

	"github.com/eventvol/eventvol/internal/lsq"
)

// CheckGradient compares a problem's gradient at x with central differences of its loss.
func CheckGradient(tb testing.TB, problem lsq.Problem, x []float64) {
	tb.Helper()
	var model lsq.Quadratic
	model.Reset(len(x))
	loss := problem.Loss(x)
	problem.Linearize(x, &model)
	for i, got := range model.Gradient {
		bump, bumped := 1e-6*max(math.Abs(x[i]), 1e-2), slices.Clone(x)
		bumped[i] = x[i] + bump
		up := problem.Loss(bumped)
		bumped[i] = x[i] - bump
		want := (up - problem.Loss(bumped)) / (2 * bump)
		if noise := 1e-12 * loss / bump; !(math.Abs(got-want) <= 1e-5*math.Abs(want)+noise) {
			tb.Errorf("gradient %d at %v is %g, but differences give %g", i, x, got, want)
		}
	}
}
