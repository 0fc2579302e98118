package calib

import (
	"cmp"
	"context"
	"slices"

	"github.com/eventvol/eventvol/internal/parallel"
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
	if !model.RefitsOnAll || p.all == p.Sample {
		task.Previous, task.Checkpoint, task.Resume = options.Previous, options.Checkpoint, options.Resume
		result, err := p.fitAndScore(ctx, model, task, options.Rows)
		if err != nil {
			return nil, err
		}
		return result.serving(result.Scored, p.Frame), nil
	}
	// Neither fit owes anything to the other, so they run side by side. A previous
	// fit of every strike must not start the one that some are held out from.
	var (
		result *Result
		served Fit
		errs   [2]error
	)
	err := parallel.For(ctx, len(errs), func(_, i int) {
		if i == 0 {
			result, errs[i] = p.fitAndScore(ctx, model, Task{Sample: p.Sample, Report: func(Progress) {}}, options.Rows)
		} else {
			served, errs[i] = model.Fit(ctx, Task{Sample: p.all, Previous: options.Previous, Report: task.Report})
		}
	})
	if err := cmp.Or(errs[0], errs[1], err); err != nil {
		return nil, err
	}
	return result.serving(served, p.all.Frame), nil
}

func (r *Result) serving(fit Fit, frame *Frame) *Result {
	r.Fit, r.Frame, r.Summary = fit, frame, fit.Summary()
	return r
}

func (p *Problem) fitAndScore(ctx context.Context, model Model, task Task, allRows bool) (result *Result, err error) {
	result = &Result{Model: model}
	if result.Scored, err = model.Fit(ctx, task); err != nil {
		return nil, err
	}
	if err = p.score(result); err == nil && allRows {
		result.Rows, err = p.Rows(model, result.Scored)
	}
	return result, err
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
