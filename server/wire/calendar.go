package wire

import (
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/market"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
	"github.com/eventvol/eventvol/server/store"
)

// CalendarDate reads a date that the calendars can hold.
func CalendarDate(field, text string) (market.Date, error) {
	date, err := Date(field, text)
	if year, _, _ := date.Civil(); err == nil && (date <= 0 || year > lastYear) {
		return 0, fault.New(fault.Invalid, "BAD_DATE", "%s is out of range", date).In(field).Fix("give a date from 1970-01-02 to the end of %d", lastYear)
	}
	return date, err
}

// OptionalDate reads a date as CalendarDate does. An absent one is 0.
func OptionalDate(field, text string) (market.Date, error) {
	if text == "" {
		return 0, nil
	}
	return CalendarDate(field, text)
}

// CalendarEntry reads an event that only names an entry of the calendar, and so needs no time of day.
func CalendarEntry(field string, message *pb.Event) (market.Event, error) {
	if message.Time != nil || message.Date == "" {
		return Event(field, message, market.Calendar{})
	}
	date, err := CalendarDate(field+".date", message.Date)
	return market.NewEvent(message.Kind, date.At(12, 0)), err
}

// CalendarChange describes an edit of the calendar.
func CalendarChange(change store.Change) *pb.CalendarChange {
	event := func(e market.Event) *pb.Event {
		if e.Kind == "" {
			return nil
		}
		return client.Event(e)
	}
	date := func(d market.Date) string {
		if d == 0 {
			return ""
		}
		return d.String()
	}
	return &pb.CalendarChange{
		Revision: change.Revision, CreateTime: timestamppb.New(change.CreateTime), Comment: change.Comment,
		Cancelled: event(change.Cancel), Put: event(change.Put),
		ClosedDate: date(change.Close), ReopenedDate: date(change.Reopen), CompleteUntilDate: date(change.CompleteThrough),
	}
}
