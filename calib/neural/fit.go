package neural

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/models/njsde"
)

const (
	longestYears = 31  // beyond any expiry that a frame prices
	keptLadders  = 256 // smiles of the published form
	instant      = 1e-12
)

// Fit is a neural jump SDE fitted to one snapshot. Only the networks are stored:
// the paths that price from them follow from the seed, and are drawn when first needed.
type Fit struct {
	Model  njsde.Model  `json:"model"`
	Market njsde.Market `json:"market"`
	Jumps  []calib.Jump `json:"jumps,omitempty"`
	Loss   float64      `json:"loss"`
	Stages int          `json:"stages"`

	near, far lazySurface // to the last fitted expiry, and beyond it

	ladderMutex sync.Mutex
	ladders     map[float64]njsde.Smile
}

type lazySurface struct {
	once    sync.Once
	surface *njsde.Surface
}

func (f *Fit) state() njsde.State { return njsde.State{Start: f.Model.Start(0), Market: f.Market} }

// simulate draws the paths that most prices need, while the caller can still cancel.
func (f *Fit) simulate(ctx context.Context) (err error) {
	if f.Model.Form != njsde.Published {
		f.near.once.Do(func() { f.near.surface, err = f.Model.Simulate(ctx, f.state(), f.Model.Horizon) })
	}
	return err
}

// Summary gives the Poisson jumps at the snapshot's state.
func (f *Fit) Summary() calib.Summary {
	summary := calib.Summary{
		Jumps: f.Jumps, Loss: f.Loss, Steps: f.Stages,
		Parameters: []calib.Parameter{
			{Name: "trained_parameters", Value: float64(len(f.Model.Parameters))},
			{Name: "time_steps", Value: float64(f.Model.Steps)},
			{Name: "rms_training_error", Value: math.Sqrt(f.Loss)},
		},
		Notes: []calib.Note{{Reason: "FITTED_NEAR_EVENT", Text: fmt.Sprintf(
			"the networks were trained on expiries up to %.1f business days ahead; later prices are extrapolated",
			f.Model.Horizon*market.BusinessDaysPerYear)}},
	}
	if f.Model.Form != njsde.Diffusion {
		summary.Poisson = new(calib.PoissonJumps(f.Model.Poisson(f.state())))
	}
	return summary
}

// Smile returns a calib.SampledSmile. A later valuation time finds the snapshot's state again.
func (f *Fit) Smile(horizon calib.Horizon) calib.Smile {
	term := max(years(horizon.To)-years(horizon.From), instant)
	if f.Model.Form == njsde.Published {
		return f.ladder(term)
	}
	var jumpVariance float64
	for i, scale := range horizon.JumpScales {
		jumpVariance += math.Pow(scale*f.Model.JumpSD(i), 2)
	}
	lazy, reach := &f.near, f.Model.Horizon
	if term > reach {
		lazy, reach = &f.far, longestYears
	}
	// Only an ended context fails a simulation.
	lazy.once.Do(func() { lazy.surface, _ = f.Model.Simulate(context.Background(), f.state(), reach) })
	return lazy.surface.Smile(term, jumpVariance)
}

func (f *Fit) ladder(term float64) njsde.Smile {
	f.ladderMutex.Lock()
	defer f.ladderMutex.Unlock()
	if f.ladders[term] == nil {
		if f.ladders == nil || len(f.ladders) >= keptLadders {
			f.ladders = map[float64]njsde.Smile{}
		}
		f.ladders[term] = f.Model.Ladder(f.state(), term)
	}
	return f.ladders[term]
}
