package server

import (
	"math"
	"slices"
	"time"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/market"
)

const (
	// maxClockSkew is how far ahead of this host's clock a published snapshot may be. One from the
	// future would never go stale, and would shut out every true one until its time came.
	maxClockSkew = time.Minute
	// minCoverage is the share that a successor needs of the published calibration's usable quotes, and of its nearest expiries.
	minCoverage = 0.5
	// nearExpiries is how many count as the nearest. They hold few of a chain's quotes, and most of what it says of events.
	nearExpiries = 4
	// maxWidth bounds the quotes' spreads as a share of their mids. Beyond it the market makers have left, and any fit is inside.
	maxWidth = 0.25
	// maxSpotMove is the fall at which the exchange closes for the day.
	maxSpotMove = 0.2
)

var errNotNewer = fault.New(fault.Precondition, "NOT_NEWER", "the published calibration's snapshot is at least as new").
	In("snapshot.quote_time").Fix("publish a later snapshot")

// checkPublishable says why a calibration must not take the place of the current one, which may be nil.
// Whether it is newer is left to the store, where replicas cannot race.
func (s *service) checkPublishable(c, current *calibration) error {
	model, taken := c.result(c.message.DefaultModel), c.record.Frame.Time
	switch {
	case model.Diagnostic:
		return errDiagnostic(model.Name).In("options.models")
	case model.Failure != nil:
		return fault.New(fault.Precondition, "MODEL_FAILED", "%s, which would give the prices, could not be fitted", model.Name).
			Fix("see its result for the cause")
	case model.InSample.MedianSpreadError > s.config.MaxPublishedError:
		return fault.New(fault.Precondition, "POOR_FIT", "%s misses the median quote by %.2g spreads, and the limit is %g",
			model.Name, model.InSample.MedianSpreadError, s.config.MaxPublishedError).Fix("check the quotes, or publish the market model")
	case time.Until(taken) > maxClockSkew:
		return fault.New(fault.Precondition, "FUTURE_SNAPSHOT", "the snapshot is stamped %s ahead of the server's clock", time.Until(taken).Round(time.Second)).
			In("snapshot.quote_time").Fix("check the feed's clock and time zone")
	case current == nil || !taken.After(current.record.Frame.Time):
		return nil
	case taken.Sub(current.record.Frame.Time) > s.config.MaxAge:
		return nil // a doubtful calibration is better than a stale one
	}
	if refusal := checkSuccessor(c, current); refusal != nil {
		return refusal.In("snapshot.quotes").Fix("check the feed; such a snapshot is taken once the published one is %s older", s.config.MaxAge)
	}
	return nil
}

// checkSuccessor finds the faults of a feed that leave a snapshot easy to fit.
func checkSuccessor(c, current *calibration) *fault.Error {
	now, before := c.message.Preparation, current.message.Preparation
	kept, near := nearExpiriesKept(c.record.Frame, current.record.Frame)
	switch {
	case float64(now.Screening.Usable) < minCoverage*float64(before.Screening.Usable):
		return fault.New(fault.Precondition, "THIN_SNAPSHOT", "the snapshot has %d usable quotes, where the published one has %d",
			now.Screening.Usable, before.Screening.Usable)
	case float64(kept) < minCoverage*float64(near):
		return fault.New(fault.Precondition, "THIN_SNAPSHOT", "the snapshot has %d of the published one's %d nearest expiries", kept, near)
	case c.width > maxWidth:
		return fault.New(fault.Precondition, "WIDE_SNAPSHOT", "the snapshot's spreads come to %.0f%% of its prices", 100*c.width)
	case math.Abs(now.Spot/before.Spot-1) > maxSpotMove:
		return fault.New(fault.Precondition, "SPOT_JUMPED", "the snapshot puts the index at %.2f, and the published one at %.2f", now.Spot, before.Spot)
	}
	return nil
}

// nearExpiriesKept counts the earlier frame's nearest expiries, and those of them that the later one
// has. It leaves out the day's own, whose quotes rightly dry up.
func nearExpiriesKept(later, earlier *calib.Frame) (kept, near int) {
	for _, expiry := range earlier.Expiries {
		if expiry.Date <= market.DateOf(later.Time) || near == nearExpiries {
			continue
		}
		near++
		if slices.ContainsFunc(later.Expiries, func(e calib.Expiry) bool { return e.Date == expiry.Date }) {
			kept++
		}
	}
	return kept, near
}

// widthOf weights each quote's relative spread by its price, so that the tick size of the wings counts for little.
func widthOf(quotes []calib.Quote) float64 {
	var spreads, mids float64
	for i := range quotes {
		spreads += quotes[i].Spread()
		mids += quotes[i].Mid()
	}
	return spreads / mids
}

func errDiagnostic(model string) *fault.Error {
	return fault.New(fault.Precondition, "DIAGNOSTIC_MODEL", "%s is a diagnostic, and never gives live prices", model).Fix("name another model")
}
