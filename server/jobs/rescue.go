package jobs

import (
	"time"

	"go.uber.org/zap"

	"github.com/eventvol/eventvol/server/store"
)

// patrol rescues the parts of lost workers until the engine stops. Every process patrols,
// so that rescue waits for no election.
func (e *Engine) patrol() {
	var unchangedSince map[store.Delivery]time.Time
	for pause(e.life, e.Lease/beatsPerLease) {
		if !e.Store.InMemory() { // there a worker cannot be lost without its jobs
			unchangedSince = e.rescue(unchangedSince)
		}
		e.plans.forgetEnded(e.life, e.Store)
		if count, err := e.Store.UnfinishedJobs(e.life); err == nil {
			e.metrics.unfinished.Set(float64(count))
		}
	}
}

// rescue queues again each delivery that has not changed for a while. That time runs on
// this process's own clock, so machines need not agree on the time.
func (e *Engine) rescue(before map[store.Delivery]time.Time) map[store.Delivery]time.Time {
	deliveries, err := e.Store.Deliveries(e.life)
	if err != nil {
		return nil // nobody can beat while the store is away, so every lease starts afresh
	}
	unchangedSince := make(map[store.Delivery]time.Time, len(deliveries))
	for _, d := range deliveries {
		since, known := before[d]
		if !known {
			since = time.Now()
		}
		if time.Since(since) < e.patienceWith(d) {
			unchangedSince[d] = since
			continue
		}
		rescued, err := e.Store.Reclaim(e.life, d)
		if err != nil {
			return nil
		}
		if rescued {
			e.metrics.rescues.Inc()
			e.Log.Warn("a worker fell silent, and its part is queued again", zap.Int64("delivery", d.ID))
		}
	}
	return unchangedSince
}

// patienceWith is a lease, doubled for each loss after the second. A part that kills its workers then does
// so ever more rarely, and a process that keeps dying of something else soon stops taking the part down with it.
func (e *Engine) patienceWith(d store.Delivery) time.Duration {
	return e.Lease << min(max(d.Losses-2, 0), maxLosses-3)
}
