package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/eventvol/eventvol/bench/internal/process"
	"github.com/eventvol/eventvol/client"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

const (
	// A cell is repeated until it has used either.
	mostRuns, mostTime = 9, 700 * time.Millisecond
	recordDir          = "record"
)

// cost is what one use of a feature takes.
type cost struct{ seconds, megabytes float64 }

func (c cost) String() string {
	if c.seconds < 0.9995 {
		return fmt.Sprintf("%.3g ms %.0f MB", c.seconds*1000, c.megabytes)
	}
	return fmt.Sprintf("%.3g s %.0f MB", c.seconds, c.megabytes)
}

// cell is one feature, through one interface, at one size.
type cell struct {
	inputs
	size int
	api  *client.Client // nil for the Go packages and the command line
}

// operation is what a user waits for.
type operation func() error

// A setup does what the user has done beforehand, and returns the operation to time.
type setup func(context.Context, cell) (operation, error)

// way is an interface to a feature.
type way struct {
	name    string
	measure func(context.Context, cell) (cost, error)
}

func cellName(f feature, w way, size int) string {
	return fmt.Sprintf("%s/%s/%d", f.name, w.name, size)
}

func measureCell(ctx context.Context, in inputs, name string) error {
	for _, f := range features {
		for _, w := range f.ways {
			for _, size := range f.sizes {
				if cellName(f, w, size) == name {
					c, err := w.measure(ctx, cell{inputs: in, size: size})
					if err == nil {
						fmt.Println(c.seconds, c.megabytes)
					}
					return err
				}
			}
		}
	}
	return fmt.Errorf("there is no cell %q", name)
}

// timeOf returns the median seconds of an operation, and the peak of the memory that it runs in.
func timeOf(ctx context.Context, c cell, prepare setup, memory func() (process.Memory, error)) (cost, error) {
	run, err := prepare(ctx, c)
	if err != nil {
		return cost{}, err
	}
	var seconds []float64
	for began := time.Now(); len(seconds) < mostRuns && time.Since(began) < mostTime; {
		start := time.Now()
		if err := run(); err != nil {
			return cost{}, err
		}
		seconds = append(seconds, time.Since(start).Seconds())
	}
	slices.Sort(seconds)
	used, err := memory()
	return cost{seconds[(len(seconds)-1)/2], used.Peak}, err
}

// inGo calls the packages, as a program that imports them would.
func inGo(name string, prepare setup) way {
	return way{name, func(ctx context.Context, c cell) (cost, error) {
		return timeOf(ctx, c, prepare, func() (process.Memory, error) { return process.MemoryOf(os.Getpid()) })
	}}
}

func overGRPC(prepare setup) way {
	return served("grpc", prepare, func(s *process.Server) *client.Client { return s.Client })
}

// overHTTP counts the client's JSON, as overGRPC counts its protobuf.
func overHTTP(name string, prepare setup) way {
	return served(name, prepare, func(s *process.Server) *client.Client {
		return &client.Client{CalibrationServiceClient: pb.NewCalibrationServiceClient(jsonConn(s.URL))}
	})
}

func served(name string, prepare setup, connect func(*process.Server) *client.Client) way {
	return way{name, func(ctx context.Context, c cell) (cost, error) {
		server, err := process.Serve(ctx, c.binary(), filepath.Join(c.dir, recordDir))
		if err != nil {
			return cost{}, err
		}
		c.api = connect(server)
		measured, err := timeOf(ctx, c, prepare, server.Memory)
		return measured, errors.Join(err, server.Stop())
	}}
}

// byCommand times a whole command in the folder of inputs. SIZE stands for the cell's size.
func byCommand(line string) way {
	return way{"command", func(ctx context.Context, c cell) (cost, error) {
		var peak float64
		run := func() error {
			command := process.Command(ctx, c.binary(), strings.Fields(strings.ReplaceAll(line, "SIZE", fmt.Sprint(c.size)))...)
			var notes strings.Builder
			command.Dir, command.Stderr = c.dir, &notes
			if err := command.Run(); err != nil {
				return fmt.Errorf("%w: %s", err, &notes)
			}
			peak = max(peak, float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
			return nil
		}
		return timeOf(ctx, c, func(context.Context, cell) (operation, error) { return run, nil },
			func() (process.Memory, error) { return process.Memory{Peak: peak}, nil })
	}}
}
