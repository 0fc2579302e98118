package main

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/eventvol/eventvol/market"
)

// vendorFiles are the whole chains that speak for themselves. No constant was learnt from their far expiries.
var vendorFiles = []string{
	"cboe-delayed-rut.json", "cboe-table-cpi-morning.csv", "cboe-table-evening.csv", "cboe-table-overnight.csv",
	"cboe-table-spanish.csv", "cboe-table-weekend.csv", "optionmetrics-renamed.csv",
}

func printChains(ctx context.Context, data folder) error {
	return printQuarter(ctx, 1, func(visit func(market.Snapshot) error) error { return data.eachSnapshot(visit, "chains") })
}

func printVendors(ctx context.Context, data folder) error {
	var paths []string
	for _, name := range vendorFiles {
		paths = append(paths, data.path("formats", name))
	}
	return printQuarter(ctx, math.Inf(1), func(visit func(market.Snapshot) error) error { return eachFile(paths, visit) })
}

// printQuarter holds out a quarter of each snapshot's quotes that expire within some years.
func printQuarter(ctx context.Context, years float64, eachSnapshot func(visit func(market.Snapshot) error) error) error {
	var score heldOutScore
	worst, random := tally{1, 1}, rand.New(rand.NewPCG(1, 1))
	err := eachSnapshot(func(snapshot market.Snapshot) error {
		problem, err := prepare(snapshot)
		if err != nil {
			return err
		}
		forwards := map[market.Date]float64{}
		for _, expiry := range problem.Expiries {
			if expiry.Years <= years {
				forwards[expiry.Date] = expiry.Forward
			}
		}
		// Drawn from the file and not from the screened quotes, so that bad prints count too.
		var heldOut []market.Quote
		for _, q := range snapshot.Quotes {
			forward, ok := forwards[q.Expiry]
			if ok && float64(q.Right)*(q.Strike-forward) > 0 && q.Bid > 0 && q.Ask > q.Bid && random.IntN(4) == 0 {
				heldOut = append(heldOut, q)
			}
		}
		own, err := score.add(ctx, snapshot, heldOut)
		if own.share() < worst.share() {
			worst = own
		}
		return err
	})
	if err != nil {
		return err
	}
	score.print()
	line("inside, in the worst file", "%v", worst)
	return nil
}
