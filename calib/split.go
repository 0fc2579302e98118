package calib

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/eventvol/eventvol/market"
)

// moneynessBins are the edges of the split's strata, in log-moneyness.
var moneynessBins = []float64{-0.05, -0.02, 0, 0.02, 0.05}

// split says, for each ladder and rung, whether the strike is withheld. Call and
// put go together, since parity would give away one from the other.
type split [][]bool

func (c *chain) emptySplit() split {
	withheld := make(split, len(c.ladders))
	for i, l := range c.ladders {
		withheld[i] = make([]bool, len(l.rungs))
	}
	return withheld
}

// givenSplit withholds the strikes of some contracts. Those that the snapshot lacks need no withholding.
func (c *chain) givenSplit(frame *Frame, contracts []market.Contract) split {
	withheld, ladderOf := c.emptySplit(), map[series]int{}
	for _, contract := range contracts {
		key := series{contract.Root, contract.Expiry}
		i, known := ladderOf[key]
		if !known {
			expiry, _, _ := resolveSeries(frame, contract)
			i = slices.IndexFunc(c.ladders, func(l *ladder) bool { return l.Fixing.Equal(expiry.Fixing) })
			ladderOf[key] = i
		}
		if i < 0 {
			continue
		}
		if r, found := slices.BinarySearchFunc(c.ladders[i].rungs, contract.Strike, func(r rung, strike float64) int {
			return cmp.Compare(r.strike, strike)
		}); found {
			withheld[i][r] = true
		}
	}
	return withheld
}

// drawHeldOut picks a quarter of the quotes that span the target (of all, if none does)
// from each stratum of moneyness and right. The event window is stratified as a whole,
// as published, and the rest of the chain expiry by expiry.
//
// A quote's draw depends on its contract and not on its place in the list, so
// snapshots minutes apart hold out nearly the same strikes.
func drawHeldOut(all *Sample) []market.Contract {
	type stratum struct {
		slice, bin int
		right      market.Right
	}
	type lot struct {
		draw  uint64
		quote *Quote
	}
	var (
		strata       = map[stratum][]lot{}
		anySpans     = all.Expiries[len(all.Expiries)-1].Spans(all.Target)
		dates        = uint64(all.Target.Date())<<32 | uint64(market.DateOf(all.Time))
		snapshotSeed = rand.NewPCG(all.Options.Seed, dates).Uint64()
	)
	for i := range all.Quotes {
		q := &all.Quotes[i]
		inTheMoney := float64(q.Right)*q.LogMoneyness < 0
		if inTheMoney || anySpans && !all.Expiries[q.Slice].Spans(all.Target) {
			continue
		}
		key := stratum{q.Slice, sort.SearchFloat64s(moneynessBins, q.LogMoneyness), q.Right}
		if q.Role == Spanning {
			key.slice = -1
		}
		draw := rand.NewPCG(snapshotSeed+uint64(q.Expiry), math.Float64bits(q.Strike)).Uint64()
		strata[key] = append(strata[key], lot{draw, q})
	}
	var heldOut []market.Contract
	for _, lots := range strata {
		slices.SortFunc(lots, func(a, b lot) int { return cmp.Compare(a.draw, b.draw) })
		for _, picked := range lots[:(len(lots)+2)/4] {
			heldOut = append(heldOut, picked.quote.Contract)
		}
	}
	return heldOut
}
