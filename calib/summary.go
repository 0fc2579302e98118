package calib

import (
	"time"

	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/models/mixture"
)

// Summary is what a fit says about itself.
type Summary struct {
	Jumps      []Jump        `json:"jumps,omitempty"` // in time order
	Poisson    *PoissonJumps `json:"poisson,omitempty"`
	Suspects   []Suspect     `json:"suspects,omitempty"`
	Parameters []Parameter   `json:"parameters,omitempty"`
	Loss       float64       `json:"loss"`  // the model's own objective at the fit
	Steps      int           `json:"steps"` // solver iterations or training steps taken
	Notes      []Note        `json:"notes,omitempty"`
}

// JumpStatus says how much the quotes tell about a jump.
type JumpStatus uint8

// The states of a jump.
const (
	Estimated     JumpStatus = iota + 1 // a point estimate, from a model that gives no interval
	Significant                         // its interval excludes zero
	Insignificant                       // it cannot be told from zero
	Unidentified                        // no expiries isolate it: it stays in the surface, and its Law is no move
)

// Jump is the log return at a scheduled event, or at several that no expiry separates.
type Jump struct {
	Events   []market.Event `json:"events"`
	Target   bool           `json:"target"`
	Law      mixture.Law    `json:"law"` // with E[exp J] = 1
	Status   JumpStatus     `json:"status"`
	SDLow    float64        `json:"sd_low,omitempty"` // a 90% interval, if Significant or Insignificant
	SDHigh   float64        `json:"sd_high,omitempty"`
	AtBound  bool           `json:"at_bound,omitempty"`
	Expiries []market.Date  `json:"expiries,omitempty"` // those that identify it
}

// PoissonJumps describes a model's unscheduled jumps in the log price.
type PoissonJumps struct {
	PerYear float64 `json:"per_year"`
	Mean    float64 `json:"mean"`
	SD      float64 `json:"sd"`
}

// Suspect is an interval between expiries whose variance suggests an event that the calendar lacks.
type Suspect struct {
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	ExcessSD float64   `json:"excess_sd"` // of the jump that would explain it
	Score    float64   `json:"score"`     // in standard deviations of the quiet intervals
}

// Parameter is one fitted number.
type Parameter struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// Note is something that a reader of a result should know.
type Note struct {
	Reason string `json:"reason"` // stable, in UPPER_SNAKE_CASE
	Text   string `json:"text"`
}
