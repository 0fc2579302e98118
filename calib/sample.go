package calib

import (
	"slices"
	"sync"

	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/models/black"
)

// Role is a quote's part in the event window.
type Role uint8

// The roles. A quote that is Outside serves only models of the whole chain.
const (
	Outside     Role = iota // not in the event window, by one of its Rules
	NonSpanning             // expires before the target
	Spanning                // expires at or after the target
)

// Quote is a quote that passed screening: two-sided, out of the money or at
// the strike nearest the forward, and with an implied volatility.
type Quote struct {
	market.Quote
	Slice        int     // its expiry's index in Frame.Expiries
	LogMoneyness float64 // log(K/F)
	ImpliedSD    float64 // vol·√T at the mid
	Role         Role
}

// Sample is the part of a snapshot that fits may see. Models must not change it.
type Sample struct {
	*Frame
	Quotes  []Quote // by expiry, then strike, puts first
	Options Options

	windowFault error
	shared      sync.Map
}

// Window returns the published protocol's two training sets, or the rule that stops it.
func (s *Sample) Window() (nonSpanning, spanning []Quote, err error) {
	if s.windowFault != nil {
		return nil, nil, s.windowFault
	}
	return WithRole(s.Quotes, NonSpanning), WithRole(s.Quotes, Spanning), nil
}

// WithRole returns a copy of the quotes that have one of the roles.
func WithRole(quotes []Quote, roles ...Role) []Quote {
	var stretches [][]Quote // a role is shared by long ones, and often by few of a chain's quotes
	for start, i := 0, 0; i <= len(quotes); i++ {
		if i == len(quotes) || !slices.Contains(roles, quotes[i].Role) {
			if start < i {
				stretches = append(stretches, quotes[start:i])
			}
			start = i + 1
		}
	}
	return slices.Concat(stretches...)
}

// ByExpiry splits ordered quotes into one run for each expiry that has any.
func ByExpiry(quotes []Quote) [][]Quote {
	var runs [][]Quote
	for start, i := 0, 1; i <= len(quotes); i++ {
		if i == len(quotes) || quotes[i].Slice != quotes[start].Slice {
			runs, start = append(runs, quotes[start:i:i]), i
		}
	}
	return runs
}

// Batch returns quotes in the form that pricers take.
func (f *Frame) Batch(quotes []Quote) black.Options {
	n := len(quotes)
	batch := black.Options{Strike: make([]float64, n), LogStrike: make([]float64, n), Sign: make([]float64, n)}
	for i := range quotes {
		q := &quotes[i]
		batch.Strike[i], batch.LogStrike[i], batch.Sign[i] = q.Strike/f.Expiries[q.Slice].Forward, q.LogMoneyness, float64(q.Right)
	}
	return batch
}

// Shared computes a value once per sample and key, so that models on one base share its fit.
func Shared[T any](s *Sample, key string, compute func() (T, error)) (T, error) {
	once, _ := s.shared.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (T, error))()
}
