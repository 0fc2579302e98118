package panel

import (
	"context"
	"slices"
	"time"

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
