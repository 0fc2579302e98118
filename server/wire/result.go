package wire

import (
	"fmt"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/models/mixture"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

// Preparation describes what was made of a snapshot.
func Preparation(problem *calib.Problem) (*pb.Preparation, error) {
	lastFixing := problem.Expiries[len(problem.Expiries)-1].Fixing
	message := &pb.Preparation{
		Underlying: problem.Underlying,
		Target:     client.Event(problem.Target),
		Spot:       problem.Spot,
		Rate:       problem.Rate,
		RateSource: pb.RateSource(problem.RateSource),
		Screening:  screening(&problem.Screening),
		Expiries:   each(problem.Expiries, expiry),
		Events:     client.Events(problem.Calendar.Between(problem.Time, lastFixing)),
		Notes:      each(problem.Notes, Note),
	}
	return message, CheckFinite(message)
}

func screening(s *calib.Screening) *pb.Screening {
	message := &pb.Screening{
		Received: int32(s.Total), Usable: int32(s.Usable()),
		NonSpanning: int32(s.NonSpanning), Training: int32(s.Training), HeldOut: int32(s.HeldOut), ChainHeldOut: int32(s.ChainHeldOut),
	}
	for i, count := range s.SetAside {
		if reason := calib.Reason(i); count > 0 {
			message.Dropped = append(message.Dropped, &pb.DroppedQuotes{
				Reason: reason.String(), Count: int32(count), Description: reason.Text(), WindowOnly: reason.WindowOnly(),
			})
		}
	}
	return message
}

func expiry(e calib.Expiry) *pb.Expiry {
	return &pb.Expiry{
		Date: e.Date.String(), Settlement: pb.Settlement(e.Settlement), FixingTime: timestamppb.New(e.Fixing),
		Forward: e.Forward, Discount: e.Discount, Years: e.Years, BusinessDays: e.Business, ForwardGiven: e.Given,
	}
}

// Note returns a note as a message.
func Note(note calib.Note) *pb.Note { return &pb.Note{Reason: note.Reason, Text: validText(note.Text)} }

// Model describes an entry of the catalog.
func Model(model calib.Model) *pb.Model {
	return &pb.Model{Name: model.Name, Description: model.About, RunsByDefault: model.Default, UsesBase: model.UsesBase, Diagnostic: model.Diagnostic}
}

// ModelResult describes a fit, without rows or curves.
func ModelResult(result *calib.Result, inSample *calib.Score) (*pb.ModelResult, error) {
	summary := result.Summary
	message := &pb.ModelResult{
		Jumps:        each(summary.Jumps, jump),
		HeldOut:      score(result.HeldOut),
		ChainHeldOut: score(result.Chain),
		InSample:     score(inSample),
		Suspects:     each(summary.Suspects, suspect),
		Parameters:   each(summary.Parameters, func(p calib.Parameter) *pb.Parameter { return &pb.Parameter{Name: p.Name, Value: p.Value} }),
		Loss:         summary.Loss,
		Steps:        int32(summary.Steps),
		Notes:        each(summary.Notes, Note),
	}
	if poisson := summary.Poisson; poisson != nil {
		message.PoissonJumps = &pb.PoissonJumps{PerYear: poisson.PerYear, Mean: poisson.Mean, Sd: poisson.SD}
	}
	return message, CheckFinite(message)
}

func jump(j calib.Jump) *pb.Jump {
	moments := j.Law.Moments()
	message := &pb.Jump{
		Events: client.Events(j.Events), Target: j.Target, Status: pb.JumpStatus(j.Status),
		Sd: moments.SD, Mean: moments.Mean, Skew: moments.Skew, Kurtosis: moments.Kurtosis, ExpectedMove: j.Law.ExpectedMove(),
		AtBound: j.AtBound, Expiries: each(j.Expiries, market.Date.String),
		Components: each(j.Law, func(c mixture.Component) *pb.JumpComponent {
			return &pb.JumpComponent{Weight: c.Weight, Mean: c.Mean, Sd: c.SD}
		}),
	}
	if j.Status == calib.Significant || j.Status == calib.Insignificant {
		message.SdLow, message.SdHigh = &j.SDLow, &j.SDHigh
	}
	return message
}

func suspect(s calib.Suspect) *pb.SuspectInterval {
	return &pb.SuspectInterval{StartTime: timestamppb.New(s.From), EndTime: timestamppb.New(s.To), ExcessSd: s.ExcessSD, Score: s.Score}
}

func score(s *calib.Score) *pb.Score {
	if s == nil {
		return nil
	}
	combination := func(c calib.ComboError) *pb.CombinationScore {
		return &pb.CombinationScore{Count: int32(c.Count), PriceMae: c.MAE}
	}
	return &pb.Score{
		Count: int32(s.Quotes), PriceMae: s.PriceMAE, SpreadMae: s.SpreadMAE, MedianSpreadError: s.MedianSpreadError,
		InsideShare: s.InsideShare, IvCount: int32(s.IVQuotes), IvMae: s.IVMAE, MedianIvError: s.MedianIVError,
		Straddle: combination(s.Straddle), Strangle: combination(s.Strangle), RiskReversal: combination(s.RiskReversal),
	}
}

var quoteRoles = [...]pb.QuoteRole{
	calib.Outside:     pb.QuoteRole_QUOTE_ROLE_OUTSIDE,
	calib.NonSpanning: pb.QuoteRole_QUOTE_ROLE_NON_SPANNING,
	calib.Spanning:    pb.QuoteRole_QUOTE_ROLE_SPANNING,
}

// Rows returns quotes beside their model prices.
func Rows(rows []calib.Row) ([]*pb.QuoteRow, error) {
	messages := make([]*pb.QuoteRow, len(rows))
	for i := range rows {
		r := &rows[i]
		if !isFinite(r.Bid + r.Ask + r.Forward + r.Delta + r.Price + r.ExEventPrice + r.StandardError) {
			return nil, fmt.Errorf("the row of %s is not finite", r.Contract)
		}
		messages[i] = &pb.QuoteRow{
			Root: string(r.Root), Expiry: r.Expiry.String(), Type: client.OptionType(r.Right), Strike: r.Strike,
			Bid: r.Bid, Ask: r.Ask, Role: quoteRoles[r.Role], HeldOut: r.HeldOut, Forward: r.Forward, Delta: r.Delta,
			Price: r.Price, ExEventPrice: r.ExEventPrice, StandardError: r.StandardError,
			BidIv: vol(&r.BidIV), MidIv: vol(&r.MidIV), AskIv: vol(&r.AskIV), Iv: vol(&r.IV), ExEventIv: vol(&r.ExEventIV),
		}
	}
	return messages, nil
}

// Progress says how far a model's fit has come.
func Progress(model string, p calib.Progress) *pb.FitProgress {
	return &pb.FitProgress{Model: model, Step: int32(p.Step), Steps: int32(p.Steps), Loss: finiteOrZero(p.Loss)}
}
