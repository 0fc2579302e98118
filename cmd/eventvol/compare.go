package main

import (
	"context"

	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

type compareCommand struct {
	Dir          []string `arg:"" optional:"" help:"A folder of daily chains, or the files themselves. With none, the models are compared on simulated grids."`
	InSampleDays int32    `placeholder:"N" help:"The days to fit before forecasting. The default is the first 70%."`
	Grid         []string `placeholder:"A,B" help:"With no folder: the grids to use. The default is heston,svcj,svcj_crash."`
	studyFlags
}

func (cmd *compareCommand) Run(ctx context.Context, c *console) error {
	return cmd.run(ctx, c, cmd.Dir, &pb.StartStudyRequest{Kind: pb.StudyKind_STUDY_KIND_COMPARISON, InSampleDays: cmd.InSampleDays, Grids: cmd.Grid})
}
