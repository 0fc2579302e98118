package server

import (
	"context"
	"slices"
	"strings"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/market"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
	"github.com/eventvol/eventvol/server/store"
	"github.com/eventvol/eventvol/server/wire"
)

func (s *service) ListEvents(ctx context.Context, request *pb.ListEventsRequest) (*pb.ListEventsResponse, error) {
	first, err := wire.OptionalDate("first_date", request.FirstDate)
	if err != nil {
		return nil, err
	}
	last, err := wire.OptionalDate("last_date", request.LastDate)
	if err != nil {
		return nil, err
	}
	calendar, exchange, err := s.store.Calendar(ctx)
	if err != nil {
		return nil, err
	}
	inRange := func(d market.Date) bool { return first <= d && (last == 0 || d <= last) }
	events, next, err := slicePage(request, slices.DeleteFunc(slices.Clone(calendar.Events), func(e market.Event) bool {
		return !inRange(e.Date()) || request.Kind != "" && !strings.EqualFold(e.Kind, request.Kind)
	}))
	reply := &pb.ListEventsResponse{Events: client.Events(events), CompleteUntilDate: calendar.Last.String(), NextPageToken: next}
	for _, closure := range exchange.Closures {
		if inRange(closure) {
			reply.Closures = append(reply.Closures, closure.String())
		}
	}
	return reply, err
}

func (s *service) ListCalendarChanges(ctx context.Context, request *pb.ListCalendarChangesRequest) (*pb.ListCalendarChangesResponse, error) {
	history, err := s.store.CalendarHistory(ctx)
	if err != nil {
		return nil, err
	}
	changes, next, err := slicePage(request, history)
	reply := &pb.ListCalendarChangesResponse{NextPageToken: next}
	for _, change := range changes {
		reply.Changes = append(reply.Changes, wire.CalendarChange(change))
	}
	return reply, err
}

func (s *service) PutEvent(ctx context.Context, request *pb.PutEventRequest) (*pb.CalendarChange, error) {
	calendar, _, err := s.store.Calendar(ctx)
	if err != nil {
		return nil, err
	}
	var change store.Change
	if change.Put, err = wire.Event("event", request.Event, calendar); err != nil {
		return nil, err
	}
	if request.MovedFrom != nil {
		if change.Cancel, err = wire.CalendarEntry("moved_from", request.MovedFrom); err != nil {
			return nil, err
		}
	}
	return s.changeCalendar(ctx, request, change)
}

func (s *service) CancelEvent(ctx context.Context, request *pb.CancelEventRequest) (*pb.CalendarChange, error) {
	event, err := wire.CalendarEntry("event", request.Event)
	if err != nil {
		return nil, err
	}
	return s.changeCalendar(ctx, request, store.Change{Cancel: event})
}

func (s *service) PutClosure(ctx context.Context, request *pb.PutClosureRequest) (*pb.CalendarChange, error) {
	date, err := wire.CalendarDate("date", request.Date)
	if err != nil {
		return nil, err
	}
	if !(market.Exchange{}).IsOpen(date) {
		return nil, fault.New(fault.Invalid, "ALREADY_CLOSED", "the exchange is shut anyway on %s, a %s", date, date.Weekday()).
			In("date").Fix("check the date: weekends and holidays need no closure")
	}
	return s.changeCalendar(ctx, request, store.Change{Close: date})
}

func (s *service) CancelClosure(ctx context.Context, request *pb.CancelClosureRequest) (*pb.CalendarChange, error) {
	date, err := wire.CalendarDate("date", request.Date)
	if err != nil {
		return nil, err
	}
	return s.changeCalendar(ctx, request, store.Change{Reopen: date})
}

func (s *service) ExtendCalendar(ctx context.Context, request *pb.ExtendCalendarRequest) (*pb.CalendarChange, error) {
	date, err := wire.CalendarDate("complete_until_date", request.CompleteUntilDate)
	if err != nil {
		return nil, err
	}
	return s.changeCalendar(ctx, request, store.Change{CompleteThrough: date})
}

// calendarEdit is any request that changes the calendar.
type calendarEdit interface {
	proto.Message
	GetComment() string
	GetRequestId() string
}

func (s *service) changeCalendar(ctx context.Context, request calendarEdit, change store.Change) (*pb.CalendarChange, error) {
	identity, err := identify(request.GetRequestId(), request)
	if err != nil {
		return nil, err
	}
	change.Comment = request.GetComment()
	if change, err = s.store.ChangeCalendar(ctx, identity, change); err != nil {
		return nil, err
	}
	s.log.Info("calendar changed", zap.Int64("revision", change.Revision), zap.Reflect("change", change))
	return wire.CalendarChange(change), nil
}
