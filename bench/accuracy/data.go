package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/calib/marketfit"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/market/quotefile"
)

// unknownKind is given to every target whose jump is judged, so that its label tells nothing.
const unknownKind = "UNKNOWN"

// folder holds events, daily, chains and formats.
type folder string

func (f folder) path(parts ...string) string {
	return filepath.Join(string(f), filepath.Join(parts...))
}

// eachSnapshot visits the quote files of some subfolders, in order.
func (f folder) eachSnapshot(visit func(market.Snapshot) error, subfolders ...string) error {
	for _, subfolder := range subfolders {
		paths, err := filepath.Glob(f.path(subfolder, "*.csv.gz"))
		if err != nil || len(paths) == 0 {
			return fmt.Errorf("%s holds no quote files", f.path(subfolder))
		}
		if err := eachFile(paths, visit); err != nil {
			return err
		}
	}
	return nil
}

func eachFile(paths []string, visit func(market.Snapshot) error) error {
	for _, path := range paths {
		snapshot, err := quotefile.Load(path)
		if err == nil {
			err = visit(snapshot)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// trial is an event and the snapshot on which it is measured.
type trial struct {
	event    market.Event
	snapshot market.Snapshot
}

// trials returns those that a subfolder's index lists.
func (f folder) trials(subfolder string) ([]trial, error) {
	entries, err := quotefile.LoadIndex(f.path(subfolder))
	if err != nil {
		return nil, err
	}
	trials := make([]trial, len(entries))
	for i, entry := range entries {
		trials[i].event = entry.Event
		if trials[i].snapshot, err = quotefile.Load(entry.Path); err != nil {
			return nil, err
		}
	}
	return trials, nil
}

// prepare keeps every quote of a snapshot, under the built-in calendar.
func prepare(snapshot market.Snapshot) (*calib.Problem, error) {
	return calib.Prepare(calib.Request{Snapshot: snapshot, Calendar: market.BuiltInCalendar(), Options: calib.Options{NoHoldOut: true}})
}

func fitMarket(ctx context.Context, snapshot market.Snapshot) (*calib.Result, error) {
	problem, err := prepare(snapshot)
	if err != nil {
		return nil, err
	}
	return problem.Run(ctx, marketfit.Model, calib.RunOptions{})
}

// blindJump returns market's jump at the trial's event, which it knows only by its instant.
func (t trial) blindJump(ctx context.Context, constants []byte) (calib.Jump, error) {
	problem, err := calib.Prepare(calib.Request{
		Snapshot: t.snapshot, Calendar: market.BuiltInCalendar().Without(t.event),
		Target: market.Event{Kind: unknownKind, Time: t.event.Time}, Options: calib.Options{NoHoldOut: true, Trained: constants},
	})
	if err != nil {
		return calib.Jump{}, err
	}
	result, err := problem.Run(ctx, marketfit.Model, calib.RunOptions{})
	if err != nil {
		return calib.Jump{}, err
	}
	jumps := result.Summary.Jumps
	return jumps[slices.IndexFunc(jumps, func(j calib.Jump) bool { return j.Target })], nil
}
