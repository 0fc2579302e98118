package main

import (
	"context"
	"slices"

	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/internal/simulate"
	"github.com/eventvol/eventvol/market/quotefile"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
	"github.com/eventvol/eventvol/server"
)

type demoCommand struct {
	Serve bool     `help:"Then serve the calibration, and its page, until interrupted. Nothing is written to disk."`
	Save  string   `placeholder:"FILE" help:"Also write the simulated quotes, to try the other commands on."`
	Model []string `placeholder:"A,B" help:"The models to fit, in place of the default ones."`
	Base  string   `placeholder:"scaled" default:"scaled" help:"The no-event surface of the models that use one."`
	Seed  uint64   `placeholder:"N" help:"Seeds the noise in the quotes."`
	jsonFlag
	addressFlags
}

func (cmd *demoCommand) Run(ctx context.Context, c *console) error {
	chain := simulate.New(simulate.Config{Seed: cmd.Seed})
	if cmd.Save != "" {
		if err := c.writeQuotes(cmd.Save, func(out *quotefile.Writer) error { return out.Write(chain.Snapshot) }); err != nil {
			return err
		}
	}
	local, err := server.New(ctx, server.Config{GRPCAddr: cmd.GRPCAddr, HTTPAddr: cmd.HTTPAddr})
	if err != nil {
		return err
	}
	defer local.Close()
	calibration, err := calibrate(ctx, c, local.Client(), &pb.CalibrateEventRequest{
		Source:  &pb.CalibrateEventRequest_Snapshot{Snapshot: client.Snapshot(chain.Snapshot)},
		Options: &pb.CalibrationOptions{Models: cmd.Model, Base: cmd.Base},
		Publish: cmd.Serve,
	})
	if err != nil {
		return err
	}
	const label = "SIMULATED QUOTES: an SPX-like chain with known event jumps planted in it. This is not market data."
	if cmd.JSON {
		c.note(label)
	}
	err = cmd.print(c, calibration, func(p *page) {
		p.line(label)
		drawCalibration(p, calibration, false)
		drawRecovery(p, chain.Jumps, calibration)
	})
	if err != nil || !cmd.Serve {
		return err
	}
	grpcAddr, httpAddr, err := local.Listen()
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	c.status("Open http://%s/ to see it. gRPC is on %s. Ctrl-C stops the server.", httpAddr, grpcAddr)
	return local.Serve(ctx)
}

// drawRecovery sets each planted jump beside what the models made of it.
func drawRecovery(p *page, planted []simulate.Jump, calibration *pb.Calibration) {
	var rows [][]string
	for _, truth := range planted {
		event, moments := client.Event(truth.Event), truth.Law.Moments()
		for _, model := range calibration.Models {
			i := slices.IndexFunc(model.Jumps, func(jump *pb.Jump) bool { return eventNames(jump.Events...) == eventNames(event) })
			if i >= 0 && model.Jumps[i].Status != pb.JumpStatus_JUMP_STATUS_UNIDENTIFIED {
				found := model.Jumps[i]
				rows = append(rows, []string{
					eventNames(event), modelLabel(model), percent(moments.SD, 2), percent(found.Sd, 2), fixed(moments.Skew, 2), fixed(found.Skew, 2),
				})
			}
		}
	}
	p.section("Planted against recovered", "event|model|>planted sd|>recovered sd|>planted skew|>recovered skew", rows)
}
