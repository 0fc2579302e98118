package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// timing is one of the JSON lines that a peer prints.
type timing struct {
	Job, Engine string
	Seconds     float64
}

// meter runs benchmarks and peers, and each peer only once.
type meter struct {
	execute func(ctx context.Context, command ...string) (string, error)
	peers   map[string]string // what each printed
}

func execute(ctx context.Context, command ...string) (string, error) {
	fmt.Fprintln(os.Stderr, strings.Join(command, " "))
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Stderr = os.Stderr
	output, err := process.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", command[0], err, output)
	}
	return string(output), err
}

func (m *meter) measure(ctx context.Context, g goal) (ours float64, peer timing, err error) {
	output, err := m.benchmark(ctx, g)
	if err != nil {
		return 0, peer, err
	}
	if g.peer == ownPeer {
		unit, yardstick, _ := strings.Cut(g.job, "/")
		if ours, err = medianSeconds(output, unit); err == nil {
			peer.Engine = strings.TrimSuffix(yardstick, "-ns")
			peer.Seconds, err = medianSeconds(output, yardstick)
		}
	} else if ours, err = medianSeconds(output, "ns/op"); err == nil {
		peer, err = m.fastestPeer(ctx, g)
	}
	return ours, peer, err
}

// benchmark returns the output of three runs.
func (m *meter) benchmark(ctx context.Context, g goal) (string, error) {
	pkg, err := packageOf(g.benchmark)
	if err != nil {
		return "", err
	}
	pattern := "^Benchmark" + strings.ReplaceAll(g.benchmark, "/", "$/^") + "$"
	command := []string{"go", "test", pkg, "-run=^$", "-bench=" + pattern, "-count=3"}
	if g.oneThread {
		command = append(command, "-cpu=1")
	}
	return m.execute(ctx, command...)
}

// medianSeconds reads a metric in nanoseconds from a benchmark's output.
func medianSeconds(output, unit string) (float64, error) {
	var times []float64
	for _, match := range regexp.MustCompile(`([0-9.]+) `+unit).FindAllStringSubmatch(output, -1) {
		nanoseconds, err := strconv.ParseFloat(match[1], 64)
		if err != nil {
			return 0, err
		}
		times = append(times, nanoseconds/1e9)
	}
	if len(times) == 0 {
		return 0, fmt.Errorf("the benchmark gave no %s; is EVENTVOL_TESTDATA set?", unit)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

// packageOf finds the package, one or two folders down, whose tests hold a benchmark.
func packageOf(benchmark string) (string, error) {
	name, _, _ := strings.Cut(benchmark, "/")
	shallow, _ := filepath.Glob("*/*_test.go")
	deep, _ := filepath.Glob("*/*/*_test.go")
	for _, path := range append(shallow, deep...) {
		source, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		if strings.Contains(string(source), "\nfunc Benchmark"+name+"(") {
			return "./" + filepath.Dir(path), nil
		}
	}
	return "", fmt.Errorf("no package has Benchmark%s; run this from the repository's root", name)
}

func (m *meter) fastestPeer(ctx context.Context, g goal) (timing, error) {
	if _, ran := m.peers[g.peer]; !ran {
		output, err := m.execute(ctx, "bench/peers/run", g.peer)
		if err != nil {
			return timing{}, err
		}
		m.peers[g.peer] = output
	}
	var timings []timing
	for line := range strings.Lines(m.peers[g.peer]) {
		var t timing
		if json.Unmarshal([]byte(line), &t) == nil && t.Job == g.job { // other lines are for people
			timings = append(timings, t)
		}
	}
	if len(timings) == 0 {
		return timing{}, fmt.Errorf("the peer %s did not time the job %s", g.peer, g.job)
	}
	return slices.MinFunc(timings, func(a, b timing) int { return cmp.Compare(a.Seconds, b.Seconds) }), nil
}
