// Command retrain makes the built-in networks again, one for each base.
//
//	retrain PANEL CLOSES OUT
//
// PANEL is a folder of quote files with an index.csv, and CLOSES a file of index closes.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/calib/mdn"
	"github.com/eventvol/eventvol/calib/protocol"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/market/quotefile"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: retrain PANEL CLOSES OUT")
	}
	for _, base := range protocol.Bases() {
		if err := retrain(context.Background(), base, os.Args[1], os.Args[2], os.Args[3]); err != nil {
			log.Fatal(err)
		}
	}
}

func retrain(ctx context.Context, base, panel, closesFile, out string) error {
	entries, err := quotefile.LoadIndex(panel)
	if err != nil {
		return err
	}
	closes, err := quotefile.LoadCloses(closesFile)
	if err != nil {
		return err
	}
	examples := make([]mdn.Example, len(entries))
	for i, entry := range entries {
		if examples[i], err = example(ctx, entry, calib.Options{Base: base, Closes: closes}); err != nil {
			return fmt.Errorf("%s: %w", entry.Path, err)
		}
	}
	trained, err := mdn.Train(ctx, examples, mdn.Settings{})
	if err != nil {
		return err
	}
	stored, err := json.Marshal(trained)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, base+".json"), stored, 0o644)
}

func example(ctx context.Context, entry quotefile.IndexEntry, options calib.Options) (mdn.Example, error) {
	snapshot, err := quotefile.Load(entry.Path)
	if err != nil {
		return mdn.Example{}, err
	}
	problem, err := calib.Prepare(calib.Request{Snapshot: snapshot, Calendar: market.BuiltInCalendar(), Target: entry.Event, Options: options})
	if err != nil {
		return mdn.Example{}, err
	}
	return mdn.NewExample(ctx, problem.Sample)
}
