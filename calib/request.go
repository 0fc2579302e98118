package calib

import "github.com/eventvol/eventvol/market"

// Request is everything that decides a calibration.
type Request struct {
	Snapshot market.Snapshot
	Exchange market.Exchange
	Calendar market.Calendar
	Target   market.Event // added to the calendar; if zero, the calendar's next event
	Options  Options
}

// Options adjust a calibration. The zero value is the published protocol.
type Options struct {
	Base     string         `json:"base,omitempty"` // the no-event surface of models that use one; "" is poly
	Seed     uint64         `json:"seed,omitempty"`
	Roots    market.Roots   `json:"roots,omitempty"`
	Rate     *float64       `json:"rate,omitempty"` // continuously compounded, as a decimal; nil reads it from the chain
	Forwards []GivenForward `json:"forwards,omitempty"`

	NoHoldOut bool              `json:"no_hold_out,omitempty"` // fit every quote and score nothing
	HeldOut   []market.Contract `json:"held_out,omitempty"`    // the caller's own split, in place of the seeded one
	Rules     *Rules            `json:"rules,omitempty"`       // nil is PaperRules

	Closes   []market.Close `json:"closes,omitempty"` // index history in date order, for models with features
	Trained  []byte         `json:"-"`                // a stored model's weights, in place of the built-in ones
	Training Training       `json:"training,omitzero"`
}

// GivenForward replaces the parity forward of one expiry.
type GivenForward struct {
	Root     market.Root `json:"root,omitempty"` // "" is every root of that date
	Expiry   market.Date `json:"expiry"`
	Forward  float64     `json:"forward"`
	Discount float64     `json:"discount,omitempty"` // 0 takes it from the rate
}

// Training sizes a neural fit. A zero field takes the model's default.
type Training struct {
	Paths  int `json:"paths,omitempty"`
	Epochs int `json:"epochs,omitempty"`
}

// Rules define the event window: the sample on which the published protocol
// fits and on which every model's headline score is taken.
type Rules struct {
	MaxRelativeSpread float64 `json:"max_relative_spread"`
	MaxLogMoneyness   float64 `json:"max_log_moneyness"`
	MaxDaysAfterEvent int     `json:"max_days_after_event"`

	MinNonSpanning int `json:"min_non_spanning"`
	MinTraining    int `json:"min_training"`
	MinCombined    int `json:"min_combined"`
	MinHeldOut     int `json:"min_held_out"`

	AllowOtherEvents bool `json:"allow_other_events"` // waive calendar isolation
	AllowSameDay     bool `json:"allow_same_day"`     // accept a target that shares its day with another event
}

// PaperRules returns the rules as published.
func PaperRules() Rules {
	return Rules{
		MaxRelativeSpread: 0.6, MaxLogMoneyness: 0.35, MaxDaysAfterEvent: 5,
		MinNonSpanning: 10, MinTraining: 20, MinCombined: 60, MinHeldOut: 20,
	}
}
