//go:build durability

package durability_test

import (
	"slices"
	"testing"
	"time"

	"github.com/eventvol/eventvol/server/servertest"
	"github.com/eventvol/eventvol/server/store"
)

// BenchmarkCalls times calls to a server that is idle, and to one with a queue of neural fits.
func BenchmarkCalls(b *testing.B) {
	for _, load := range []struct {
		name string
		fits int
	}{{"idle", 0}, {"beside-jobs", 8}} {
		b.Run(load.name, func(b *testing.B) {
			var marks desk
			s := start(b, "serve", store.Config{Dir: b.TempDir()})
			check(b, marks.publish(b.Context(), s.Client))
			for range load.fits {
				must(neuralFit(20_000)(b.Context(), s.Client, servertest.PutPanel(b, s.Client, 1), ""))
			}
			time.Sleep(300 * time.Millisecond)
			b.Run("calibrate", func(b *testing.B) { timeCalls(b, func() { check(b, marks.publish(b.Context(), s.Client)) }) })
			b.Run("price", func(b *testing.B) { timeCalls(b, func() { marks.wantLastIsLive(b, s.Client) }) })
		})
	}
}

func timeCalls(b *testing.B, call func()) {
	var took []float64
	for b.Loop() {
		time.Sleep(time.Millisecond) // lets the server go back to its jobs
		began := time.Now()
		call()
		took = append(took, time.Since(began).Seconds()*1000)
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2], "median-ms")
	b.ReportMetric(took[len(took)*99/100], "p99-ms")
}
