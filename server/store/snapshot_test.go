package store_test

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/server/store"
	"github.com/eventvol/eventvol/server/store/storetest"
)

func TestEveryBitOfASnapshotSurvives(t *testing.T) {
	s := storetest.Open(t, store.Config{})
	price := rapid.OneOf(
		rapid.Map(rapid.Int64Range(-1e15, 1e15), func(cents int64) float64 { return float64(cents) / 100 }),
		rapid.Map(rapid.Uint64(), math.Float64frombits),
		rapid.SampledFrom([]float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1), 0.1 + 0.2, 0.005}),
	)
	quote := rapid.Custom(func(t *rapid.T) market.Quote {
		q := rapid.Make[market.Quote]().Draw(t, "quote")
		q.Root = rapid.SampledFrom([]market.Root{"SPX", "SPXW", "", q.Root}).Draw(t, "root")
		q.Strike, q.Bid, q.Ask = price.Draw(t, "strike"), price.Draw(t, "bid"), price.Draw(t, "ask")
		return q
	})
	sameBits := cmp.Comparer(func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) })
	rapid.Check(t, func(t *rapid.T) {
		want := market.Snapshot{
			Time:   time.Unix(0, rapid.Int64().Draw(t, "time")),
			Spot:   price.Draw(t, "spot"),
			Quotes: rapid.SliceOfN(quote, 1, 30).Draw(t, "quotes"),
		}
		got := must(s.Snapshot(t.Context(), must(s.PutSnapshot(t.Context(), want))))
		if diff := cmp.Diff(want, got, sameBits); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestASnapshotsIDDependsOnlyOnItsContents(t *testing.T) {
	conform(t, func(t *testing.T, s *store.Store) {
		inUTC := snapshotAt(0)
		inUTC.Time = inUTC.Time.UTC()
		id := must(s.PutSnapshot(t.Context(), snapshotAt(0)))
		wantEqual(t, must(s.PutSnapshot(t.Context(), inUTC)), id)
		wantEqual(t, save(t, s, calibrationOf("SPX"), 0, false).SnapshotID, id)
		wantEqual(t, must(s.SnapshotTime(t.Context(), id)), inUTC.Time)
		if must(s.PutSnapshot(t.Context(), snapshotAt(1))) == id {
			t.Error("two snapshots share an id")
		}
		wantReason(t, errorOf(s.Snapshot(t.Context(), "absent")), "SNAPSHOT_NOT_FOUND")
	})
}
