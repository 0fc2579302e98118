package poly_test

import (
	"math"
	"testing"

	"github.com/eventvol/eventvol/models/poly"
)

func TestVariancesFollowTheBasisWithinTheClips(t *testing.T) {
	const years = 9.0 / 365
	surface, k := poly.Surface{-4, -30, 20, 0.5, -0.3, 4, 0.2}, []float64{-0.3, -0.05, 0, 0.04, 0.3}
	variances, slopes := make([]float64, len(k)), make([]float64, len(k))
	surface.Variances(variances, slopes, k, years)
	for i := range k {
		var logRate float64
		for term, value := range poly.Basis(k[i], years) {
			logRate += surface[term] * value
		}
		vol := math.Exp(logRate / 2)
		clipped := min(max(vol, 0.03), 1)
		if want := clipped * clipped * years; math.Abs(variances[i]/want-1) > 1e-13 || (slopes[i] == 0) != (clipped != vol) {
			t.Errorf("k %v: variance %v with slope %v, want %v", k[i], variances[i], slopes[i], want)
		}
	}
	if slopes[0] != 0 || slopes[4] != 0 || slopes[2] != variances[2] {
		t.Errorf("slopes %v, want both wings clipped", slopes)
	}
}
