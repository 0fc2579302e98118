package njsde

import (
	"context"
	"math/rand/v2"
)

// batchOptions is the most options that one step of the published form trains on.
const batchOptions = 48

// target is one option of the published form's training set.
type target struct {
	day   int
	slice *Slice
	index int
}

func targetsOf(days []Day) (targets []target) {
	for day := range days {
		for s := range days[day].Slices {
			for index := range days[day].Slices[s].Prices {
				targets = append(targets, target{day, &days[day].Slices[s], index})
			}
		}
	}
	return targets
}

// batchOf returns all the targets if they are few, and otherwise one from each of equal runs of them.
func batchOf(targets []target, k key) []target {
	if len(targets) <= batchOptions {
		return targets
	}
	rng, batch := rand.New(rand.NewPCG(uint64(k), streamTraining)), make([]target, batchOptions)
	for i := range batch {
		batch[i] = targets[(i*len(targets)+rng.IntN(len(targets)))/batchOptions]
	}
	return batch
}

// simulateOption runs a published option's own paths, and returns their tapes and its mean payoff.
func (e *engine) simulateOption(t *tile, pieces []piece, sign float64) (tapes []*tape, price float64) {
	for i := range pieces {
		p := &pieces[i]
		for index := range p.tiles {
			recorded := e.simulate(t, p, index)
			for _, state := range recorded.lane(p.steps, rowPrice) {
				price += max(sign*(float64(state)+1-p.paths.strike), 0)
			}
			tapes = append(tapes, recorded)
		}
	}
	return tapes, price / float64(len(tapes)*tilePaths)
}

// perOptionGradient returns a batch's loss under the published form, and adds its derivatives to gradient.
func (e *engine) perOptionGradient(ctx context.Context, gradient []float32, days []Day, batch []target, k key, paths int, c counting) (loss float64, err error) {
	m := e.model
	partial, residuals := make([][]float32, len(batch)), make([]float64, len(batch))
	err = e.each(ctx, len(batch), func(t *tile, i int) {
		s, index := batch[i].slice, batch[i].index
		strike, sign, weight := s.Options.Strike[index], s.Options.Sign[index], s.Weights[index]
		own := m.optionBundle(State{m.Start(batch[i].day), days[batch[i].day].Market}, s.Years, strike)
		t.counting = c
		tapes, price := e.simulateOption(t, split(piece{paths: &own, key: k.with(i), steps: m.Steps}, paths, replicatePaths), sign)
		defer e.release(tapes...)

		residuals[i], partial[i] = weight*(price-s.Prices[index]), make([]float32, len(gradient))
		byPayoff := float32(2 * residuals[i] * weight * sign / float64(len(batch)*paths))
		for _, recorded := range tapes {
			t.begin(m, &own, *recorded)
			t.backpropagate(partial[i], m.Steps, func(point int, byPrice, _ *lane) {
				if point < m.Steps {
					return
				}
				for path, state := range recorded.lane(point, rowPrice) {
					if sign*(float64(state)+1-strike) > 0 {
						byPrice[path] = byPayoff
					}
				}
			})
		}
	})
	for i, residual := range residuals {
		add(gradient, partial[i])
		loss += residual * residual / float64(len(batch))
	}
	return loss, err
}
