package marketfit

import (
	_ "embed"
	"encoding/json"
	"math"

	"github.com/eventvol/eventvol/internal/fault"
)

//go:embed constants.json
var builtInConstants []byte

// Constants describe how the log variance of an ordinary day differs from one
// interval of a snapshot to the next. Learn finds them from a history, and their
// JSON in Options.Trained replaces the built-in ones.
type Constants struct {
	WeekendPremium float64 `json:"weekend_premium"` // of a day after two closed ones, over what the clock allows
	WeekendSD      float64 `json:"weekend_sd"`      // of that premium, between snapshots
	SlopeSD        float64 `json:"slope_sd"`        // for each unit of log(1 + days)
	WalkSD         float64 `json:"walk_sd"`         // of the random walk, over such a unit
	DaySD          float64 `json:"day_sd"`          // of a single day
	ScatterWeight  float64 `json:"scatter_weight"`  // of each of a snapshot's intervals against these, on the scale of its errors
	Width          float64 `json:"width"`           // the sds either side that hold 90% of quiet intervals
}

func readConstants(trained []byte) (*Constants, error) {
	if len(trained) == 0 {
		trained = builtInConstants
	}
	c := new(Constants)
	err := json.Unmarshal(trained, c)
	const largest = 10
	if err != nil || min(c.WeekendSD, c.SlopeSD, c.WalkSD, c.ScatterWeight) < 0 || min(c.DaySD, c.Width) <= 0 ||
		max(math.Abs(c.WeekendPremium), c.WeekendSD, c.SlopeSD, c.WalkSD, c.DaySD, c.ScatterWeight, c.Width) > largest {
		return nil, fault.New(fault.Invalid, "BAD_TRAINED_MODEL", "the trained model does not hold constants of the market model").
			Fix("train one for market, or name none")
	}
	return c, nil
}
