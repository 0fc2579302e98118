package marketfit

import (
	"slices"
	"testing"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/internal/lsq/lsqtest"
	"github.com/eventvol/eventvol/internal/simulate"
)

func TestGradientsAgreeWithDifferences(t *testing.T) {
	chain := simulate.New(simulate.Config{Days: 10})
	prepared, err := calib.Prepare(calib.Request{Snapshot: chain.Snapshot, Calendar: chain.Calendar()})
	if err != nil {
		t.Fatal(err)
	}
	f, err := newFitter(prepared.Sample)
	if err != nil || f.fitQuotes(t.Context()) != nil || f.findJumps(t.Context()) != nil {
		t.Fatal("the first stages failed", err)
	}
	x := slices.Concat(smiles.usual, jumpShapes.usual)
	for i := range x {
		x[i] += 0.05 * float64(i%5-2)
	}

	s, later := f.slices[3], f.slices[4]
	smile := s.exEventProblem()
	smile.guards = []*guard{s.pressure(later, s.guardedStrikes(), floor), s.pressure(f.slices[0], s.guardedStrikes(), ceiling)}
	lsqtest.CheckGradient(t, smile, x[:len(smiles.usual)])
	lsqtest.CheckGradient(t, f.jumps[1].newShapeProblem(), x)
}
