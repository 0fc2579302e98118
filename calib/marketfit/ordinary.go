package marketfit

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/eventvol/eventvol/internal/stats"
)

const (
	levelSD = 10.0 // of the log variance of a day: as good as unknown
	// pivotVariance is the day's variance at which Constants.Slope is stated.
	pivotVariance = 0.01 * 0.01

	// clockSD is the error in the log of the clock's share for half a day. It grows as the part shrinks.
	clockSD = 0.15
	minDays = 0.02

	// The odds against a quiet interval being out of line, before its variance is seen.
	// It is often high, through an event that the calendar lacks, and seldom low.
	oddsAgainstHigh = 3
	oddsAgainstLow  = 1000
	robustPasses    = 4
	// It takes this many intervals to tell which is out of line.
	minRobustReadings = 3
)

// reading is an interval's place on the variance clock and the ex-event variance that it shows.
type reading struct {
	Start      float64 `json:"start"`
	Days       float64 `json:"days"`
	ClosedDays float64 `json:"closed_days"`
	MonthEnds  float64 `json:"month_ends"`
	Variance   float64 `json:"variance"`
	Noise      float64 `json:"noise"` // the error that the quotes leave in Variance
}

// horizon is the axis along which a day's variance wanders: fast at the front, slowly far out.
func (r reading) horizon() float64 { return math.Log1p(r.Start + r.Days/2) }

// weekends returns the interval's two-day closures for each of its trading days.
func (r reading) weekends() float64 { return r.ClosedDays / 2 / max(r.Days, 1) }

// monthEnds returns the share of the interval's trading days that end a month.
func (r reading) monthEnds() float64 { return r.MonthEnds / max(r.Days, 1) }

// premium returns the log variance that the interval's place in the calendar usually adds.
func (c *Constants) premium(r reading) float64 {
	return c.WeekendPremium*r.weekends() + c.MonthEndPremium*r.monthEnds()
}

// logRate returns the log of the variance for each day, less its premium.
func (c *Constants) logRate(r reading) float64 {
	return math.Log(max(r.Variance, r.Noise)/r.Days) - c.premium(r)
}

// covariance is that of two intervals' log rates: an unknown level, a slope and a
// random walk along the horizon, and this snapshot's own premium for closures.
func (c *Constants) covariance(a, b reading) float64 {
	x, y := a.horizon(), b.horizon()
	return levelSD*levelSD + c.SlopeSD*c.SlopeSD*x*y + c.WalkSD*c.WalkSD*min(x, y) + c.WeekendSD*c.WeekendSD*a.weekends()*b.weekends()
}

// ownVariance is the part of the variance of a log rate that no other interval shares.
func (c *Constants) ownVariance(r reading, variance float64) float64 {
	days, monthEnd, quotes := max(r.Days, minDays), c.MonthEndSD*r.monthEnds(), r.Noise/max(variance, r.Noise)
	return c.DaySD*c.DaySD/days + clockSD*clockSD*max(1/days-1, 0) + monthEnd*monthEnd + quotes*quotes
}

// ordinaryDays is what a snapshot's quiet intervals say of the variance of a day
// without events: a Gaussian process in its log, made robust by loosening the
// intervals that the others find out of line.
type ordinaryDays struct {
	*Constants
	readings  []reading
	level     float64       // the median log rate
	loosening []float64     // added to each reading's own variance
	precision *mat.SymDense // the inverse of the readings' covariance
	weights   *mat.VecDense // precision times the log rates
	scatter   float64       // this snapshot's variances over the usual ones
}

// newOrdinaryDays returns nil if there is no quiet interval to go by.
func newOrdinaryDays(constants *Constants, readings []reading) *ordinaryDays {
	n := len(readings)
	if n == 0 {
		return nil
	}
	logRates := make([]float64, n)
	for i, r := range readings {
		logRates[i] = constants.logRate(r)
	}
	o := &ordinaryDays{
		Constants: constants, readings: readings, level: stats.Median(logRates),
		loosening: make([]float64, n), precision: mat.NewSymDense(n, nil), weights: mat.NewVecDense(n, nil),
	}
	rates, prior := mat.NewVecDense(n, nil), mat.NewSymDense(n, nil)
	for i, r := range readings {
		rates.SetVec(i, o.logRate(r)-o.trend(r))
		for j := range i {
			prior.SetSym(i, j, o.covariance(r, readings[j]))
		}
	}
	var factor mat.Cholesky
	for pass := 0; ; pass++ {
		for i, r := range readings {
			prior.SetSym(i, i, o.covariance(r, r)+o.ownVariance(r, r.Variance)+o.loosening[i])
		}
		if !factor.Factorize(prior) || factor.InverseTo(o.precision) != nil {
			return nil
		}
		o.weights.MulVec(o.precision, rates)
		if pass == robustPasses || n < minRobustReadings {
			break
		}
		o.loosen()
	}
	o.scatter = (1 + o.ScatterWeight*mat.Dot(o.weights, rates)) / (1 + o.ScatterWeight*float64(n-1))
	return o
}

// trend is the log rate expected from the level alone. Variance reverts to a mean, so
// the nearest days are the cheapest in a calm market and the dearest in a stressed one.
func (o *ordinaryDays) trend(r reading) float64 {
	return o.level + (o.Slope-o.Reversion*(o.level-math.Log(pivotVariance)))*r.horizon()
}

// surprise returns how far a reading's log rate lies above what the others predict, and the variance of that.
func (o *ordinaryDays) surprise(i int) (miss, variance float64) {
	precision := o.precision.At(i, i)
	return o.weights.AtVec(i) / precision, max(1/precision-o.loosening[i], o.ownVariance(o.readings[i], o.readings[i].Variance))
}

// loosen moves each reading half way to a variance that would explain its surprise, if it is out of line.
func (o *ordinaryDays) loosen() {
	for i := range o.readings {
		miss, variance := o.surprise(i)
		odds := float64(oddsAgainstHigh)
		if miss < 0 {
			odds = oddsAgainstLow
		}
		outOfLine := 1 / (1 + odds*math.Exp(-miss*miss/variance/2))
		o.loosening[i] += (outOfLine*miss*miss - o.loosening[i]) / 2
	}
}

// forecast is the variance that an interval would hold without events.
type forecast struct {
	variance float64
	logSD    float64
}

// predict forecasts an interval that is not among the readings.
func (o *ordinaryDays) predict(r reading) forecast {
	shared := mat.NewVecDense(len(o.readings), nil)
	for i, other := range o.readings {
		shared.SetVec(i, o.covariance(r, other))
	}
	variance := r.Days * math.Exp(o.trend(r)+o.Lift+mat.Dot(shared, o.weights)+o.premium(r))
	unexplained := max(o.covariance(r, r)-mat.Inner(shared, o.precision, shared), 0)
	return forecast{variance, math.Sqrt(o.scatter * (unexplained + o.ownVariance(r, variance)))}
}
