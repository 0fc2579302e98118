package main

import (
	"context"
	"time"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/market"
)

func printQuiet(ctx context.Context, data folder) error {
	return printQuietWith(ctx, data, func(trial) []byte { return nil })
}

// printQuietWith makes up an event two hours before the end of each quiet interval in turn.
func printQuietWith(ctx context.Context, data folder, constants func(trial) []byte) error {
	var (
		includesZero tally
		unidentified int
	)
	err := data.eachSnapshot(func(snapshot market.Snapshot) error {
		problem, err := prepare(snapshot)
		if err != nil {
			return err
		}
		from := snapshot.Time
		for _, expiry := range problem.Expiries {
			quiet := len(problem.Calendar.Between(from, expiry.Fixing)) == 0
			if from = expiry.Fixing; !quiet {
				continue
			}
			t := trial{market.Event{Kind: unknownKind, Time: expiry.Fixing.Add(-2 * time.Hour)}, snapshot}
			jump, err := t.blindJump(ctx, constants(t))
			if err != nil {
				return err
			}
			if jump.Status == calib.Unidentified {
				unidentified++
			} else {
				includesZero.add(jump.SDLow == 0)
			}
		}
		return nil
	}, "daily")
	if err != nil {
		return err
	}
	line("interval includes zero, quiet intervals", "%v; %d more are unidentified", includesZero, unidentified)
	return nil
}
