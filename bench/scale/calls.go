package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/eventvol/eventvol/bench/internal/workload"
	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/market/quotefile"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

func (c cell) upload() (*pb.ParseQuotesRequest, error) {
	content, err := os.ReadFile(c.quoteFile(c.size))
	return &pb.ParseQuotesRequest{Files: []*pb.QuoteFile{{Name: "quotes.csv", Content: content}}}, err
}

func read(ctx context.Context, c cell) (operation, error) {
	request, err := c.upload()
	return func() error { return errorOf(c.api.ParseQuotes(ctx, request)) }, err
}

func calibrate(ctx context.Context, c cell) (operation, error) {
	snapshot, err := quotefile.Load(c.quoteFile(c.size))
	return func() error { return errorOf(c.api.Calibrate(ctx, workload.Calibration(snapshot), nil)) }, err
}

// dropOnPage makes the page's calls, from a dropped file to a drawn smile and a price.
func dropOnPage(ctx context.Context, c cell) (operation, error) {
	upload, err := c.upload()
	upload.Store = true
	return func() error {
		parsed, err := c.api.ParseQuotes(ctx, upload)
		if err != nil {
			return err
		}
		calibration, err := c.api.Calibrate(ctx, &pb.CalibrateEventRequest{
			Source: &pb.CalibrateEventRequest_SnapshotId{SnapshotId: parsed.SnapshotId}, IncludeCurves: true,
		}, nil)
		if err != nil {
			return err
		}
		smile, err := c.api.GetCalibration(ctx, &pb.GetCalibrationRequest{
			Id: calibration.Id, IncludeRows: true, RowsModel: calibration.DefaultModel, RowsExpiry: calibration.Preparation.Expiries[1].Date,
		})
		if err != nil {
			return err
		}
		row, request := smile.Models[0].Rows[0], workload.Pricing(calibration.Id, nil)
		request.Contracts = []*pb.Contract{{Root: row.Root, Expiry: row.Expiry, Type: row.Type, Strike: row.Strike}}
		return errorOf(c.api.Price(ctx, request))
	}, err
}

// refit times a feed's snapshots after its first.
func refit(ctx context.Context, c cell) (operation, error) {
	snapshot, err := quotefile.Load(c.quoteFile(c.size))
	if err != nil {
		return nil, err
	}
	feed, err := c.api.OpenFeed(ctx, &pb.LiveSettings{})
	if err != nil {
		return nil, err
	}
	step := func() error {
		snapshot.Time = snapshot.Time.Add(workload.Tick)
		return workload.Refit(feed, client.Snapshot(snapshot))
	}
	return step, step()
}

func replay(ctx context.Context, c cell) (operation, error) {
	snapshot, err := quotefile.Load(c.quoteFile(c.size))
	stored, refused := c.api.Calibrate(ctx, workload.Calibration(snapshot), nil)
	return func() error {
		return errorOf(c.api.ReplayCalibration(ctx, &pb.ReplayCalibrationRequest{Id: stored.Id}))
	}, errors.Join(err, refused)
}

func price(ctx context.Context, c cell) (operation, error) {
	chain := workload.Chain(c.seed, fullChain)
	calibration, err := c.api.Calibrate(ctx, workload.Calibration(chain, "market"), nil)
	contracts := workload.Contracts(chain, c.size)
	return func() error { return priceAll(ctx, c.api, calibration.Id, contracts) }, err
}

func priceAll(ctx context.Context, api *client.Client, calibrationID string, contracts []market.Contract) error {
	reply, err := api.Price(ctx, workload.Pricing(calibrationID, contracts))
	for i, price := range reply.GetPrices() {
		if price.Failure != nil {
			return fmt.Errorf("%s has no price: %v", contracts[i], price.Failure)
		}
	}
	return err
}

func studyPanel(ctx context.Context, c cell) (operation, error) {
	panel := workload.NewPanel(c.seed, c.size)
	return func() error { return panel.Study(ctx, c.api, studied...) }, nil
}

func train(ctx context.Context, c cell) (operation, error) {
	panel := workload.NewPanel(c.seed, c.size)
	return func() error { return panel.Train(ctx, c.api) }, nil
}

func compareOnGrid(ctx context.Context, c cell) (operation, error) {
	return func() error {
		job, err := c.api.StartStudy(ctx, &pb.StartStudyRequest{Kind: pb.StudyKind_STUDY_KIND_COMPARISON, Grids: []string{grid}})
		if err != nil {
			return err
		}
		return workload.Await(ctx, c.api, job)
	}, nil
}
