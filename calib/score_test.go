package calib_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/market"
)

func TestScoreAgainstHandArithmetic(t *testing.T) {
	row := func(right market.Right, delta, bid, ask, price, iv float64) calib.Row {
		return calib.Row{Contract: market.Contract{Right: right}, Delta: delta, Bid: bid, Ask: ask, Price: price, MidIV: 0.2, IV: iv}
	}
	rows := []calib.Row{
		row(market.Put, -0.26, 4, 5, 6.5, 0.23),   // +2 points, 2 spreads
		row(market.Put, -0.48, 10, 12, 12, 0.21),  // +1, 0.5, at the ask
		row(market.Call, 0.47, 10, 11, 14.5, 0.3), // +4, 4
		row(market.Call, 0.22, 2.5, 3.5, 0, 0),    // -3, 3, with no vol
	}
	want := calib.Score{
		Quotes: 4, PriceMAE: 2.5, SpreadMAE: 2.375, MedianSpreadError: 2.5, InsideShare: 0.25,
		IVQuotes: 3, IVMAE: 0.14 / 3, MedianIVError: 0.03,
		Straddle: calib.ComboError{Count: 1, MAE: 5}, Strangle: calib.ComboError{Count: 1, MAE: 1}, RiskReversal: calib.ComboError{Count: 1, MAE: 5},
	}
	if diff := cmp.Diff(want, calib.ScoreRows(rows), cmpopts.EquateApprox(1e-12, 0)); diff != "" {
		t.Error(diff)
	}
	if apart := calib.ScoreRows(rows[:2], rows[2:]); apart.Straddle.Count != 0 || apart.PriceMAE != want.PriceMAE {
		t.Errorf("legs of two snapshots were combined, or their errors not pooled: %+v", apart)
	}
	if empty := calib.ScoreRows(); empty != (calib.Score{}) {
		t.Errorf("the score of nothing is %+v", empty)
	}
}
