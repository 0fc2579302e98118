// Package pool bounds how much arithmetic runs at once, and how much may wait for its turn.
package pool

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/eventvol/eventvol/internal/fault"
)

// Pool lets a fixed number of callers work at a time, first come first served.
// Work runs on its caller's goroutine, so an idle pool holds nothing and needs no closing.
type Pool struct {
	working  chan struct{}
	waiting  atomic.Int64
	maxQueue int64

	full     error
	waited   prometheus.Observer
	refusals prometheus.Counter
}

// New returns a pool whose metrics carry the label pool=name.
func New(name string, workers, queue int, registry prometheus.Registerer) *Pool {
	metrics := promauto.With(prometheus.WrapRegistererWith(prometheus.Labels{"pool": name}, registry))
	p := &Pool{
		working:  make(chan struct{}, workers),
		maxQueue: int64(queue),
		full: fault.New(fault.Exhausted, "QUEUE_FULL", "all %d %s workers are busy and %d calls are waiting", workers, name, queue).
			Fix("retry after a pause, or add replicas"),
		waited: metrics.NewHistogram(prometheus.HistogramOpts{
			Name: "eventvol_pool_wait_seconds", Help: "Time that work waited for a worker.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 10),
		}),
		refusals: metrics.NewCounter(prometheus.CounterOpts{Name: "eventvol_pool_refusals_total", Help: "Work refused because the queue was full."}),
	}
	gauge := func(name, help string, value func() int) {
		metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	gauge("eventvol_pool_workers", "Workers in the pool.", func() int { return workers })
	gauge("eventvol_pool_busy_workers", "Workers at work.", func() int { return len(p.working) })
	gauge("eventvol_pool_queue_length", "Work waiting for a worker.", func() int { return int(p.waiting.Load()) })
	gauge("eventvol_pool_queue_capacity", "Work that may wait before more is refused.", func() int { return queue })
	return p
}

// Do runs work once a worker is free, and returns its error. If the queue is
// full it refuses at once, and if ctx ends first the work never starts.
func (p *Pool) Do(ctx context.Context, work func() error) error {
	if err := p.acquire(ctx); err != nil {
		return err
	}
	defer func() { <-p.working }()
	if err := ctx.Err(); err != nil {
		return err
	}
	return work()
}

func (p *Pool) acquire(ctx context.Context) error {
	select {
	case p.working <- struct{}{}:
		p.waited.Observe(0)
		return nil
	default:
	}
	defer p.waiting.Add(-1)
	if p.waiting.Add(1) > p.maxQueue {
		p.refusals.Inc()
		return p.full
	}
	start := time.Now()
	select {
	case p.working <- struct{}{}:
		p.waited.Observe(time.Since(start).Seconds())
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
