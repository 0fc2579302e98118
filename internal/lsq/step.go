package lsq

import "math"

const (
	// A step that leaves the bounds is solved again with the offenders held
	// there, this many times at most. Any that still offend are projected.
	maxResolves = 3
	// A parameter that the loss barely feels is damped as if its curvature were
	// this share of the largest.
	minScaleShare = 1e-16
)

// stepper solves the damped model within the bounds.
type stepper struct {
	model   Quadratic
	bounds  Bounds
	damping float64

	scale []float64 // what damping multiplies: the largest diagonal seen so far
	trial []float64
	step  []float64
	free  []int // the parameters that no bound holds
	held  []int // those that this step takes to a bound
	rhs   []float64
	chol  cholesky
}

func (s *stepper) reset(n int, bounds Bounds, damping float64) {
	s.bounds, s.damping = bounds, damping
	s.scale, s.trial, s.step = zeroed(s.scale, n), resized(s.trial, n), resized(s.step, n)
}

// linearize takes the model at x and reports whether it is finite.
func (s *stepper) linearize(problem Problem, x []float64) bool {
	s.model.Reset(len(x))
	problem.Linearize(x, &s.model)
	var largest float64
	for i, slope := range s.model.Gradient {
		curvature := s.model.Row(i)[i]
		if !finite(slope) || !finite(curvature) {
			return false
		}
		s.scale[i] = max(s.scale[i], curvature)
		largest = max(largest, curvature)
	}
	if largest == 0 {
		largest = 1 / minScaleShare
	}
	for i := range s.scale {
		s.scale[i] = max(s.scale[i], minScaleShare*largest)
	}
	return true
}

// relax adapts the damping to the share of its promise that a step kept (Nielsen's rule).
func (s *stepper) relax(kept float64) {
	miss := 2*kept - 1
	s.damping = max(s.damping*max(1-miss*miss*miss, 0.1), minDamping)
}

// propose sets trial to the damped step from x and returns the fall in the loss
// that the model promises. It fails if more damping is needed.
func (s *stepper) propose(x []float64) (promised float64, ok bool) {
	copy(s.trial, x)
	clear(s.step)
	s.free, s.held = s.free[:0], s.held[:0]
	for i, slope := range s.model.Gradient {
		lower, upper := s.bounds.of(i)
		if (x[i] > lower || slope < 0) && (x[i] < upper || slope > 0) && lower < upper {
			s.free = append(s.free, i)
		}
	}
	for range 1 + maxResolves {
		if !s.solveFree() {
			return 0, false
		}
		if !s.advance(x) {
			break
		}
	}
	for i, d := range s.step {
		row := s.model.Row(i)
		promised -= d * (s.model.Gradient[i] + dot(row[:i], s.step) + row[i]*d/2)
	}
	return promised, promised > 0 && finite(promised) || s.stationary(x)
}

// stationary reports whether no direction within the bounds leads downhill.
func (s *stepper) stationary(x []float64) bool {
	for i, slope := range s.model.Gradient {
		if lower, upper := s.bounds.of(i); slope > 0 && x[i] > lower || slope < 0 && x[i] < upper {
			return false
		}
	}
	return true
}

// solveFree leaves in rhs the step of the free parameters, given that of the held ones.
func (s *stepper) solveFree() bool {
	s.chol.reset(len(s.free))
	s.rhs = resized(s.rhs, len(s.free))
	for j, i := range s.free {
		from, to := s.model.Row(i), s.chol.row(j)
		for k := range to {
			to[k] = from[s.free[k]]
		}
		to[j] += s.damping * s.scale[i]
		s.rhs[j] = -s.model.Gradient[i]
		for _, h := range s.held {
			s.rhs[j] -= s.model.Row(max(i, h))[min(i, h)] * s.step[h]
		}
	}
	if !s.chol.factor() {
		return false
	}
	s.chol.solve(s.rhs)
	return true
}

// advance applies the solved step and reports whether a bound stopped any parameter.
func (s *stepper) advance(x []float64) (stopped bool) {
	stillFree := s.free[:0]
	for j, i := range s.free {
		wanted := x[i] + s.rhs[j]
		s.trial[i] = s.bounds.clamp(i, wanted)
		s.step[i] = s.trial[i] - x[i]
		if math.Abs(s.trial[i]-wanted) > 0 {
			s.held, stopped = append(s.held, i), true
		} else {
			stillFree = append(stillFree, i)
		}
	}
	s.free = stillFree
	return stopped
}
