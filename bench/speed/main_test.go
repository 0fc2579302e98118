package main

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTable(t *testing.T) {
	t.Chdir("../..")
	peerRuns := 0
	canned := func(_ context.Context, command ...string) (string, error) {
		switch command[len(command)-1] {
		case "quantlib":
			peerRuns++
			return `a line for people
{"job": "heston", "engine": "slow", "seconds": 0.09}
{"job": "heston", "engine": "fast", "seconds": 0.04}
{"job": "implied-vol", "engine": "newton", "seconds": 8e-7}`, nil
		case "-cpu=1":
			return "BenchmarkX 5 900 ns/op\nBenchmarkX 5 100.0 ns/op 3 steps\nBenchmarkX 5 90 ns/op\n", nil
		}
		if slices.Contains(command, "-bench=^BenchmarkLatencyUnderFits$") {
			return "BenchmarkX 5 900 ns/op 1000000 health-p99-ns 2000000 price-p99-ns\n", nil
		}
		return "PASS\n", nil
	}
	var out strings.Builder
	err := run(t.Context(), &out, &meter{canned, map[string]string{}}, []string{"heston", "implied", "market-cold", "price-p99"})
	want := `GOAL         OURS    PEER    ENGINE      RATIO       NEEDED  RESULT
heston       100 ns  40 ms   fast        400000.00x  20x     met
implied-vol  100 ns  800 ns  newton      8.00x       10x     missed
market-cold  -       -       -           -           0.5x    not measured
price-p99    2 ms    1 ms    health-p99  0.50x       0.333x  met
`
	if diff := cmp.Diff(want, out.String()); diff != "" || err == nil || peerRuns != 1 {
		t.Errorf("error %v, after %d runs of the peer\n%s", err, peerRuns, diff)
	}
}

func TestUnknownGoal(t *testing.T) {
	if _, err := selectGoals([]string{"hestin"}); err == nil || !strings.Contains(err.Error(), "heston") {
		t.Errorf("got %v, want the list of goals", err)
	}
}
