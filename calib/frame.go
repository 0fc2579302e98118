package calib

import (
	"cmp"
	"time"

	"github.com/eventvol/eventvol/market"
)

const hoursPerYear = 365 * 24

// Frame is a snapshot's clocks, forwards and events: all that pricing needs besides a Fit.
type Frame struct {
	Underlying string          `json:"underlying"`
	Time       time.Time       `json:"time"`
	Spot       float64         `json:"spot"` // implied by the nearest forward
	Rate       float64         `json:"rate"` // to the nearest expiry
	RateSource RateSource      `json:"rate_source"`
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
	Given      bool              `json:"given,omitempty"` // the forward is the caller's own

	// The strikes fitted by models of the whole chain, and by models of the event window.
	ChainStrikes  StrikeRange `json:"chain_strikes,omitzero"`
	WindowStrikes StrikeRange `json:"window_strikes,omitzero"`
}

// StrikeRange runs from Low to High inclusive. The zero value holds no strike.
type StrikeRange struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Holds reports whether a strike lies in the range.
func (r StrikeRange) Holds(strike float64) bool { return r.Low <= strike && strike <= r.High }

// extend takes in a strike that is no lower than any before it.
func (r *StrikeRange) extend(strike float64) { r.Low, r.High = cmp.Or(r.Low, strike), strike }

// FittedStrikes returns the strikes of the first expiry that a model was fitted to, at or after a fixing.
func (f *Frame) FittedStrikes(model Model, fixing time.Time) StrikeRange {
	for i := range f.Expiries {
		e := &f.Expiries[i]
		strikes := e.WindowStrikes
		if model.WholeChain {
			strikes = e.ChainStrikes
		}
		if strikes != (StrikeRange{}) && !e.Fixing.Before(fixing) {
			return strikes
		}
	}
	return StrikeRange{}
}

// Spans reports whether an event after the snapshot comes in time to move the fixing.
func (e Expiry) Spans(event market.Event) bool { return !event.Time.After(e.Fixing) }

// Unit returns the index points that a pricer's 1 is worth: the discounted forward.
func (e Expiry) Unit() float64 { return e.Discount * e.Forward }

// Moment places an instant on the frame's clocks.
func (f *Frame) Moment(t time.Time) Moment {
	return Moment{
		Years:    t.Sub(f.Time).Hours() / hoursPerYear,
		Days:     int(market.DateOf(t) - market.DateOf(f.Time)),
		Business: f.Exchange.BusinessDays(f.Time, t),
	}
}

// LastPriceable returns the last expiry date that is taken seriously.
func (f *Frame) LastPriceable() market.Date { return market.DateOf(f.Time) + maxYears*365 }

// TargetGroup returns the target and the events that no expiry separates from it.
func (f *Frame) TargetGroup() []market.Event {
	from, to := f.Time, f.Target.Time
	for _, e := range f.Expiries {
		if e.Spans(f.Target) {
			to = e.Fixing
			break
		}
		from = e.Fixing
	}
	return f.Calendar.Between(from, to)
}
