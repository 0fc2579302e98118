package calib

import (
	"context"
	"slices"
)

// RunOptions adjust one model's run. The zero value is a cold fit that reports nothing.
type RunOptions struct {
	Previous Fit            // the same model's served fit of an earlier snapshot, for a warm start
	Report   func(Progress) // must not block
	Rows     bool           // give Problem.Rows in place of the held-out rows alone

	Checkpoint func(state []byte) error // as in Task
	Resume     []byte
}

// Result is one model's fit and its scores.
type Result struct {
	Model Model
	// Fit is the fit to price from, and Frame holds the forwards that it was made with.
	Fit     Fit
	Frame   *Frame
	Summary Summary
	// Scored is the fit that never saw a held-out quote. It is Fit unless the model refits on all.
	Scored Fit

	// HeldOut is the score on the event window, where all models meet the same quotes.
	// If the window holds none, it is Chain. Either is nil if there is nothing to score.
	HeldOut *Score
	Chain   *Score // on every held-out quote, for a model of the whole chain
	Rows    []Row  // of the scored fit
}

// WindowRows returns the held-out rows of the event window.
func (r *Result) WindowRows() []Row {
	return slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool { return !row.HeldOut || row.Role == Outside })
}

// Run fits a model and scores it on the held-out quotes.
func (p *Problem) Run(ctx context.Context, model Model, options RunOptions) (*Result, error) {
	task := Task{Sample: p.Sample, Report: options.Report}
	if task.Report == nil {
		task.Report = func(Progress) {}
	}
	refit := model.RefitsOnAll && p.all != p.Sample
	if !refit {
		// A previous fit of every strike must not start one that some are held out from.
		task.Previous, task.Checkpoint, task.Resume = options.Previous, options.Checkpoint, options.Resume
	}
	fit, err := model.Fit(ctx, task)
	if err != nil {
		return nil, err
	}
	result := &Result{Model: model, Fit: fit, Scored: fit, Frame: p.Frame}
	if err := p.score(result); err != nil {
		return nil, err
	}
	if options.Rows {
		if result.Rows, err = p.Rows(model, fit); err != nil {
			return nil, err
		}
	}
	if refit {
		task.Sample, task.Previous, result.Frame = p.all, options.Previous, p.all.Frame
		if result.Fit, err = model.Fit(ctx, task); err != nil {
			return nil, err
		}
	}
	result.Summary = result.Fit.Summary()
	return result, nil
}

func (p *Problem) score(result *Result) (err error) {
	if result.Rows, err = p.priceRows(result.Scored, result.Model.covered(p.heldOut), true, false); err != nil {
		return err
	}
	if result.Model.WholeChain && len(result.Rows) > 0 {
		result.Chain = new(ScoreRows(result.Rows))
	}
	result.HeldOut = result.Chain
	if rows := result.WindowRows(); len(rows) > 0 {
		result.HeldOut = new(ScoreRows(rows))
	}
	return nil
}

// Rows prices every quote that a model covers under its scored fit, in full detail.
// Held-out quotes come first, and each part is in the sample's order.
func (p *Problem) Rows(model Model, scored Fit) ([]Row, error) {
	heldOut, err := p.priceRows(scored, model.covered(p.heldOut), true, true)
	if err != nil {
		return nil, err
	}
	fitted, err := p.priceRows(scored, model.covered(p.Quotes), false, true)
	return append(heldOut, fitted...), err
}

// InSample scores a result's served fit on the quotes that it was fitted to. It
// tells whether a fit went wrong, and not how good the model is.
func (p *Problem) InSample(result *Result) (Score, error) {
	sample := p.Sample
	if result.Frame == p.all.Frame {
		sample = p.all
	}
	rows, err := sample.priceRows(result.Fit, result.Model.covered(sample.Quotes), false, false)
	return ScoreRows(rows), err
}

func (m Model) covered(quotes []Quote) []Quote {
	if m.WholeChain {
		return quotes
	}
	return WithRole(quotes, NonSpanning, Spanning)
}
