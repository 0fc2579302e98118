package lsq_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/eventvol/eventvol/internal/lsq"
	"github.com/eventvol/eventvol/internal/lsq/lsqtest"
)

// curve fits a function's values to targets.
type curve struct {
	lsq.Huber
	evaluate func(x, values []float64, columns [][]float64)
	values   []float64
	columns  [][]float64
}

func newCurve(parameters int, target []float64, evaluate func(x, values []float64, columns [][]float64)) *curve {
	ones := slices.Repeat([]float64{1}, len(target))
	return &curve{
		Huber:    lsq.Huber{Target: target, InverseScale: ones, Weight: ones, Delta: math.Inf(1)},
		evaluate: evaluate, values: make([]float64, len(target)), columns: lsq.Columns(parameters, len(target)),
	}
}

func (c *curve) Loss(x []float64) float64 {
	c.evaluate(x, c.values, c.columns)
	return c.Huber.Loss(c.values)
}

func (c *curve) Linearize(_ []float64, model *lsq.Quadratic) { c.Huber.Linearize(model, c.columns) }

func rosenbrock() *curve {
	return newCurve(2, []float64{0, 1}, func(x, values []float64, columns [][]float64) {
		values[0], values[1] = 10*(x[1]-x[0]*x[0]), x[0]
		columns[0][0], columns[0][1], columns[1][0] = -20*x[0], 1, 10
	})
}

// linear returns a random linear problem in which each value feels band neighbouring parameters.
func linear(random *rand.Rand, n, band int) *curve {
	target := make([]float64, 3*n)
	c := newCurve(n, target, func(x, values []float64, columns [][]float64) {
		clear(values)
		for j, column := range columns {
			for i, slope := range column {
				values[i] += slope * x[j]
			}
		}
	})
	for i := range target {
		target[i] = random.NormFloat64()
		for j := i / 3; j < min(i/3+band, n); j++ {
			c.columns[j][i] = random.NormFloat64()
		}
	}
	return c
}

func TestRosenbrock(t *testing.T) {
	for name, c := range map[string]struct {
		bounds lsq.Bounds
		want   []float64
	}{
		"free":     {want: []float64{1, 1}},
		"at bound": {lsq.Bounds{Upper: []float64{0.5, math.Inf(1)}}, []float64{0.5, 0.25}},
		"fixed":    {lsq.Bounds{Lower: []float64{2, -9}, Upper: []float64{2, 9}}, []float64{2, 4}},
	} {
		x := []float64{-1.2, 1}
		result, err := new(lsq.Solver).Minimize(t.Context(), rosenbrock(), x, c.bounds)
		if err != nil || result.Status != lsq.Converged || !cmp.Equal(x, c.want, cmpopts.EquateApprox(0, 1e-6)) {
			t.Errorf("%s: got %v, %+v, %v; want %v", name, x, result, err, c.want)
		}
	}
}

func TestBoundedMinimaMeetTheOptimalityConditions(t *testing.T) {
	random, solver := rand.New(rand.NewPCG(1, 2)), lsq.Solver{Tolerance: 1e-14}
	for range 200 {
		n := 1 + random.IntN(40)
		problem, x := linear(random, n, 1+random.IntN(n)), make([]float64, n)
		bounds := lsq.Bounds{Lower: slices.Repeat([]float64{-0.1}, n), Upper: slices.Repeat([]float64{0.2}, n)}
		result, _ := solver.Minimize(t.Context(), problem, x, bounds)
		var model lsq.Quadratic
		model.Reset(n)
		problem.Loss(x)
		problem.Linearize(x, &model)
		for i, slope := range model.Gradient {
			if x[i] < -0.1 || x[i] > 0.2 || slope > 1e-5 && x[i] > -0.1 || slope < -1e-5 && x[i] < 0.2 {
				t.Fatalf("%d parameters, %+v: x[%d] = %g has slope %g", n, result, i, x[i], slope)
			}
		}
	}
}

func TestHuberResistsAnOutlier(t *testing.T) {
	level := newCurve(1, []float64{1, 1, 1, 1, 1000}, func(x, values []float64, columns [][]float64) {
		for i := range values {
			values[i], columns[0][i] = x[0], 1
		}
	})
	level.Delta = 2
	x := []float64{0.5}
	lsqtest.CheckGradient(t, level, x)
	solver := lsq.Solver{Tolerance: 1e-14}
	if _, err := solver.Minimize(t.Context(), level, x, lsq.Bounds{}); err != nil || math.Abs(x[0]-1.5) > 1e-5 {
		t.Errorf("got %v, %v; want 1 + Delta/4", x, err)
	}
}

func TestHardProblemsEndWithAStatus(t *testing.T) {
	one := func(value, slope func(x []float64) float64) *curve {
		return newCurve(2, []float64{1}, func(x, values []float64, columns [][]float64) {
			values[0], columns[0][0], columns[1][0] = value(x), slope(x), slope(x)
		})
	}
	constant := func(v float64) func([]float64) float64 { return func([]float64) float64 { return v } }
	sum := func(x []float64) float64 { return x[0] + x[1] }
	for name, c := range map[string]struct {
		problem *curve
		solver  lsq.Solver
		want    lsq.Status
	}{
		"singular":     {problem: one(sum, constant(1)), want: lsq.Converged},
		"flat":         {problem: one(constant(0), constant(0)), want: lsq.Converged},
		"NaN loss":     {problem: one(constant(math.NaN()), constant(1)), want: lsq.NotFinite},
		"NaN gradient": {problem: one(sum, constant(math.NaN())), want: lsq.NotFinite},
		"wrong slope":  {one(sum, constant(-1)), lsq.Solver{Tolerance: 1e-30}, lsq.Stalled},
		"few steps":    {rosenbrock(), lsq.Solver{MaxSteps: 1}, lsq.StepLimit},
	} {
		x := []float64{-1, 0}
		result, err := c.solver.Minimize(t.Context(), c.problem, x, lsq.Bounds{})
		if err != nil || result.Status != c.want || math.IsNaN(sum(x)) {
			t.Errorf("%s: got %v at %v, %v; want %v", name, result.Status, x, err, c.want)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := new(lsq.Solver).Minimize(ctx, rosenbrock(), []float64{-1, 1}, lsq.Bounds{})
	if !errors.Is(err, context.Canceled) || result.Status != lsq.Cancelled || result.Steps != 0 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestAddBlockScattersIntoTheLowerTriangle(t *testing.T) {
	var model lsq.Quadratic
	model.Reset(3)
	model.AddBlock(&lsq.Quadratic{Gradient: []float64{1, 2}, Matrix: []float64{3, 0, 4, 5}}, []int{2, 0})
	model.AddRidge(1, 3, 0.5)
	want := lsq.Quadratic{Gradient: []float64{2, 3, 1}, Matrix: []float64{5, 0, 0, 0, 6, 0, 4, 0, 3}}
	if diff := cmp.Diff(want, model); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkMinimize(b *testing.B) {
	for _, n := range []int{5, 20, 200} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			problem, x := linear(rand.New(rand.NewPCG(1, 2)), n, 15), make([]float64, n)
			var solver lsq.Solver
			for b.Loop() {
				clear(x)
				if _, err := solver.Minimize(b.Context(), problem, x, lsq.Bounds{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
