package calib

import "github.com/eventvol/eventvol/internal/parallel"

// Reason is why a quote was set aside. Each quote gets the first that applies.
type Reason uint8

// Reasons up to OffCurve keep a quote from every fit. The rest keep it from the
// event window only, and models of the whole chain still use it.
const (
	Malformed Reason = iota
	UnknownRoot
	OtherUnderlying
	Settled
	Repeated
	Conflicting
	NoBid
	Crossed
	Locked
	NoForward
	InTheMoney
	BelowIntrinsic
	AboveCeiling
	OffCurve

	MorningSettled
	SameDayExpiry
	AfterWindow
	SpansNextEvent
	WideSpread
	FarFromMoney

	reasonCount
)

var reasons = [reasonCount]struct{ name, text string }{
	Malformed:       {"MALFORMED", "type, strike, bid or ask is not valid"},
	UnknownRoot:     {"UNKNOWN_ROOT", "root is American-style or unknown"},
	OtherUnderlying: {"OTHER_UNDERLYING", "belongs to another underlying"},
	Settled:         {"SETTLED", "already settled"},
	Repeated:        {"REPEATED", "repeats another row"},
	Conflicting:     {"CONFLICTING", "quoted twice at different prices"},
	NoBid:           {"NO_BID", "no bid"},
	Crossed:         {"CROSSED", "bid above ask"},
	Locked:          {"LOCKED", "bid equal to ask"},
	NoForward:       {"NO_FORWARD", "its expiry has no forward"},
	InTheMoney:      {"IN_THE_MONEY", "in the money, so used for parity only"},
	BelowIntrinsic:  {"BELOW_INTRINSIC", "too low for an implied vol"},
	AboveCeiling:    {"ABOVE_CEILING", "too high for an implied vol"},
	OffCurve:        {"OFF_CURVE", "far from its neighbours, and in arbitrage with them"},
	MorningSettled:  {"AM_SETTLED", "settles on the opening"},
	SameDayExpiry:   {"SAME_DAY_EXPIRY", "expires on the day of the snapshot"},
	AfterWindow:     {"AFTER_WINDOW", "expires too long after the event"},
	SpansNextEvent:  {"SPANS_NEXT_EVENT", "also spans the next event"},
	WideSpread:      {"WIDE_SPREAD", "spread too wide for its price"},
	FarFromMoney:    {"FAR_FROM_MONEY", "too far from the money"},
}

// String returns the reason's stable name.
func (r Reason) String() string { return reasons[r].name }

// Text describes the reason to a person.
func (r Reason) Text() string { return reasons[r].text }

// WindowOnly reports whether the quote is still used by models of the whole chain.
func (r Reason) WindowOnly() bool { return r > OffCurve }

// Screening accounts for every quote of a snapshot: Total is the sum of
// SetAside and the event window's NonSpanning, Training and HeldOut.
type Screening struct {
	Total    int
	SetAside [reasonCount]int // by Reason

	NonSpanning, Training, HeldOut int
	ChainHeldOut                   int // held out inside the event window or not
}

// Usable returns how many quotes serve a model of the whole chain, held-out ones included.
func (s *Screening) Usable() int {
	usable := s.Total
	for _, count := range s.SetAside[:OffCurve+1] {
		usable -= count
	}
	return usable
}

// inParallel screens independent pieces of a chain, and adds up what they set aside.
func (s *Screening) inParallel(pieces int, screen func(piece int, screening *Screening)) {
	counts := make([]Screening, pieces)
	parallel.Each(pieces, func(piece int) { screen(piece, &counts[piece]) })
	for i := range counts {
		for reason, count := range counts[i].SetAside {
			s.SetAside[reason] += count
		}
	}
}

// commonestFault returns the reason that kept the most quotes from every fit.
func (s *Screening) commonestFault() Reason {
	var commonest Reason
	for reason := range OffCurve + 1 {
		if reason != InTheMoney && s.SetAside[reason] > s.SetAside[commonest] {
			commonest = reason
		}
	}
	return commonest
}
