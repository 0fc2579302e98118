// Command accuracy measures the product on the real quotes in the folder that
// EVENTVOL_TESTDATA names. Arguments choose figures; with none, it prints them all.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/eventvol/eventvol/internal/realdata"
)

// figure is one measurement. Each has a file of its own.
type figure struct {
	name, about string
	print       func(context.Context, folder) error
}

var figures = []figure{
	{"events", "market on the held-out quotes of the published protocol", printEvents},
	{"chains", "market on a quarter of the strikes of full chains, to a year", printChains},
	{"vendors", "the same on vendors' files of other years, to their last expiry", printVendors},
	{"separation", "market's jumps at real and at made-up events, all of one unknown kind", printSeparation},
	{"quiet", "market's interval for an event made up in each quiet interval", printQuiet},
	{"planted", "market's recovery of jumps planted at the made-up events", printPlanted},
	{"arbitrage", "market's largest arbitrage on a dense grid of strikes and times", printArbitrage},
	{"constants", "market's constants, learnt again, and its jumps with events left out of the learning", printConstants},
}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "accuracy:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, chosen []string) error {
	data := folder(os.Getenv(realdata.Variable))
	if data == "" {
		return fmt.Errorf("set %s to the folder of real quotes", realdata.Variable)
	}
	var names []string
	for _, f := range figures {
		names = append(names, f.name)
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no figure %q; choose from %v", name, names)
		}
	}
	for _, f := range figures {
		if len(chosen) > 0 && !slices.Contains(chosen, f.name) {
			continue
		}
		fmt.Printf("%s: %s\n", f.name, f.about)
		if err := f.print(ctx, data); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return nil
}

// line prints one labelled result.
func line(label, format string, args ...any) {
	fmt.Printf("  %-44s %s\n", label, fmt.Sprintf(format, args...))
}

// tally counts how often something holds.
type tally struct{ yes, all int }

func (t *tally) add(holds bool) {
	t.all++
	if holds {
		t.yes++
	}
}

func (t tally) share() float64 { return float64(t.yes) / float64(t.all) }

func (t tally) String() string { return fmt.Sprintf("%.1f%% (%d of %d)", 100*t.share(), t.yes, t.all) }
