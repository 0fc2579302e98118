package marketfit_test

import (
	"path/filepath"
	"testing"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/calib/marketfit"
	"github.com/eventvol/eventvol/internal/realdata"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/market/quotefile"
)

// BenchmarkMarketFit fits every quote of a file, cycling over a folder. A warm fit
// starts from the fit of the same file with a quarter of its strikes missing, vols
// 2% higher and the index a little elsewhere, so that it has real work to do.
func BenchmarkMarketFit(b *testing.B) {
	for _, c := range []struct {
		name, folder string
		warm         bool
	}{{"cold", "daily", false}, {"warm", "daily", true}, {"chain-cold", "chains", false}, {"chain-warm", "chains", true}} {
		b.Run(c.name, func(b *testing.B) {
			tasks := benchmarkTasks(b, c.folder, c.warm)
			for i := 0; b.Loop(); i++ {
				if _, err := marketfit.Model.Fit(b.Context(), tasks[i%len(tasks)]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func benchmarkTasks(b *testing.B, folder string, warm bool) []calib.Task {
	paths, _ := filepath.Glob(filepath.Join(realdata.Dir(b), folder, "*.csv.gz"))
	if len(paths) == 0 {
		b.Fatalf("%s holds no quote files", folder)
	}
	tasks := make([]calib.Task, len(paths))
	for i, path := range paths {
		snapshot, err := quotefile.Load(path)
		if err != nil {
			b.Fatal(err)
		}
		request := wholeRequest(snapshot, market.BuiltInCalendar())
		tasks[i] = calib.Task{Sample: prepare(b, request).Sample, Report: func(calib.Progress) {}}
		if warm {
			request.Snapshot.Quotes = earlierQuotes(snapshot, tasks[i].Spot)
			tasks[i].Previous = run(b, request, nil).Fit
		}
	}
	return tasks
}

// earlierQuotes drops every fourth strike and stretches the rest about a level near
// the index, with their prices, which raises every vol and moves the forward.
func earlierQuotes(snapshot market.Snapshot, level float64) []market.Quote {
	const stretch, move = 1.02, 5
	var earlier []market.Quote
	for _, q := range snapshot.Quotes {
		if int(q.Strike/5)%4 != 1 {
			q.Strike, q.Bid, q.Ask = level+move+stretch*(q.Strike-level), stretch*q.Bid, stretch*q.Ask
			earlier = append(earlier, q)
		}
	}
	return earlier
}
