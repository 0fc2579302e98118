package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/eventvol/eventvol/bench/internal/workload"
	"github.com/eventvol/eventvol/client"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

const seed = 1

// load is one caller. It has one call in flight at most, so a slow server gets fewer than were offered.
type load struct {
	name  string
	every time.Duration
	call  func() error

	waits    []time.Duration
	refused  int
	failures []error
}

// newLoads returns a desk's day, pressed together. Prices come from what the full chain's feed publishes.
func newLoads(ctx context.Context, api *client.Client) ([]*load, error) {
	full, short := workload.Chain(seed, 30_000), workload.Chain(seed+1, 4000)
	fullFeed, fullErr := feedOf(ctx, api, client.Snapshot(full), true)
	shortFeed, shortErr := feedOf(ctx, api, client.Snapshot(short), false)
	price := func(contracts int) func() error {
		request := workload.Pricing("", workload.Contracts(full, contracts))
		request.Source, request.AllowStale = &pb.PriceOptionsRequest_Underlying{Underlying: "SPX"}, true
		return func() error { return errorOf(api.Price(ctx, request)) }
	}
	health, calibration, panel := grpc_health_v1.NewHealthClient(api.Conn()), workload.Calibration(short), workload.NewPanel(seed, 30)
	return []*load{
		{name: "health check", every: 10 * time.Millisecond, call: func() error { return errorOf(health.Check(ctx, nil)) }},
		{name: "price 1 contract", every: 10 * time.Millisecond, call: price(1)},
		{name: "price 10,000", every: 200 * time.Millisecond, call: price(10_000)},
		{name: "feed of 4,000 quotes", every: 200 * time.Millisecond, call: shortFeed},
		{name: "feed of 30,000", every: time.Second, call: fullFeed},
		{name: "calibrate 4,000", every: time.Second, call: func() error { return errorOf(api.Calibrate(ctx, calibration, nil)) }},
		{name: "study 30 events", every: 20 * time.Second, call: func() error { return panel.Study(ctx, api) }},
		{name: "train on 30", every: 20 * time.Second, call: func() error { return panel.Train(ctx, api) }},
	}, errors.Join(fullErr, shortErr)
}

// feedOf opens a feed, fits its first snapshot, and returns the call that sends the next.
func feedOf(ctx context.Context, api *client.Client, snapshot *pb.Snapshot, publish bool) (func() error, error) {
	feed, err := api.OpenFeed(ctx, &pb.LiveSettings{Publish: publish})
	if err != nil {
		return nil, err
	}
	step := func() error {
		snapshot.QuoteTime = timestamppb.New(snapshot.QuoteTime.AsTime().Add(workload.Tick))
		return workload.Refit(feed, snapshot)
	}
	return step, step()
}

func errorOf[T any](_ T, err error) error { return err }

// keepUp calls at the load's pace until ctx ends.
func (l *load) keepUp(ctx context.Context) {
	for pace := time.Tick(l.every); ctx.Err() == nil; {
		start := time.Now()
		switch err := l.call(); {
		case err == nil:
			l.waits = append(l.waits, time.Since(start))
		case status.Code(err) == codes.ResourceExhausted:
			l.refused++
		case ctx.Err() == nil:
			l.failures = append(l.failures, err)
		}
		select {
		case <-pace:
		case <-ctx.Done():
		}
	}
}

func (l *load) percentile(percent int) string {
	if len(l.waits) == 0 {
		return "-"
	}
	slices.Sort(l.waits)
	return l.waits[len(l.waits)*percent/100].Round(10 * time.Microsecond).String()
}
