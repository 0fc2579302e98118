package main

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/market/quotefile"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

const pricingModel = "market"

type priceCommand struct {
	Quotes    []string `arg:"" optional:"" help:"Quote files that hold one snapshot between them; - is standard input."`
	Contracts string   `required:"" placeholder:"FILE" help:"What to price: root,expiry,type,strike, or option symbols; - is standard input."`
	Model     string   `placeholder:"A" help:"The model to price with. The default is market, or a stored calibration's own."`
	Greeks    bool     `help:"Add delta, gamma, the vegas and the two thetas."`
	jsonFlag

	Calibration string        `group:"Stored calibration" placeholder:"ID" help:"Price from this calibration, in place of quotes."`
	Published   string        `group:"Stored calibration" placeholder:"UNDERLYING" help:"Price from the one published for an underlying."`
	MaxAge      time.Duration `group:"Stored calibration" placeholder:"15m" help:"Refuse a published calibration older than this. The default is the server's."`
	AllowStale  bool          `group:"Stored calibration" help:"Accept a published calibration of any age."`

	scenarioFlags `group:"Scenario"`
	snapshotFlags
	serverFlags
}

type scenarioFlags struct {
	ValuationTime timeValue     `placeholder:"TIME" help:"Price at this later time, or now. Events roll off at their instant."`
	Spot          float64       `placeholder:"LEVEL" help:"Price at this index level."`
	Sticky        string        `placeholder:"moneyness|strike" enum:"moneyness,strike" default:"moneyness" help:"What keeps its vol when the spot moves."`
	VolShift      decimal       `placeholder:"0.01" help:"Add this to the ex-event vol."`
	Without       []eventValue  `placeholder:"KIND@DATE" sep:"none" help:"An event that ex_event_price leaves out. The default is all."`
	WhatIf        []whatIfValue `placeholder:"KIND@DATE=SD" sep:"none" help:"Give an event's jump another size, as in CPI@2026-03-11=1.2%."`
}

func (f *scenarioFlags) scenario() *pb.Scenario {
	scenario := &pb.Scenario{
		ValuationTime: f.ValuationTime.message, Spot: f.Spot, BaseVolShift: float64(f.VolShift), WithoutEvents: eventMessages(f.Without),
		Sticky: pb.Sticky(pb.Sticky_value["STICKY_"+strings.ToUpper(f.Sticky)]),
	}
	for _, whatIf := range f.WhatIf {
		scenario.WhatIfs = append(scenario.WhatIfs, &pb.WhatIf{Event: whatIf.event.message, Sd: float64(whatIf.sd)})
	}
	return scenario
}

func (cmd *priceCommand) checkSource() error {
	sources := slices.DeleteFunc([]bool{len(cmd.Quotes) > 0, cmd.Calibration != "", cmd.Published != ""}, func(given bool) bool { return !given })
	switch {
	case len(sources) != 1:
		return errors.New("prices come from one source; give quote files, --calibration ID or --published UNDERLYING")
	case cmd.Contracts == "-" && slices.Contains(cmd.Quotes, "-"):
		return errors.New("standard input cannot hold both the quotes and the contracts; give one as a file")
	case len(cmd.Quotes) > 0:
		return nil
	case cmd.shapesFit():
		return errors.New("a stored calibration is already fitted; leave out --event and the flags of a fit, or give quote files")
	}
	return cmd.needRecord("pricing from a stored calibration")
}

// shapesFit reports whether a flag was given that only a new fit could obey.
func (cmd *priceCommand) shapesFit() bool {
	return !reflect.DeepEqual(cmd.snapshotFlags, snapshotFlags{fitFlags: fitFlags{fileFlags: cmd.fileFlags}})
}

func (cmd *priceCommand) Run(ctx context.Context, c *console) error {
	if err := cmd.checkSource(); err != nil {
		return err
	}
	contracts, err := readList(c, &cmd.fileFlags, cmd.Contracts, quotefile.ReadContracts)
	if err != nil {
		return err
	}
	request := &pb.PriceOptionsRequest{
		Model: cmd.Model, Scenario: cmd.scenario(), IncludeGreeks: cmd.Greeks, AllowStale: cmd.AllowStale,
	}
	if cmd.MaxAge != 0 {
		request.MaxAge = durationpb.New(cmd.MaxAge)
	}
	return cmd.call(ctx, func(ctx context.Context, api *client.Client) error {
		if err := cmd.setSource(ctx, c, api, request); err != nil {
			return err
		}
		reply, caveats, err := cmd.print(ctx, c, api, request, contracts)
		if err != nil {
			return err
		}
		if cmd.hasRecord() {
			c.note("priced with %s from calibration %s, quoted %s", reply.Model, reply.CalibrationId, clock(reply.QuoteTime))
		}
		return caveats.report(c)
	})
}

// print prices and prints a block of contracts at a time, so that memory does not grow with their number.
// It returns the last block's reply.
func (cmd *priceCommand) print(ctx context.Context, c *console, api *client.Client, request *pb.PriceOptionsRequest, contracts []market.Contract,
) (reply *pb.PriceOptionsResponse, found caveats, err error) {
	blockSize := 20_000
	if cmd.JSON {
		blockSize = len(contracts) // it is one message
	}
	for block := range slices.Chunk(contracts, blockSize) {
		request.Contracts = client.Contracts(block)
		if reply, err = api.Price(ctx, request); err != nil {
			return nil, found, err
		}
		if cmd.JSON {
			err = c.printMessage(reply)
		} else {
			err = newPriceTable(reply, cmd.Greeks).write(c.out, block, found.contracts == 0)
		}
		if err != nil {
			return nil, found, err
		}
		found.add(block, reply.Prices)
		request.Source = &pb.PriceOptionsRequest_CalibrationId{CalibrationId: reply.CalibrationId} // even if a newer one is published
	}
	return reply, found, nil
}

// setSource names the calibration to price from, making it first if there are quotes.
func (cmd *priceCommand) setSource(ctx context.Context, c *console, api *client.Client, request *pb.PriceOptionsRequest) error {
	if cmd.Published != "" {
		request.Source = &pb.PriceOptionsRequest_Underlying{Underlying: strings.ToUpper(cmd.Published)}
		return nil
	}
	id := cmd.Calibration
	if id == "" {
		fit, err := cmd.request(c, cmd.Quotes, []string{cmp.Or(cmd.Model, pricingModel)})
		if err != nil {
			return err
		}
		fit.Options.NoHoldOut = true
		calibration, err := calibrate(ctx, c, api, fit)
		if err != nil {
			return err
		}
		id = calibration.Id
	}
	request.Source = &pb.PriceOptionsRequest_CalibrationId{CalibrationId: id}
	return nil
}
