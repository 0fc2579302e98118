package main

import (
	"context"

	"github.com/eventvol/eventvol/client"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

type trainCommand struct {
	Dir   []string   `arg:"" help:"For mdn and market, a folder as for study. For any other model, the files of one snapshot."`
	Model string     `placeholder:"mdn" default:"mdn" help:"mdn and market learn from many snapshots and give weights for --trained. Any other is fitted to one snapshot and gives a calibration."`
	Event eventValue `placeholder:"KIND@TIME" help:"The target of a fit to one snapshot. The default is the calendar's next event."`
	atFlag
	jsonFlag
	fitFlags
	jobFlags
}

func (cmd *trainCommand) Run(ctx context.Context, c *console) error {
	if err := cmd.needRecord("a trained model"); err != nil {
		return err
	}
	options, err := cmd.calibrationOptions(c, nil)
	if err != nil {
		return err
	}
	return cmd.runJob(ctx, c, &resultFlags{jsonFlag: cmd.jsonFlag}, func(ctx context.Context, api *client.Client) (*pb.Job, error) {
		panel, err := cmd.panel(ctx, c, api)
		if err != nil {
			return nil, err
		}
		return api.StartTraining(ctx, &pb.StartTrainingRequest{Model: cmd.Model, Panel: panel, Options: options, Title: cmd.title(cmd.Dir), RequestId: cmd.RequestID})
	})
}

func (cmd *trainCommand) panel(ctx context.Context, c *console, api *client.Client) ([]*pb.PanelEntry, error) {
	if cmd.At == "" && cmd.Event.message == nil {
		return uploadPanel(ctx, c, api, cmd.options(), cmd.Dir)
	}
	snapshot, err := cmd.readSnapshot(c, cmd.options(), cmd.Dir)
	if err != nil {
		return nil, err
	}
	stored, err := api.PutSnapshot(ctx, &pb.PutSnapshotRequest{Snapshot: client.Snapshot(snapshot)})
	return []*pb.PanelEntry{{SnapshotId: stored.GetSnapshotId(), Event: cmd.Event.message}}, err
}
