package stats

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMedianAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := 1; n < 400; n++ {
		values := make([]float64, n)
		for i := range values {
			values[i] = float64(random.IntN([]int{2, n, 1 << 30}[n%3]))
		}
		sorted := slices.Sorted(slices.Values(values))
		if got, want := MedianInPlace(values), (sorted[(n-1)/2]+sorted[n/2])/2; got != want {
			t.Errorf("the median of %v is %g, not %g", sorted, want, got)
		}
	}
}
