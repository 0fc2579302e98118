package njsde

import (
	"math"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/models/black"
)

// Slice is the options of one expiry that a model is fitted to.
// The loss is the mean over all options of (weight·(model − price))².
type Slice struct {
	Years   float64 // in variance time
	Options black.Options
	Prices  []float64
	Weights []float64 // best such that a weighted error is in index points
	Jumps   []int     // the scheduled jumps that it spans; a jump may recur
}

// Day is slices that start from one state, in order of expiry.
type Day struct {
	Market
	Slices []Slice
}

func (d *Day) horizon() float64 { return d.Slices[len(d.Slices)-1].Years }

func (d *Day) options() (count int) {
	for _, s := range d.Slices {
		count += s.Options.Len()
	}
	return count
}

// vol returns the implied volatility nearest the money, at the expiry nearest a month.
func (d *Day) vol() (float64, error) {
	const month = 1.0 / 12
	vol, nearest := math.NaN(), math.Inf(1)
	for _, s := range d.Slices {
		sds := make([]float64, len(s.Prices))
		black.ImpliedSD(sds, s.Options, s.Prices)
		for i, sd := range sds {
			// A NaN, of a price with no volatility, is never nearer.
			if distance := math.Abs(math.Log(s.Years/month)) + 4*math.Abs(s.Options.LogStrike[i])/sd; distance < nearest {
				vol, nearest = sd/math.Sqrt(s.Years), distance
			}
		}
	}
	if math.IsNaN(vol) {
		return 0, errNoQuotes
	}
	return vol, nil
}

var errNoQuotes = fault.New(fault.Precondition, "TOO_FEW_QUOTES", "a day has no price with an implied volatility to train on").
	Fix("send two-sided quotes near the money")
