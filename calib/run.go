package calib

import (
	"context"
	"slices"
)

// RunOptions adjust one model's run. The zero value is a cold fit that reports nothing.
type RunOptions struct {
	Previous Fit            // the same model's served fit of an earlier snapshot, for a warm start
	Report   func(Progress) // must not block
	Rows     bool           // price every quote that the model covers, and not only the held-out ones
}

// Result is one model's fit and its scores.
type Result struct {
	Model Model
	// Fit is the fit to price from, and Frame holds the forwards that it was made with.
	Fit     Fit
	Frame   *Frame
	Summary Summary

	// HeldOut is the score on the event window, where all models meet the same quotes.
	// If the window holds none, it is Chain. Either is nil if there is nothing to score.
	HeldOut *Score
	Chain   *Score // on every held-out quote, for a model of the whole chain
	// Rows come from the scored fit: held-out quotes first, each part in the sample's order.
	Rows []Row
}

// WindowRows returns the held-out rows of the event window.
func (r *Result) WindowRows() []Row {
	return slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool { return !row.HeldOut || row.Role == Outside })
}

// Run fits a model and scores it on the held-out quotes.
func (p *Problem) Run(ctx context.Context, model Model, options RunOptions) (*Result, error) {
	task := Task{Sample: p.Sample, Previous: options.Previous, Report: options.Report}
	if task.Report == nil {
		task.Report = func(Progress) {}
	}
	refit := model.RefitsOnAll && p.all != p.Sample
	if refit {
		task.Previous = nil // it was fitted to the strikes that are held out now
	}
	fit, err := model.Fit(ctx, task)
	if err != nil {
		return nil, err
	}
	result := &Result{Model: model, Fit: fit, Frame: p.Frame}
	if err := p.score(result, options.Rows); err != nil {
		return nil, err
	}
	if refit {
		task.Sample, task.Previous = p.all, options.Previous
		if result.Fit, err = model.Fit(ctx, task); err != nil {
			return nil, err
		}
		result.Frame = p.all.Frame
	}
	result.Summary = result.Fit.Summary()
	return result, nil
}

func (p *Problem) score(result *Result, allRows bool) (err error) {
	covered := func(quotes []Quote) []Quote {
		if result.Model.WholeChain {
			return quotes
		}
		return WithRole(quotes, NonSpanning, Spanning)
	}
	if result.Rows, err = p.priceRows(result.Fit, covered(p.heldOut), true, allRows); err != nil {
		return err
	}
	if result.Model.WholeChain && len(result.Rows) > 0 {
		result.Chain = new(ScoreRows(result.Rows))
	}
	result.HeldOut = result.Chain
	if rows := result.WindowRows(); len(rows) > 0 {
		result.HeldOut = new(ScoreRows(rows))
	}
	if !allRows {
		return nil
	}
	fitted, err := p.priceRows(result.Fit, covered(p.Quotes), false, true)
	result.Rows = append(result.Rows, fitted...)
	return err
}
