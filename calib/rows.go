package calib

import (
	"cmp"
	"fmt"
	"math"

	"github.com/eventvol/eventvol/internal/parallel"
	"github.com/eventvol/eventvol/market"
	"github.com/eventvol/eventvol/models/black"
)

// Row is one quote beside a model's price for it. Prices are in index points.
// Vols are per year of carry time, and 0 where a price has none.
type Row struct {
	market.Contract
	Role         Role    `json:"role"`
	HeldOut      bool    `json:"held_out"`
	Bid          float64 `json:"bid"`
	Ask          float64 `json:"ask"`
	Forward      float64 `json:"forward"`
	LogMoneyness float64 `json:"log_moneyness"`
	Delta        float64 `json:"delta"` // Black's forward delta at the mid
	MidIV        float64 `json:"mid_iv"`
	Price        float64 `json:"price"`
	IV           float64 `json:"iv"`

	StandardError float64 `json:"standard_error,omitempty"` // of a Monte Carlo price

	// The rest are for drawing smiles, and only Problem.Rows sets them.
	BidIV        float64 `json:"bid_iv,omitempty"`
	AskIV        float64 `json:"ask_iv,omitempty"`
	ExEventPrice float64 `json:"ex_event_price,omitempty"`
	ExEventIV    float64 `json:"ex_event_iv,omitempty"`
}

// JumpScales returns the Horizon.JumpScales of an expiry as fitted: 1 for each jump that it spans.
func JumpScales(jumps []Jump, expiry Expiry) []float64 {
	scales := make([]float64, len(jumps))
	for i, jump := range jumps {
		if expiry.Spans(jump.Events[0]) {
			scales[i] = 1
		}
	}
	return scales
}

// priceRows prices ordered quotes under a fit.
func (f *Frame) priceRows(fit Fit, quotes []Quote, heldOut, detailed bool) ([]Row, error) {
	rows, jumps, runs := make([]Row, len(quotes)), fit.Summary().Jumps, ByExpiry(quotes)
	tables, errs, rest := make([]rowTable, len(runs)), make([]error, len(runs)), rows
	for i, run := range runs {
		tables[i], rest = rowTable{rows: rest[:len(run)], expiry: f.Expiries[run[0].Slice]}, rest[len(run):]
	}
	parallel.Each(len(runs), func(i int) {
		t := tables[i]
		t.batch = f.Batch(runs[i])
		t.describe(runs[i], heldOut)
		if errs[i] = t.price(fit.Smile(Horizon{To: t.expiry.Moment, JumpScales: JumpScales(jumps, t.expiry)})); errs[i] == nil && detailed {
			t.addDetail(fit.Smile(Horizon{To: t.expiry.Moment, JumpScales: make([]float64, len(jumps))}))
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return rows, nil
}

// rowTable fills one expiry's rows.
type rowTable struct {
	rows   []Row
	expiry Expiry
	batch  black.Options
}

func (t rowTable) describe(quotes []Quote, heldOut bool) {
	for i, q := range quotes {
		sign, d := float64(q.Right), q.ImpliedSD/2-q.LogMoneyness/q.ImpliedSD
		t.rows[i] = Row{
			Contract: q.Contract, Role: q.Role, HeldOut: heldOut, Bid: q.Bid, Ask: q.Ask,
			Forward: t.expiry.Forward, LogMoneyness: q.LogMoneyness,
			Delta: sign * math.Erfc(-sign*d/math.Sqrt2) / 2, MidIV: q.ImpliedSD / math.Sqrt(t.expiry.Years),
		}
	}
}

func (t rowTable) price(smile Smile) error {
	prices, errors := make([]float64, len(t.rows)), make([]float64, len(t.rows))
	smile.Price(prices, t.batch)
	if sampled, ok := smile.(SampledSmile); ok {
		sampled.StandardError(errors, t.batch)
	}
	for i, vol := range t.vols(prices) {
		if sum := prices[i] + errors[i]; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return fmt.Errorf("the fit gives no finite price for %s", t.rows[i].Contract)
		}
		t.rows[i].Price, t.rows[i].IV, t.rows[i].StandardError = prices[i]*t.expiry.Unit(), vol, errors[i]*t.expiry.Unit()
	}
	return nil
}

func (t rowTable) addDetail(exEvent Smile) {
	n, unit := len(t.rows), t.expiry.Unit()
	bids, asks, prices := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range t.rows {
		bids[i], asks[i] = t.rows[i].Bid/unit, t.rows[i].Ask/unit
	}
	exEvent.Price(prices, t.batch)
	bidVols, askVols := t.vols(bids), t.vols(asks)
	for i, vol := range t.vols(prices) {
		row := &t.rows[i]
		row.BidIV, row.AskIV, row.ExEventPrice, row.ExEventIV = bidVols[i], askVols[i], prices[i]*unit, vol
	}
}

func (t rowTable) vols(prices []float64) []float64 {
	vols := make([]float64, len(prices))
	ImpliedVols(vols, t.batch, prices, t.expiry.Years)
	return vols
}

// ImpliedVols sets each price's Black vol, or 0 where it has none.
func ImpliedVols(vols []float64, options black.Options, prices []float64, years float64) {
	black.ImpliedSD(vols, options, prices)
	perYear := 1 / math.Sqrt(years)
	for i, sd := range vols {
		if vols[i] = sd * perYear; math.IsNaN(sd) {
			vols[i] = 0
		}
	}
}
