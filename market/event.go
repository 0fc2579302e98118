package market

import (
	"strings"
	"time"

	"github.com/eventvol/eventvol/internal/fault"
)

// The kinds of event in the built-in calendar. Any other name is a valid kind too.
const (
	CPI  = "CPI"
	FOMC = "FOMC"
	NFP  = "NFP"
)

// usualTimes holds the New York hour and minute at which each kind is released.
var usualTimes = map[string][2]int{CPI: {8, 30}, NFP: {8, 30}, FOMC: {14, 0}}

// Event is a scheduled release. A kind occurs at most once on a New York date.
type Event struct {
	Kind string    `json:"kind"`
	Time time.Time `json:"time"`
}

// NewEvent returns an event, with a built-in kind spelt as the calendar spells it.
func NewEvent(kind string, t time.Time) Event {
	if _, builtIn := usualTimes[strings.ToUpper(kind)]; builtIn {
		kind = strings.ToUpper(kind)
	}
	return Event{kind, t}
}

// Date returns the event's date in New York.
func (e Event) Date() Date { return DateOf(e.Time) }

// Is reports whether two values name one release, even if they differ on its time of day.
func (e Event) Is(other Event) bool {
	const longestDay = 25 * time.Hour // tested first, because finding a date is slow
	return e.Time.Sub(other.Time).Abs() < longestDay && strings.EqualFold(e.Kind, other.Kind) && e.Date() == other.Date()
}

// String returns the form that ParseEvent reads.
func (e Event) String() string { return e.Kind + "@" + e.Time.In(NewYork).Format(time.RFC3339) }

// EventOn returns the event of a kind at its usual time on a date.
func EventOn(kind string, date Date) (Event, error) {
	usual, ok := usualTimes[strings.ToUpper(kind)]
	if !ok {
		return Event{}, fault.New(fault.Invalid, "NO_USUAL_TIME", "events of kind %q have no usual time", kind).
			Fix("give the instant, as in %s", Event{kind, date.At(14, 0)})
	}
	return NewEvent(kind, date.At(usual[0], usual[1])), nil
}

// ParseEvent reads KIND@TIME, where TIME is an RFC 3339 instant or, for a kind
// with a usual time, a date.
func ParseEvent(text string) (Event, error) {
	at := strings.LastIndexByte(text, '@')
	kind, when := text[:max(at, 0)], text[at+1:]
	if date, err := ParseDate(when); err == nil && kind != "" {
		return EventOn(kind, date)
	}
	instant, err := time.Parse(time.RFC3339, when)
	if err != nil || kind == "" {
		return Event{}, fault.New(fault.Invalid, "BAD_EVENT", "%q is not KIND@TIME", text).
			Fix("write it as CPI@2026-03-11 or CPI@2026-03-11T08:30:00-04:00")
	}
	return NewEvent(kind, instant), nil
}
