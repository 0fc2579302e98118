package protocol

import (
	"path/filepath"
	"testing"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/internal/realdata"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/market/quotefile"
)

var models = []calib.Model{NoEvent, Gaussian, Mixture, Contaminated}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func realRequests(tb testing.TB, folder string) (requests []calib.Request) {
	tb.Helper()
	for _, entry := range must(quotefile.LoadIndex(filepath.Join(realdata.Dir(tb), folder))) {
		requests = append(requests, calib.Request{Snapshot: must(quotefile.Load(entry.Path)), Calendar: market.BuiltInCalendar(), Target: entry.Event})
	}
	return requests
}

// BenchmarkProtocolFit fits poly, gaussian and mixture to one real event.
func BenchmarkProtocolFit(b *testing.B) {
	var samples []*calib.Sample
	for _, request := range realRequests(b, "events") {
		samples = append(samples, must(calib.Prepare(request)).Sample)
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		sample := samples[i%len(samples)]
		// A new Sample, so that no fit is shared with an earlier round.
		must(Mixture.Fit(b.Context(), calib.Task{Sample: &calib.Sample{Frame: sample.Frame, Quotes: sample.Quotes}}))
	}
}
