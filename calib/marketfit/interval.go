package marketfit

import (
	"math"
	"time"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/models/surface"
)

// spreadNoise turns the relative spread at the money into the relative error of a fitted variance.
const spreadNoise = 0.05

// interval is the time between two expiries, or from the snapshot to the first.
type interval struct {
	from, to   *slice
	events     []market.Event
	closedDays float64 // weekend days and holidays
}

func (v *interval) quiet() bool { return len(v.events) == 0 }

// reading returns what the ex-event laws say of the interval.
func (v *interval) reading() reading {
	from, to := surface.Variance(v.from.exEvent), surface.Variance(v.to.exEvent)
	return reading{
		Start: v.from.Business, Days: v.to.Business - v.from.Business, ClosedDays: v.closedDays, Variance: to - from,
		Noise: spreadNoise * math.Hypot(from*v.from.relativeSpread, to*v.to.relativeSpread),
	}
}

// newIntervals cuts time at the expiries whose variance the quotes fix. The clock
// shares a day between night and session only roughly, so a morning expiry cuts
// its day in two only if that separates events.
func newIntervals(frame *calib.Frame, all []*slice) []*interval {
	var intervals []*interval
	from := &slice{Expiry: calib.Expiry{Date: market.DateOf(frame.Time), Fixing: frame.Time}, quoted: noMove, jumps: noMove, exEvent: noMove}
	holdsEvents := func(from, to time.Time) bool { return len(frame.Calendar.Between(from, to)) > 0 }
	for i, s := range all {
		splitsDay := i+1 < len(all) && all[i+1].Date == s.Date && all[i+1].pinned
		if !s.pinned || splitsDay && !(holdsEvents(from.Fixing, s.Fixing) && holdsEvents(s.Fixing, all[i+1].Fixing)) {
			continue
		}
		v := &interval{from: from, to: s, events: frame.Calendar.Between(from.Fixing, s.Fixing)}
		for d := from.Date + 1; d < s.Date; d++ {
			if !frame.Exchange.IsOpen(d) {
				v.closedDays++
			}
		}
		intervals, from = append(intervals, v), s
	}
	return intervals
}
