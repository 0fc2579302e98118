package main

import (
	"context"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/internal/stats"
)

func printSeparation(ctx context.Context, data folder) error {
	return printSeparationWith(ctx, data, func(trial) []byte { return nil })
}

// printSeparationWith measures each trial under the constants given for it.
func printSeparationWith(ctx context.Context, data folder, constants func(trial) []byte) error {
	var (
		sds         [2][]float64
		significant [2]tally
	)
	for group, subfolder := range []string{"events", "daily"} {
		trials, err := data.trials(subfolder)
		if err != nil {
			return err
		}
		for _, t := range trials {
			jump, err := t.blindJump(ctx, constants(t))
			if err != nil {
				return err
			}
			sds[group] = append(sds[group], jump.Law.Moments().SD)
			significant[group].add(jump.Status == calib.Significant)
		}
	}
	chance, standardError := stats.Separation(sds[0], sds[1])
	line("separation", "%.3f (standard error %.3f)", chance, standardError)
	line("median sd, real and made-up", "%.2f%% and %.2f%%", 100*stats.Median(sds[0]), 100*stats.Median(sds[1]))
	line("interval excludes zero, real", "%v", significant[0])
	line("interval excludes zero, made-up", "%v", significant[1])
	return nil
}
