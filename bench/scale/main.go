// Scale times each feature through each interface, on simulated inputs of growing size.
//
//	go run ./bench/scale [-seed N] [REGEXP]
//
// REGEXP selects cells by their names, such as price/grpc/1000000. A cell shows the median wait and
// the peak memory of the process that does the work: the server, where there is one. Run it on a
// quiet Linux machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/eventvol/eventvol/bench/internal/process"
)

func main() {
	seed := flag.Uint64("seed", uint64(time.Now().Unix()%1e6), "seeds the inputs; the default is new each time")
	// Each cell has a process of its own, so that its peak memory is its own.
	child := flag.String("cell-in", "", "internal: measure the one cell that the argument names, with the inputs in this folder")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *child != "" {
		err = measureCell(ctx, inputs{*child, *seed}, flag.Arg(0))
	} else {
		err = printTable(ctx, *seed, flag.Arg(0))
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "scale:", err)
		os.Exit(1)
	}
}

func printTable(ctx context.Context, seed uint64, pattern string) error {
	filter, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "eventvol-scale")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	in := inputs{dir, seed}
	if err := process.Build(ctx, in.binary()); err != nil {
		return err
	}
	fmt.Printf("Seed %d. Growth is that of time and of memory, between the last two sizes.\n", seed)
	var failures []error
	for _, f := range features {
		table, header := tabwriter.NewWriter(os.Stdout, 20, 0, 2, ' ', 0), f.header()
		for _, w := range f.ways {
			row, err := measureRow(ctx, in, filter, f, w)
			if failures = append(failures, err); row != "" {
				fmt.Fprintf(table, "%s  %s\t%s\n", header, w.name, row)
				header = ""
			}
		}
		failures = append(failures, table.Flush())
	}
	return errors.Join(failures...)
}

func (f feature) header() string {
	header := "\n" + f.name + "\t"
	for _, size := range f.sizes {
		header += strconv.Itoa(size) + " " + f.unit + "\t"
	}
	return header + "growth\n"
}

// measureRow returns the cells of one way to use a feature, or nothing if the filter wants none.
func measureRow(ctx context.Context, in inputs, filter *regexp.Regexp, f feature, w way) (row string, failures error) {
	var costs []cost
	wanted := false
	for _, size := range f.sizes {
		name, text := cellName(f, w, size), "-"
		if filter.MatchString(name) {
			wanted = true
			if c, err := measureInChild(ctx, in, f, size, name); err != nil {
				text, failures = "failed", errors.Join(failures, fmt.Errorf("%s: %w", name, err))
			} else {
				text, costs = c.String(), append(costs, c)
			}
		}
		row += text + "\t"
	}
	if n := len(costs); n > 1 {
		row += fmt.Sprintf("%.1fx %.1fx", costs[n-1].seconds/costs[n-2].seconds, costs[n-1].megabytes/costs[n-2].megabytes)
	}
	if !wanted {
		return "", nil
	}
	return row, failures
}

func measureInChild(ctx context.Context, in inputs, f feature, size int, name string) (c cost, err error) {
	if err := f.write(in, size); err != nil {
		return c, err
	}
	self, err := os.Executable()
	if err != nil {
		return c, err
	}
	defer os.RemoveAll(filepath.Join(in.dir, recordDir))
	output, err := exec.CommandContext(ctx, self, "-seed", strconv.FormatUint(in.seed, 10), "-cell-in", in.dir, name).CombinedOutput()
	if err != nil {
		return c, fmt.Errorf("%w: %s", err, strings.TrimSpace(string(output)))
	}
	_, err = fmt.Sscan(string(output), &c.seconds, &c.megabytes)
	return c, err
}
