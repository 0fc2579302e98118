package stats

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"
)

func squaredLossDifferences() []float64 {
	actual, first, second := []float64{10, 20, 30, 40, 50}, []float64{11, 21, 29, 42, 53}, []float64{13, 26, 24, 40, 59}
	differences := make([]float64, len(actual))
	for i, a := range actual {
		differences[i] = (first[i]-a)*(first[i]-a) - (second[i]-a)*(second[i]-a)
	}
	return differences
}

func TestDieboldMarianoReference(t *testing.T) {
	got, err := DieboldMariano(squaredLossDifferences(), 1)
	if err != nil || math.Abs(got.Statistic+2.485380926) > 1e-9 || math.Abs(got.Corrected+2.222992281) > 1e-9 {
		t.Fatalf("got %+v, %v", got, err)
	}
	// Student's t with four degrees of freedom has a closed form.
	x := -got.Corrected / math.Sqrt(4+got.Corrected*got.Corrected)
	if want := 1 - x*(3-x*x)/2; math.Abs(got.P-want) > 1e-12 {
		t.Errorf("p = %g, want %g", got.P, want)
	}
	if _, err := DieboldMariano(squaredLossDifferences(), 3); !errors.Is(err, ErrVariance) {
		t.Errorf("at horizon 3 got %v, want the negative variance reported", err)
	}
}

func TestCopiesWithinAClusterAddNoEvidence(t *testing.T) {
	var clusters []Cluster
	for _, d := range squaredLossDifferences() {
		clusters = append(clusters, Cluster{Sum: 100 * d, Count: 100})
	}
	if got, err := ClusteredDieboldMariano(clusters); err != nil || math.Abs(got.Corrected+2.222992281) > 1e-9 {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := ClusteredDieboldMariano(clusters[:1]); !errors.Is(err, ErrTooFew) {
		t.Errorf("one cluster gave %v", err)
	}
}

func TestBootstrapMatchesNormalTheory(t *testing.T) {
	random, differences := rand.New(rand.NewPCG(1, 2)), make([]float64, 400)
	for i := range differences {
		differences[i] = 3 + 2*random.NormFloat64()
	}
	got := Bootstrap(differences, 7)
	if want := 2 * 1.96 * 2 / 20; math.Abs((got.High-got.Low)/want-1) > 0.12 || got.Low > got.Mean || got.High < got.Mean {
		t.Errorf("got %+v, want a width near %g", got, want)
	}
	if got != Bootstrap(differences, 7) || got == Bootstrap(differences, 8) {
		t.Error("the seed must decide the interval")
	}
	if one := Bootstrap([]float64{1}, 0); one.Mean != 1 || !math.IsNaN(one.Low) {
		t.Errorf("one event gave %+v, want no interval", one)
	}
}

func TestSeparationCountsTiesHalf(t *testing.T) {
	// The high values win 1/4, 1 and 1; the low ones lose 5/6 and 2/3.
	chance, standardError := Separation([]float64{1, 3, 4}, []float64{1, 2})
	if want := math.Sqrt(3.0/16/3 + 1.0/72/2); math.Abs(chance-0.75) > 1e-15 || math.Abs(standardError-want) > 1e-15 {
		t.Errorf("got %g ± %g, want 0.75 ± %g", chance, standardError, want)
	}
}

func TestMedian(t *testing.T) {
	if odd, even := Median([]float64{9, 1, 2}), Median([]float64{9, 1, 2, 4}); odd != 2 || even != 3 || !math.IsNaN(Median(nil)) {
		t.Errorf("got %g and %g, want 2 and 3", odd, even)
	}
}
