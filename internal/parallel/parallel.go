// Package parallel spreads independent pieces of arithmetic over the cores.
package parallel

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Workers returns how many goroutines For uses for n pieces.
func Workers(n int) int { return max(min(n, runtime.GOMAXPROCS(0)), 1) }

// Each calls do for each piece from 0 to n-1, for work that is too short to be worth cancelling.
func Each(n int, do func(piece int)) {
	_ = For(context.Background(), n, func(_, piece int) { do(piece) }) // only a context's end is an error
}

// For calls do for each piece from 0 to n-1. Calls with the same worker, a number
// below Workers(n), never overlap, so it can index scratch space. Once ctx ends,
// For starts no more pieces and returns ctx's error. A panic in do reaches the
// caller's goroutine, where the server can recover it.
func For(ctx context.Context, n int, do func(worker, piece int)) error {
	var (
		next     atomic.Int64
		panicked atomic.Pointer[string]
		group    sync.WaitGroup
	)
	work := func(worker int) {
		defer func() {
			if cause := recover(); cause != nil {
				panicked.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
			}
		}()
		for ctx.Err() == nil && panicked.Load() == nil {
			piece := int(next.Add(1)) - 1
			if piece >= n {
				return
			}
			do(worker, piece)
		}
	}
	for worker := 1; worker < Workers(n); worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	group.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
	return ctx.Err()
}
