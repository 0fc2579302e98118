package main

import (
	"context"
	"fmt"
	"math"

	"github.com/eventvol/eventvol/internal/stats"
	"github.com/eventvol/eventvol/models/mixture"
)

// plantedShapes have an sd of 1.
var plantedShapes = []struct {
	name string
	law  mixture.Law
}{
	{"normal", mixture.Law{{Weight: 1, SD: 1}}},
	{"two-sided", mixture.Law{{Weight: 0.5, Mean: 0.92, SD: 0.392}, {Weight: 0.5, Mean: -0.92, SD: 0.392}}},
	{"one-sided fall", mixture.Law{{Weight: 0.8, Mean: 0.4, SD: 0.5}, {Weight: 0.2, Mean: -1.6, SD: 0.894}}},
}

func printPlanted(ctx context.Context, data folder) error {
	trials, err := data.trials("daily")
	if err != nil {
		return err
	}
	for _, sd := range []float64{0.005, 0.01, 0.02} {
		for _, shape := range plantedShapes {
			var (
				errors, moveErrors []float64
				covered, twoSide   tally
			)
			for _, t := range trials {
				if t.snapshot, err = plant(t, shape.law.Scale(sd)); err != nil {
					return err
				}
				jump, err := t.blindJump(ctx, nil)
				if err != nil {
					return err
				}
				errors = append(errors, math.Abs(jump.Law.Moments().SD/sd-1))
				moveErrors = append(moveErrors, math.Abs(jump.Law.ExpectedMove()/shape.law.Scale(sd).ExpectedMove()-1))
				covered.add(jump.SDLow <= sd && sd <= jump.SDHigh)
				twoSide.add(hasModeOnEachSide(jump.Law))
			}
			line(fmt.Sprintf("%s, sd %.1f%%", shape.name, 100*sd), "median error %.1f%% (of the expected move %.1f%%), covered %v, found two-sided %v",
				100*stats.Median(errors), 100*stats.Median(moveErrors), covered, twoSide)
		}
	}
	return nil
}

// hasModeOnEachSide reports whether a rise and a fall of one sd are both likelier than no move.
func hasModeOnEachSide(law mixture.Law) bool {
	sd := law.Moments().SD
	return min(law.Density(-sd), law.Density(sd)) > law.Density(0)
}
