package server

import (
	"context"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/server/wire"
)

const (
	// maxClockSkew is how far ahead of this host's clock a published snapshot may be. One from the
	// future would never go stale, and would shut out every true one until its time came.
	maxClockSkew = time.Minute
	// minCoverage is the share of the published calibration's usable quotes that its successor needs.
	minCoverage = 0.5
)

var errNotNewer = fault.New(fault.Precondition, "NOT_NEWER", "the published calibration's snapshot is at least as new").
	In("snapshot.quote_time").Fix("publish a later snapshot")

// save stores a calibration and, if asked and it passes its checks, publishes it.
// Nobody is given its id, or prices from it, before it is stored.
func (s *service) save(ctx context.Context, c *calibration, snapshot market.Snapshot, publish bool) (err error) {
	if publish {
		current, _ := s.cache.published(ctx, c.message.Underlying) // there may be none, and a store that is away fails below
		refusal := s.checkPublishable(c, current)
		c.message.Published, c.message.PublishFailure = refusal == nil, wire.Failure(refusal)
	}
	c.message.RequestId = c.record.Request.ID
	if c.record.Result, err = proto.Marshal(c.message); err != nil {
		return err
	}
	if err := s.store.SaveCalibration(ctx, c.record, snapshot, c.message.Published); err != nil {
		return err
	}
	stamp(c.message, c.record)
	s.cache.add(c)
	if c.record.Published {
		s.cache.publish(c)
	}
	if publish {
		s.metrics.observePublication(c.message)
	}
	s.log.Info("calibrated", zap.String("id", c.record.ID), zap.String("underlying", c.message.Underlying),
		zap.Time("quote_time", snapshot.Time), zap.Bool("published", c.record.Published), zap.String("refusal", c.message.PublishFailure.GetReason()))
	return nil
}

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
	case current == nil || taken.Sub(current.record.Frame.Time) > s.config.MaxAge:
		return nil // a thin calibration is better than none, or a stale one
	}
	usable, before := c.message.Preparation.Screening.Usable, current.message.Preparation.Screening.Usable
	if float64(usable) < minCoverage*float64(before) {
		return fault.New(fault.Precondition, "THIN_SNAPSHOT", "the snapshot has %d usable quotes, where the published one has %d", usable, before).
			In("snapshot.quotes").Fix("send the whole chain; a smaller one is taken once the published one is %s older", s.config.MaxAge)
	}
	return nil
}

func errDiagnostic(model string) *fault.Error {
	return fault.New(fault.Precondition, "DIAGNOSTIC_MODEL", "%s is a diagnostic, and never gives live prices", model).Fix("name another model")
}
