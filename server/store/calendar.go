package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/market"
)

// Change is one edit of the calendars. Its fields that are set take effect together, so
// that cancelling one event and putting another moves it.
type Change struct {
	Revision   int64     `json:"-"` // counts from 1
	CreateTime time.Time `json:"-"`

	Cancel          market.Event `json:"cancel,omitzero"`
	Put             market.Event `json:"put,omitzero"`
	Close           market.Date  `json:"close,omitzero"`
	Reopen          market.Date  `json:"reopen,omitzero"`
	CompleteThrough market.Date  `json:"complete_through,omitzero"`
	Comment         string       `json:"comment,omitempty"`
}

// History is every change to the built-in calendars, oldest first.
type History []Change

// calendars returns the built-in calendars as the changes leave them.
func (h History) calendars() (market.Calendar, market.Exchange) {
	calendar, exchange := market.BuiltInCalendar(), market.Exchange{}
	for _, change := range h {
		if change.Cancel.Kind != "" {
			calendar = calendar.Without(change.Cancel)
		}
		if change.Put.Kind != "" {
			calendar = calendar.With(change.Put)
		}
		if change.CompleteThrough != 0 {
			calendar.Last = change.CompleteThrough
		}
		exchange.Closures = slices.DeleteFunc(exchange.Closures, func(d market.Date) bool { return d == change.Reopen || d == change.Close })
		if change.Close != 0 {
			exchange.Closures = append(exchange.Closures, change.Close)
		}
	}
	slices.Sort(exchange.Closures)
	return calendar, exchange
}

// admit checks that a change undoes only what is there, and notes the time that a cancelled event had.
func (h History) admit(change *Change) error {
	calendar, exchange := h.calendars()
	if change.Cancel.Kind != "" {
		i := slices.IndexFunc(calendar.Events, change.Cancel.Is)
		if i < 0 {
			return fault.New(fault.NotFound, "EVENT_NOT_FOUND", "the calendar has no %s on %s", change.Cancel.Kind, change.Cancel.Date()).
				Fix("ListEvents shows what it has")
		}
		change.Cancel = calendar.Events[i]
	}
	if change.Reopen != 0 && !slices.Contains(exchange.Closures, change.Reopen) {
		return fault.New(fault.NotFound, "CLOSURE_NOT_FOUND", "no closure was added on %s", change.Reopen).
			Fix("only added closures can be cancelled, and ListEvents shows them")
	}
	return nil
}

func readHistory(ctx context.Context, db session) (History, error) {
	return all(ctx, db, func(c *Change) []any { return []any{&c.Revision, instant(&c.CreateTime), fromJSON(c)} },
		`SELECT revision, create_time, change FROM calendar_change ORDER BY revision`)
}

// CalendarHistory returns every change that was ever made.
func (s *Store) CalendarHistory(ctx context.Context) (History, error) {
	return readHistory(ctx, s.reader)
}

// calendars are the outcome of a history, kept so that each calibration need not work through it.
type calendars struct {
	version  calendarVersion
	events   market.Calendar
	exchange market.Exchange
}

// calendarVersion names a history by its last change. After a restore, a revision alone may name two.
type calendarVersion struct{ revision, createTime int64 }

// Calendar returns the calendars that a calibration made now should use. The caller must not change them.
func (s *Store) Calendar(ctx context.Context) (market.Calendar, market.Exchange, error) {
	latest, err := one(ctx, s.reader, nil, func(v *calendarVersion) []any { return []any{&v.revision, &v.createTime} },
		`SELECT revision, create_time FROM calendar_change ORDER BY revision DESC LIMIT 1`)
	if err != nil {
		return market.Calendar{}, market.Exchange{}, err
	}
	known := s.calendars.Load()
	if known == nil || known.version != latest {
		history, err := s.CalendarHistory(ctx)
		if err != nil {
			return market.Calendar{}, market.Exchange{}, err
		}
		known = &calendars{version: latest}
		known.events, known.exchange = history.calendars()
		s.calendars.Store(known)
	}
	return known.events, known.exchange, nil
}

// ChangeCalendar adds a change to the history and returns it as stored. A retry returns the first one's.
func (s *Store) ChangeCalendar(ctx context.Context, request Request, change Change) (Change, error) {
	err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := s.lockTable(ctx, tx, "calendar_change"); err != nil {
			return err
		}
		history, err := readHistory(ctx, tx)
		if err != nil {
			return err
		}
		change.Revision, change.CreateTime = int64(len(history))+1, now()
		earlier, err := request.claim(ctx, tx, calendarScope, strconv.FormatInt(change.Revision, 10))
		if errors.Is(err, ErrDuplicate) {
			revision, err := strconv.Atoi(earlier)
			if err == nil {
				change = history[revision-1]
			}
			return err
		}
		if err != nil {
			return err
		}
		if err := history.admit(&change); err != nil {
			return err
		}
		text, err := json.Marshal(change)
		if err != nil {
			return err
		}
		_, err = exec(ctx, tx, `INSERT INTO calendar_change (revision, create_time, change) VALUES ($1, $2, $3)`,
			change.Revision, change.CreateTime.UnixMicro(), string(text))
		return err
	})
	return change, err
}
