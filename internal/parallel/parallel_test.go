package parallel_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/eventvol/eventvol/internal/parallel"
)

func TestEachPieceRunsOnce(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		runs, perWorker := make([]int, n), make([]int, parallel.Workers(n))
		err := parallel.For(t.Context(), n, func(worker, piece int) { runs[piece]++; perWorker[worker]++ })
		if err != nil || !slices.Equal(runs, slices.Repeat([]int{1}, n)) {
			t.Errorf("%d pieces: %v, runs %v", n, err, runs)
		}
	}
}

func TestCancellingStartsNoMorePieces(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var started atomic.Int64
	err := parallel.For(ctx, 1000, func(int, int) { started.Add(1); cancel() })
	if !errors.Is(err, context.Canceled) || int(started.Load()) > parallel.Workers(1000) {
		t.Errorf("%v after %d pieces", err, started.Load())
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "piece failed") {
			t.Errorf("recovered %q", cause)
		}
	}()
	_ = parallel.For(t.Context(), 8, func(int, int) { panic("piece failed") })
}

func TestSpareThreadsAddNoWorkers(t *testing.T) {
	threads := runtime.GOMAXPROCS(0)
	parallel.AddSpareThreads()
	parallel.AddSpareThreads()
	if got := parallel.Workers(1 << 20); got != threads {
		t.Errorf("%d workers on what were %d threads", got, threads)
	}
}
