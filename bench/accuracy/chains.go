package main

import (
	"context"
	"math/rand/v2"

	"github.com/eventvol/eventvol/market"
)

func printChains(ctx context.Context, data folder) error {
	var score heldOutScore
	worst, random := tally{1, 1}, rand.New(rand.NewPCG(1, 1))
	err := data.eachSnapshot(func(snapshot market.Snapshot) error {
		problem, err := prepare(snapshot)
		if err != nil {
			return err
		}
		forwards := map[market.Date]float64{}
		for _, expiry := range problem.Expiries {
			if expiry.Years <= 1 {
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
	}, "chains")
	if err != nil {
		return err
	}
	score.print()
	line("inside, in the worst file", "%v", worst)
	return nil
}
