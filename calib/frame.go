package calib

import (
	"time"

	"github.com/eventvol/eventvol/market"
)

const hoursPerYear = 365 * 24

// Frame is a snapshot's clocks, forwards and events: all that pricing needs besides a Fit.
type Frame struct {
	Underlying string          `json:"underlying"`
	Time       time.Time       `json:"time"`
	Spot       float64         `json:"spot"` // implied by the nearest forward
	Rate       float64         `json:"rate"`
	Exchange   market.Exchange `json:"exchange"`
	Roots      market.Roots    `json:"roots,omitempty"`
	Calendar   market.Calendar `json:"calendar"` // the events after Time
	Target     market.Event    `json:"target"`
	Expiries   []Expiry        `json:"expiries"` // in order of fixing
}

// Moment is an instant on each of the clocks that start at the snapshot.
// The zero Moment is the snapshot itself.
type Moment struct {
	Years    float64 `json:"years"`    // carry time: actual/365
	Days     int     `json:"days"`     // whole calendar days, the published protocol's clock
	Business float64 `json:"business"` // variance time, in trading days
}

// Expiry is one settlement fixing with its forward.
type Expiry struct {
	Moment
	Date       market.Date       `json:"date"`
	Settlement market.Settlement `json:"settlement"`
	Fixing     time.Time         `json:"fixing"`
	Forward    float64           `json:"forward"`
	Discount   float64           `json:"discount"`
}

// Moment places an instant on the frame's clocks.
func (f *Frame) Moment(t time.Time) Moment {
	return Moment{
		Years:    t.Sub(f.Time).Hours() / hoursPerYear,
		Days:     int(market.DateOf(t) - market.DateOf(f.Time)),
		Business: f.Exchange.BusinessDays(f.Time, t),
	}
}
