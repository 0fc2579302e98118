package market

import "time"

// BusinessDaysPerYear converts the variance clock to years: 252 trading days
// and 113 closed ones.
const BusinessDaysPerYear = 252 + 113*closedDayWeight

const (
	closedDayWeight = 0.1  // a weekend day or a holiday, against 1 for a trading day
	overnightWeight = 0.25 // a trading day's share that passes between the last close and its opening
	sessionHours    = 6.5
)

// BusinessDays returns the variance time between two instants, in trading days.
// From one close to the next day's is 1, a closed day adds 0.1, and a half day's
// session counts for its length. It is negative if to precedes from.
func (x Exchange) BusinessDays(from, to time.Time) float64 {
	if to.Before(from) {
		return -x.BusinessDays(to, from)
	}
	first, last := x.tradingDayOf(from), x.tradingDayOf(to)
	days := x.sinceLastClose(last, to) - x.sinceLastClose(first, from)
	for d := first; d < last; d++ {
		if x.IsOpen(d) {
			days += overnightWeight + x.sessionWeight(d)
		} else {
			days += closedDayWeight
		}
	}
	// The closed days before a trading day belong to its night, which sinceLastClose counts.
	return days + x.closedWeightBefore(first) - x.closedWeightBefore(last)
}

// tradingDayOf returns the trading day whose close is the first at or after t.
func (x Exchange) tradingDayOf(t time.Time) Date {
	d := DateOf(t)
	if x.IsOpen(d) && !t.After(x.Close(d)) {
		return d
	}
	return x.Next(d)
}

func (x Exchange) closedWeightBefore(d Date) float64 {
	return closedDayWeight * float64(d-x.Previous(d)-1)
}

func (x Exchange) sessionWeight(d Date) float64 {
	if x.IsHalfDay(d) {
		return (1 - overnightWeight) * x.Close(d).Sub(x.Open(d)).Hours() / sessionHours
	}
	return 1 - overnightWeight
}

// sinceLastClose returns the variance time from the close before trading day d to t.
func (x Exchange) sinceLastClose(d Date, t time.Time) float64 {
	night, open := overnightWeight+x.closedWeightBefore(d), x.Open(d)
	if t.Before(open) {
		lastClose := x.Close(x.Previous(d))
		return night * t.Sub(lastClose).Hours() / open.Sub(lastClose).Hours()
	}
	return night + (1-overnightWeight)*t.Sub(open).Hours()/sessionHours
}
