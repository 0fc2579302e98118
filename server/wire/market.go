package wire

import (
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/market"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

// Time reads an optional instant. An absent one is the zero Time.
func Time(field string, message *timestamppb.Timestamp) (time.Time, error) {
	if message == nil {
		return time.Time{}, nil
	}
	// Year 1 is Go's zero Time, and 1970-01-01 protobuf's.
	if !message.IsValid() || message.Seconds <= 0 || message.AsTime().Year() > lastYear {
		return time.Time{}, fault.New(fault.Invalid, "BAD_TIME", "the instant is zero or out of range").
			In(field).Fix("give it in seconds since 1970, or in JSON as 2026-03-09T16:00:00-04:00")
	}
	return message.AsTime(), nil
}

// lastYear keeps out instants given in the wrong unit, over which the calendars would walk for ages.
const lastYear = 2200

// Date reads a date. An instant means the date as it is written, so that midnight
// UTC, which is still the day before in New York, means what its sender meant.
func Date(field, text string) (market.Date, error) {
	if len(text) > len(time.DateOnly) {
		if instant, err := time.Parse(time.RFC3339, text); err == nil {
			return market.NewDate(instant.Date()), nil
		}
	}
	date, err := market.ParseDate(text)
	return date, within(field, err)
}

// Snapshot reads a snapshot. A quote that cannot be read is left for screening to count as malformed.
func Snapshot(message *pb.Snapshot) (market.Snapshot, error) {
	if message == nil {
		return market.Snapshot{}, fault.New(fault.Invalid, "NO_SNAPSHOT", "the request has no quotes").In("snapshot").Fix("send a snapshot")
	}
	at, err := Time("snapshot.quote_time", message.QuoteTime)
	if err != nil {
		return market.Snapshot{}, err
	}
	if at.IsZero() {
		return market.Snapshot{}, fault.New(fault.Invalid, "NO_SNAPSHOT_TIME", "the snapshot has no time").
			In("snapshot.quote_time").Fix("give the instant at which the quotes were taken")
	}
	snapshot := market.Snapshot{Time: at, Spot: finiteOrZero(message.UnderlyingPrice), Quotes: make([]market.Quote, len(message.Quotes))}
	var (
		expiries expiryReader
		unread   int
		lastErr  error
	)
	for i, q := range message.Quotes {
		expiry, err := expiries.read(q.GetExpiry())
		if err != nil {
			unread, lastErr = unread+1, err
			continue
		}
		snapshot.Quotes[i] = market.Quote{
			Contract: market.Contract{Root: market.Root(q.Root), Expiry: expiry, Right: right(q.Type), Strike: q.Strike},
			Bid:      q.Bid, Ask: q.Ask, Volume: q.Volume, OpenInterest: q.OpenInterest,
		}
	}
	if unread > 0 && unread == len(message.Quotes) {
		return market.Snapshot{}, within("snapshot.quotes.expiry", lastErr)
	}
	return snapshot, nil
}

// Contracts reads contracts, with the reason for each whose expiry cannot be read, by position.
func Contracts(messages []*pb.Contract) (contracts []market.Contract, unread map[int]error) {
	contracts, unread = make([]market.Contract, len(messages)), map[int]error{}
	var expiries expiryReader
	for i, c := range messages {
		expiry, err := expiries.read(c.GetExpiry())
		if err != nil {
			unread[i] = err
			continue
		}
		contracts[i] = market.Contract{Root: market.Root(c.Root), Expiry: expiry, Right: right(c.Type), Strike: c.Strike}
	}
	return contracts, unread
}

// expiryReader parses each of a chain's few dates once.
type expiryReader struct{ known map[string]market.Date }

func (r *expiryReader) read(text string) (market.Date, error) {
	if date, ok := r.known[text]; ok {
		return date, nil
	}
	date, err := Date("", text)
	if err != nil {
		return 0, err
	}
	if r.known == nil {
		r.known = map[string]market.Date{}
	}
	r.known[text] = date
	return date, nil
}

func right(optionType pb.OptionType) market.Right {
	switch optionType {
	case pb.OptionType_OPTION_TYPE_CALL:
		return market.Call
	case pb.OptionType_OPTION_TYPE_PUT:
		return market.Put
	default:
		return 0
	}
}

// Event reads an event. One with only a date is the calendar's entry, or else comes at its kind's usual time.
func Event(field string, message *pb.Event, calendar market.Calendar) (market.Event, error) {
	if message.GetTime() != nil {
		at, err := Time(field+".time", message.Time)
		return market.NewEvent(message.Kind, at), err
	}
	if message.GetDate() == "" {
		return market.Event{}, fault.New(fault.Invalid, "NO_EVENT_TIME", "the event has neither a time nor a date").
			In(field + ".time").Fix("give the instant of the release")
	}
	date, err := Date(field+".date", message.Date)
	if err != nil {
		return market.Event{}, err
	}
	if i := slices.IndexFunc(calendar.Events, market.Event{Kind: message.Kind, Time: date.At(12, 0)}.Is); i >= 0 {
		return calendar.Events[i], nil
	}
	event, err := market.EventOn(message.Kind, date)
	return event, within(field+".time", err)
}

// Events reads a list as Event does.
func Events(field string, messages []*pb.Event, calendar market.Calendar) ([]market.Event, error) {
	return readEach(field, messages, func(field string, message *pb.Event) (market.Event, error) {
		return Event(field, message, calendar)
	})
}

// readEach reads a list, naming each entry's field by its position.
func readEach[M, V any](field string, messages []M, read func(field string, message M) (V, error)) ([]V, error) {
	var values []V
	for i, message := range messages {
		value, err := read(fmt.Sprintf("%s[%d]", field, i), message)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// each converts a list.
func each[V, M any](values []V, convert func(V) M) []M {
	messages := make([]M, len(values))
	for i, value := range values {
		messages[i] = convert(value)
	}
	return messages
}
