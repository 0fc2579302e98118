package calib

import (
	"fmt"
	"math"
	"time"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/market"
)

// MaxQuotes is the largest snapshot accepted. A full SPX chain has about 30,000 quotes.
const MaxQuotes = 500_000

// Rates outside this range are taken for percentages.
const minRate, maxRate = -0.1, 0.25

// Instants before this are unset fields, not quotes of listed index options.
var earliestSnapshot = time.Date(1983, time.January, 1, 0, 0, 0, 0, time.UTC)

func (r *Request) validate() error {
	switch quotes := len(r.Snapshot.Quotes); {
	case r.Snapshot.Time.Before(earliestSnapshot):
		return fault.New(fault.Invalid, "NO_SNAPSHOT_TIME", "the snapshot's time is unset or zero").
			In("snapshot.quote_time").Fix("give the instant at which the quotes were taken")
	case quotes == 0:
		return fault.New(fault.Invalid, "NO_QUOTES", "the snapshot is empty").
			In("snapshot.quotes").Fix("send calls and puts around the money")
	case quotes < minUsableQuotes:
		return tooFewQuotes(quotes, &Screening{Total: quotes})
	case quotes > MaxQuotes:
		return fault.New(fault.Invalid, "TOO_MANY_QUOTES", "%d quotes are more than the limit of %d", quotes, MaxQuotes).
			In("snapshot.quotes").Fix("send one underlying at one instant")
	}
	return r.Options.validate()
}

func (o *Options) validate() error {
	if o.Rate != nil && !(*o.Rate >= minRate && *o.Rate <= maxRate) {
		return fault.New(fault.Invalid, "BAD_RATE", "%g is not a rate between %g and %g", *o.Rate, minRate, maxRate).
			In("options.rate").Fix("rates are decimals a year, so 4.3%% is 0.043")
	}
	for i, given := range o.Forwards {
		field := fmt.Sprintf("options.forwards[%d]", i)
		if !isPositive(given.Forward) {
			return fault.New(fault.Invalid, "BAD_FORWARD", "%g is not a forward", given.Forward).
				In(field + ".forward").Fix("give it in index points")
		}
		if !(given.Discount >= 0 && given.Discount <= 1.5) {
			return fault.New(fault.Invalid, "BAD_DISCOUNT", "%g is not a discount factor", given.Discount).
				In(field + ".discount").Fix("give the present value of 1, such as 0.996")
		}
	}
	if o.NoHoldOut && len(o.HeldOut) > 0 {
		return fault.New(fault.Invalid, "CONFLICTING_SPLIT", "contracts are held out although nothing is to be").
			In("options.held_out").Fix("set one of held_out and no_hold_out")
	}
	if rules := o.rules(); !isPositive(rules.MaxRelativeSpread) || !isPositive(rules.MaxLogMoneyness) || rules.MaxDaysAfterEvent < 0 {
		return fault.New(fault.Invalid, "BAD_RULES", "the limits on spread, moneyness and days leave no quote").
			In("options.rules").Fix("the published ones are 0.6, 0.35 and 5")
	}
	return nil
}

func (o *Options) rules() Rules {
	if o.Rules == nil {
		return PaperRules()
	}
	return *o.Rules
}

// resolveTarget returns the target and the events that follow the snapshot.
func (r *Request) resolveTarget() (market.Event, market.Calendar, error) {
	calendar, target, now := r.Calendar, r.Target, r.Snapshot.Time
	if target.Kind != "" {
		if !target.Time.After(now) {
			return target, calendar, fault.New(fault.Precondition, "EVENT_PASSED", "%s is not after the snapshot, taken at %s",
				target, now.In(market.NewYork).Format(time.RFC3339)).In("events[0]").Fix("name a later event, or send earlier quotes")
		}
		calendar = calendar.With(target)
	}
	calendar.Events = calendar.After(now)
	for _, event := range calendar.Events {
		if event.Is(target) || target.Kind == "" && calendar.Covers(market.DateOf(now)) {
			return event, calendar, nil
		}
	}
	return target, calendar, fault.New(fault.Precondition, "CALENDAR_RAN_OUT",
		"the event calendar has run out: it covers %s, and does not know which event follows %s",
		calendar.Coverage(), market.DateOf(now)).In("events").Fix("name the coming events, or add them to the calendar")
}

func isPositive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }
