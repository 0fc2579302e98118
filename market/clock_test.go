package market_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/eventvol/eventvol/market"
)

func TestBusinessDays(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     float64
	}{
		{"2026-03-09 16:00", "2026-03-10 16:00", 1},
		{"2026-03-09 16:00", "2026-03-10 09:30", 0.25},
		{"2026-03-10 11:00", "2026-03-10 16:00", 0.75 * 5 / 6.5},
		{"2026-03-06 16:00", "2026-03-09 16:00", 1.2}, // the clocks go forward
		{"2026-04-02 16:00", "2026-04-06 16:00", 1.3},
		{"2024-11-27 16:00", "2024-11-29 13:00", 0.1 + 0.25 + 0.75*3.5/6.5},
		{"2024-11-29 13:00", "2024-12-02 16:00", 1.2},
		{"2026-03-09 16:00", "2026-03-23 16:00", 10.4},
		{"2018-12-31 16:00", "2019-12-31 16:00", market.BusinessDaysPerYear - 3*0.75*3/6.5}, // three half days
	} {
		if got := exchange.BusinessDays(at(t, c.from), at(t, c.to)); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestClockAddsUpAndNeverStandsStillOrJumps(t *testing.T) {
	random, start := rand.New(rand.NewPCG(1, 1)), at(t, "2024-11-20 00:00")
	tokyo := time.FixedZone("Tokyo", 9*60*60)
	instant := func() time.Time { return start.Add(time.Duration(random.IntN(60*48)) * 30 * time.Minute) }
	for range 3000 {
		a, b, c := instant(), instant(), instant()
		if gap := exchange.BusinessDays(a, b) + exchange.BusinessDays(b.In(tokyo), c) - exchange.BusinessDays(a, c); math.Abs(gap) > 1e-9 {
			t.Fatalf("%v, %v and %v miss by %g", a, b, c, gap)
		}
		if step := exchange.BusinessDays(a.Add(-time.Second), a.Add(time.Second)); step <= 0 || step > 1e-4 {
			t.Fatalf("two seconds around %v count for %g", a, step)
		}
	}
}
