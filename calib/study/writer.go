package study

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eventvol/eventvol/calib/protocol"
	"github.com/eventvol/eventvol/calib/report"
	"github.com/eventvol/eventvol/market"
)

// writer turns the parts' outputs into the report, a section at a time.
type writer struct {
	*study
	*Result
	real, madeUp sample
	days         []movesPart
}

func (w *writer) write() {
	heldOut := 0
	for _, p := range w.real {
		heldOut += p.Event.Quotes.HeldOut
	}
	first, last := w.Snapshots[0].Time, w.Snapshots[0].Time
	for _, source := range w.Snapshots {
		if source.Time.Before(first) {
			first = source.Time
		} else if source.Time.After(last) {
			last = source.Time
		}
	}
	w.Report.Title = "Event study: what options charge for scheduled releases"
	w.Report.Subtitle = fmt.Sprintf("Snapshots: %d, from %s to %s. Events: %d, with %d held-out quotes. Made-up events: %d. Left out: %d.",
		len(w.Snapshots), market.DateOf(first), market.DateOf(last), len(w.real), heldOut, len(w.madeUp), len(w.LeftOut))

	w.method()
	w.pricing()
	w.inference()
	w.surfaces()
	w.combinations()
	w.kinds()
	w.network()
	w.placebo()
	w.dayByDay()
	w.realised()
	w.accounts()
}

// names returns the variants that meet a condition.
func (w *writer) names(keep func(variant) bool) []string {
	var names []string
	for _, v := range w.variants {
		if keep(v) {
			names = append(names, v.name)
		}
	}
	return names
}

// headline returns the models on the main base, and those that need none.
func (w *writer) headline() []string {
	return w.names(func(v variant) bool { return v.name == v.model.Name && !v.model.Diagnostic })
}

// pooled returns a variant's pooled score, or nil.
func (w *writer) pooled(name string) *Pooled {
	if i := slices.IndexFunc(w.Result.Models, func(p Pooled) bool { return p.Name == name }); i >= 0 {
		return &w.Result.Models[i]
	}
	return nil
}

var baseDescriptions = map[string]string{
	protocol.Poly:   "the paper's surface: a polynomial in strike and maturity",
	protocol.SSVI:   "the paper's check: a compact SSVI surface",
	protocol.Scaled: "a distribution fitted to the last expiries before the event, stretched over business time",
}

// illustration draws the step that a release makes in the term structure, at the event where it stands out most.
func (w *writer) illustration() *report.Chart {
	chart := &report.Chart{
		Mark: report.Lines, X: report.Axis{Title: "Trading days to expiry", Format: report.Fixed(1)},
		Y:    report.Axis{Title: "At-the-money variance to expiry, in squared per cent", Format: report.Fixed(2)},
		Note: "Each dot is an expiry. Variance builds up day by day; the extra step between the two lines is the release. This is the sample's clearest case.",
	}
	candidates := w.real.where(func(p *eventPart) bool { return p.Event.Quotes.NonSpanningExpiries > 1 })
	if len(candidates) == 0 {
		candidates = w.real
	}
	if len(candidates) == 0 {
		return chart
	}
	clearest := slices.MaxFunc(candidates, func(a, b *eventPart) int { return cmp.Compare(a.step(), b.step()) })
	chart.Title = fmt.Sprintf("What a release looks like in the quotes: %s on %s, seen from %s",
		clearest.Event.Kind, clearest.Event.Date(), market.DateOf(clearest.Event.Snapshot.Time))
	for _, t := range clearest.Terms {
		series := "expires before the release"
		if t.Spans {
			series = "expires after it"
		}
		chart.Add(series, report.Point{X: t.Business, Y: 1e4 * t.Variance})
	}
	return chart
}

// step returns the variance per day across the event, as a multiple of that before it.
func (p *eventPart) step() float64 {
	before, after := p.Terms[p.Event.Quotes.NonSpanningExpiries-1], p.Terms[p.Event.Quotes.NonSpanningExpiries]
	return (after.Variance - before.Variance) / (after.Business - before.Business) / (before.Variance / before.Business)
}

func (w *writer) method() {
	glossary := &report.Table{
		Key: "models", Title: "The models", Rank: report.Supporting,
		Columns: []report.Column{report.Label("name", "Name"), report.Label("about", "What it is")},
	}
	for _, v := range w.variants {
		if v.name == v.model.Name {
			glossary.Add(v.name, v.model.About)
		}
	}
	for _, base := range protocol.Bases() {
		if slices.ContainsFunc(w.variants, func(v variant) bool { return v.base == base }) {
			glossary.Add("base "+base, baseDescriptions[base])
		}
	}
	w.Report.Add("How to read this report",
		report.Prose("An option that expires after a scheduled release, such as inflation (CPI), payrolls (NFP) or a rate decision (FOMC), "+
			"costs more than one that expires just before it. The study treats the release as a jump in the index at a known time, and measures "+
			"that jump from quotes taken some days earlier. A jump's size is its standard deviation, as a share of the index."),
		w.illustration().Block(),
		report.Prose("The method is that of the paper “Non-Spanning Identification of Scheduled Event Risk in Option Pricing”, whose table and "+
			"figure numbers are given in brackets. First a no-event surface, the base, is fitted only to expiries before the release (non-spanning), "+
			"so that it cannot absorb the event. Then the jump is fitted to three quarters of the quotes that expire after it (spanning). "+
			"The last quarter is held out, and every error below is measured on it."),
		report.Prose("A model is on the %s base unless its name says otherwise after a slash. The market model is not the paper's and has no base: "+
			"it fits every expiry, and takes ordinary variance from the event-free days on both sides of the release.", w.mainBase()),
		glossary.Block(),
	)
}
