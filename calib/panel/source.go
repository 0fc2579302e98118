package panel

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/market"
)

// Source names one snapshot of a study.
type Source struct {
	ID   string    `json:"id"`
	Name string    `json:"name"` // for people: usually its file's
	Time time.Time `json:"time"`
}

// Loader returns the snapshot with an id. Studies load one at a time, as they need it.
type Loader func(ctx context.Context, id string) (market.Snapshot, error)

// LastOfEachDay returns each date's latest snapshot, in time order.
func LastOfEachDay(sources []Source) []Source {
	days := slices.SortedStableFunc(slices.Values(sources), func(a, b Source) int { return b.Time.Compare(a.Time) })
	days = slices.CompactFunc(days, func(a, b Source) bool { return market.DateOf(a.Time) == market.DateOf(b.Time) })
	slices.Reverse(days)
	return days
}

// Triage parts a failure that is one snapshot's own, which the report lists, from one that ends the study.
func Triage(ctx context.Context, err error) (local *fault.Error, fatal error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	known, ok := errors.AsType[*fault.Error](err)
	switch {
	case !ok:
		return fault.New(fault.Precondition, "FIT_FAILED", "%v", err), nil
	case known.Kind == fault.Invalid && strings.HasPrefix(known.Field, "options."):
		return nil, err
	}
	return known, nil
}
