package njsde

import (
	"context"
	"math"
	"slices"

	"github.com/eventvol/eventvol/internal/kernel"
	"github.com/eventvol/eventvol/internal/kernel32"
	"github.com/eventvol/eventvol/internal/lsq"
	"github.com/eventvol/eventvol/internal/parallel"
)

// refinement is the least-squares problem in the networks' last layers, the Starts and the
// scheduled jumps, on fixed paths. Option prices are so alike that gradient descent crawls
// where Gauss-Newton steps take a few strides.
type refinement struct {
	*engine
	ctx   context.Context
	days  []Day
	key   key
	paths int // for prices; derivatives need fewer, and use the first of them

	free       []int     // the parameters that it moves: the tangents' rows, then the other Starts and the jumps
	ridges     []float64 // for each, the weight of its squared distance from its centre
	centres    []float64
	options    float64
	valuations [][]valuation // by day, at the latest Loss
	misfit     float64       // and its part without the ridges
}

var featureRidge, biasRidge, jacobianPaths, firstDamping = 0.01, 0.003, 2048, 1e-3

// refine takes some Levenberg-Marquardt steps and returns the loss that they reach.
func (e *engine) refine(ctx context.Context, days []Day, k key, paths, steps int, lossSoFar float64) (float64, error) {
	r := &refinement{engine: e, ctx: ctx, days: days, key: k, paths: paths}
	for _, day := range days {
		r.options += float64(day.options())
	}
	x := r.chooseParameters(lossSoFar)
	solver := lsq.Solver{MaxSteps: steps, Tolerance: 0.01, Damping: firstDamping}
	result, err := solver.Minimize(ctx, r, x, lsq.Bounds{})
	r.set(x)
	return result.Loss - r.penalty(x), err
}

// chooseParameters returns the free parameters' values. Their ridges are shares of the
// loss, so a network bends away from a constant only where that pays for itself.
func (r *refinement) chooseParameters(loss float64) (x []float64) {
	m := r.model
	choose := func(index int, ridge float64, centre float32) {
		r.free, r.ridges, r.centres = append(r.free, index), append(r.ridges, ridge*loss), append(r.centres, float64(centre))
		x = append(x, float64(m.Parameters[index]))
	}
	for network := range m.networks() {
		bias := (network+1)*m.net().Len() - 1
		for index := bias - width; index < bias; index++ {
			choose(index, featureRidge, 0)
		}
		choose(bias, biasRidge, m.initialOutputs()[network])
	}
	for index := m.startIndex(0); index < len(m.Parameters); index++ {
		choose(index, biasRidge, m.Parameters[index])
	}
	return x
}

func (r *refinement) set(x []float64) {
	for i, index := range r.free {
		r.model.Parameters[index] = float32(x[i])
	}
}

func (r *refinement) penalty(x []float64) (sum float64) {
	for i, ridge := range r.ridges {
		sum += ridge * (x[i] - r.centres[i]) * (x[i] - r.centres[i])
	}
	return sum
}

// Loss is infinite once the context has ended, which the solver then reports.
func (r *refinement) Loss(x []float64) float64 {
	r.set(x)
	r.valuations, r.misfit = r.valuations[:0], 0
	for day := range r.days {
		samples, err := r.sample(r.ctx, r.model.dayPieces(r.days, day, r.key, r.paths), false)
		if err != nil {
			return math.Inf(1)
		}
		valuations, squares, err := r.model.valueDay(r.ctx, &r.days[day], pool(samples))
		if err != nil {
			return math.Inf(1)
		}
		r.valuations, r.misfit = append(r.valuations, valuations), r.misfit+squares/r.options
	}
	return r.misfit + r.penalty(x)
}

func (r *refinement) Linearize(x []float64, model *lsq.Quadratic) {
	m := r.model
	for day, valuations := range r.valuations {
		changes, err := r.massChanges(day)
		if err != nil {
			return
		}
		blocks := make([]lsq.Quadratic, len(valuations))
		if parallel.For(r.ctx, len(blocks), func(_, i int) { r.linearizeSlice(&blocks[i], &valuations[i], changes) }) != nil {
			return
		}
		// A block's parameters are the last layers, its own day's Start and the jumps.
		index := make([]int, m.tangentRows()+m.Jumps())
		for i := range index {
			index[i] = i
			if i >= m.tangentRows() {
				index[i] += m.Days - 1
			}
		}
		index[m.tangentRows()-1] += day
		for i := range blocks {
			model.AddBlock(&blocks[i], index)
		}
	}
	for i, ridge := range r.ridges {
		model.AddRidge(i, ridge, x[i]-r.centres[i])
	}
}

// massChanges returns, for each grid point that a day's slices look at, the derivatives
// of the mean masses there: a row for each tangent, and a column for each node.
func (r *refinement) massChanges(day int) ([]kernel32.Matrix, error) {
	m, paths := r.model, min(r.paths, jacobianPaths)
	pieces := m.dayPieces(r.days, day, r.key, paths)
	partial := make([][]kernel32.Matrix, len(pieces))
	err := r.each(r.ctx, len(pieces), func(t *tile, i int) {
		partial[i] = make([]kernel32.Matrix, pieces[i].steps+1)
		for _, v := range r.valuations[day] {
			for point := v.point - 1; point <= v.point; point++ {
				if partial[i][point].Rows == 0 {
					partial[i][point] = kernel32.NewMatrix(m.tangentRows(), nodes)
				}
			}
		}
		r.addMassChanges(partial[i], t, &pieces[i])
	})
	if err != nil {
		return nil, err
	}
	for point, sum := range partial[0] {
		for _, part := range partial[1:] {
			add(sum.Data, part[point].Data)
		}
		scale(sum.Data, 1/float32(paths))
	}
	return partial[0], nil
}

func (r *refinement) addMassChanges(changes []kernel32.Matrix, t *tile, p *piece) {
	var placed placement
	carried := r.model.newTangents()
	for index := range p.tiles {
		recorded := r.simulate(t, p, index)
		carried.reset()
		for step := range p.steps {
			carried.advance(t, step)
			if at := changes[step+1]; at.Rows > 0 {
				placed.locate(recorded.lane(step+1, rowPrice))
				for row := range at.Rows {
					placed.depositChange(at.Row(row), laneOf(carried.of[statePrice], row), laneOf(carried.of[stateScore], row))
				}
			}
		}
		r.release(recorded)
	}
}

// linearizeSlice sets block to the Gauss-Newton model of one slice's part of the loss.
func (r *refinement) linearizeSlice(block *lsq.Quadratic, v *valuation, changes []kernel32.Matrix) {
	m, count := r.model, len(v.Prices)
	influences := kernel32.NewMatrix(len(v.masses), count)
	v.influences(v.Options, v.values, func(node int, influence []float64) {
		for i, value := range influence {
			influences.Row(node - v.first)[i] = float32(value)
		}
	})
	before, after := changes[v.point-1], changes[v.point]
	blended := slices.Clone(before.Data)
	for i, later := range after.Data {
		blended[i] += float32(v.share) * (later - blended[i])
	}
	jacobian := kernel32.NewMatrix(m.tangentRows(), count)
	kernel32.Affine(jacobian, influences, kernel32.Weights{Data: blended[v.first:], ByOutput: after.Cols, ByInput: 1}, nil)

	columns := lsq.Columns(m.tangentRows()+m.Jumps(), count)
	for row := range jacobian.Rows {
		for i, slope := range jacobian.Row(row)[:count] {
			columns[row][i] = float64(slope)
		}
	}
	for _, jump := range v.Jumps {
		kernel.Axpy(columns[m.tangentRows()+jump], m.jumpSlope(jump), v.values.ByVariance)
	}
	block.Reset(len(columns))
	squares := lsq.Huber{Target: v.Prices, InverseScale: v.Weights, Weight: slices.Repeat([]float64{2 / r.options}, count), Delta: math.Inf(1)}
	squares.Loss(v.values.Price)
	squares.Linearize(block, columns)
}
