// Speed times each speed goal beside its peer, in one run, and fails if any is missed.
//
//	go run ./bench/speed [GOAL...]
//
// Run it from the repository's root, on a quiet machine. A GOAL selects the goals whose names begin
// with it. The peers need micromamba and g++, and some goals need real quotes in EVENTVOL_TESTDATA.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"text/tabwriter"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, &meter{execute, map[string]string{}}, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "speed:", err)
		os.Exit(1)
	}
}

// run prints a row for each selected goal. One that cannot be measured does not stop the others.
func run(ctx context.Context, out io.Writer, m *meter, prefixes []string) error {
	selected, err := selectGoals(prefixes)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "GOAL\tOURS\tPEER\tENGINE\tRATIO\tNEEDED\tRESULT")
	var failures []error
	for _, g := range selected {
		ours, peer, err := m.measure(ctx, g)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", g.name, err))
			fmt.Fprintf(table, "%s\t-\t-\t-\t-\t%.3gx\tnot measured\n", g.name, g.ratio)
			continue
		}
		ratio, result := peer.Seconds/ours, "met"
		if ratio < g.ratio {
			failures, result = append(failures, fmt.Errorf("%s: the goal is missed", g.name)), "missed"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%.2fx\t%.3gx\t%s\n", g.name, duration(ours), duration(peer.Seconds), peer.Engine, ratio, g.ratio, result)
	}
	return errors.Join(append(failures, table.Flush())...)
}

func selectGoals(prefixes []string) (selected []goal, err error) {
	if len(prefixes) == 0 {
		return goals, nil
	}
	for _, prefix := range prefixes {
		var names []string
		matching := slices.DeleteFunc(slices.Clone(goals), func(g goal) bool {
			names = append(names, g.name)
			return !strings.HasPrefix(g.name, prefix)
		})
		if len(matching) == 0 {
			return nil, fmt.Errorf("there is no goal %q; choose from %s", prefix, strings.Join(names, ", "))
		}
		selected = append(selected, matching...)
	}
	return selected, nil
}

// duration gives three significant digits.
func duration(seconds float64) string {
	units := []string{"s", "ms", "µs", "ns"}
	for ; seconds < 0.9995 && len(units) > 1; units = units[1:] {
		seconds *= 1000
	}
	return fmt.Sprintf("%.3g %s", seconds, units[0])
}
