package calib

import (
	"math"
	"slices"
	"time"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/market"
)

// window applies the Rules around a frame's target.
type window struct {
	*Frame
	Rules
	nextEvent time.Time // the first event on a later day than the target; zero if none counts
	hasPM     bool
}

func newWindow(frame *Frame, rules Rules) window {
	w := window{Frame: frame, Rules: rules}
	w.hasPM = slices.ContainsFunc(frame.Expiries, func(e Expiry) bool { return e.Settlement == market.PM })
	if later := frame.Calendar.After((frame.Target.Date() + 1).At(0, 0)); len(later) > 0 && !rules.AllowOtherEvents {
		w.nextEvent = later[0].Time
	}
	return w
}

// assignRoles gives each quote its role, and counts those left outside.
func (w window) assignRoles(quotes []Quote, screening *Screening) {
	for _, run := range ByExpiry(quotes) {
		role, reason := w.roleOf(w.Expiries[run[0].Slice])
		for i := range run {
			switch q := &run[i]; {
			case role == Outside:
				screening.SetAside[reason]++
			case q.Spread() > w.MaxRelativeSpread*q.Mid():
				screening.SetAside[WideSpread]++
			case math.Abs(q.LogMoneyness) > w.MaxLogMoneyness:
				screening.SetAside[FarFromMoney]++
			default:
				q.Role = role
			}
		}
	}
}

// roleOf returns an expiry's role, with the reason if that is Outside.
func (w window) roleOf(e Expiry) (Role, Reason) {
	switch {
	case e.Settlement == market.AM && w.hasPM:
		return Outside, MorningSettled
	case e.Days == 0:
		return Outside, SameDayExpiry
	case !e.Spans(w.Target):
		return NonSpanning, 0
	case int(e.Date-w.Target.Date()) > w.MaxDaysAfterEvent:
		return Outside, AfterWindow
	case !w.nextEvent.IsZero() && !e.Fixing.Before(w.nextEvent):
		return Outside, SpansNextEvent
	}
	return Spanning, 0
}

// check returns the first rule that stops the published protocol, or nil.
func (w window) check(counts *Screening, scored bool) error {
	refuse := func(reason, rule, format string, args ...any) *fault.Error {
		return fault.New(fault.Precondition, reason, format, args...).In("options.rules." + rule).
			Fix("relax that rule, or use the market model, which does not need it")
	}
	for _, event := range w.Calendar.Events {
		switch sameDay := event.Date() == w.Target.Date(); {
		case event.Is(w.Target):
		case sameDay && !w.AllowSameDay:
			return refuse("SAME_DAY_EVENT", "allow_same_day", "%s shares its day with the target", event)
		case !sameDay && event.Time.Before(w.Target.Time) && !w.AllowOtherEvents:
			return refuse("EVENT_NOT_ISOLATED", "allow_other_events", "%s falls between the snapshot and the target", event)
		}
	}
	switch {
	case counts.NonSpanning == 0:
		return fault.New(fault.Precondition, "NO_NON_SPANNING_EXPIRY", "no expiry precedes the event, other than on the snapshot's own day").
			In("snapshot").Fix("send quotes from an earlier day, or use the market model, which does not need one")
	case counts.Training == 0:
		return refuse("NO_SPANNING_EXPIRY", "max_days_after_event",
			"no expiry falls in the %d days after the event and before the next one", w.MaxDaysAfterEvent)
	case counts.NonSpanning < w.MinNonSpanning:
		return refuse("TOO_FEW_QUOTES", "min_non_spanning", "%d non-spanning quotes are fewer than %d", counts.NonSpanning, w.MinNonSpanning)
	case counts.Training < w.MinTraining:
		return refuse("TOO_FEW_QUOTES", "min_training", "%d spanning training quotes are fewer than %d", counts.Training, w.MinTraining)
	case counts.NonSpanning+counts.Training < w.MinCombined:
		return refuse("TOO_FEW_QUOTES", "min_combined", "%d training quotes are fewer than %d", counts.NonSpanning+counts.Training, w.MinCombined)
	case scored && counts.HeldOut < w.MinHeldOut:
		return refuse("TOO_FEW_QUOTES", "min_held_out", "%d held-out quotes are fewer than %d", counts.HeldOut, w.MinHeldOut)
	}
	return nil
}
