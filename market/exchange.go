package market

import (
	"slices"
	"time"
)

// Exchange is the US index option exchanges' calendar. The zero value knows the
// holiday rules and past special closures.
type Exchange struct {
	Closures []Date `json:"closures,omitempty"` // further days on which it is shut
}

// specialClosures are days of mourning and emergencies, which no rule gives.
var specialClosures = []Date{
	NewDate(2001, 9, 11), NewDate(2001, 9, 12), NewDate(2001, 9, 13), NewDate(2001, 9, 14),
	NewDate(2004, 6, 11), NewDate(2007, 1, 2), NewDate(2012, 10, 29), NewDate(2012, 10, 30),
	NewDate(2018, 12, 5), NewDate(2025, 1, 9),
}

// specialHalfDays says, for the dates since 2000 on which the rules are wrong, whether the exchange closed early.
var specialHalfDays = map[Date]bool{NewDate(2002, 7, 3): false, NewDate(2002, 7, 5): true, NewDate(2003, 12, 26): true}

// IsOpen reports whether the exchange trades on a date.
func (x Exchange) IsOpen(d Date) bool {
	weekday := d.Weekday()
	return weekday != time.Saturday && weekday != time.Sunday && !isHoliday(d) &&
		!slices.Contains(specialClosures, d) && !slices.Contains(x.Closures, d)
}

// IsHalfDay reports whether the exchange closes at 13:00 on a date.
func (x Exchange) IsHalfDay(d Date) bool {
	if early, special := specialHalfDays[d]; special {
		return early
	}
	_, month, day := d.Civil()
	afterThanksgiving := month == time.November && d.Weekday() == time.Friday && day >= 23 && day <= 29
	return (afterThanksgiving || month == time.July && day == 3 || month == time.December && day == 24) && x.IsOpen(d)
}

// Open returns the instant of a trading day's opening.
func (x Exchange) Open(d Date) time.Time { return d.At(9, 30) }

// Close returns the instant of a trading day's close.
func (x Exchange) Close(d Date) time.Time {
	if x.IsHalfDay(d) {
		return d.At(13, 0)
	}
	return d.At(16, 0)
}

// Previous returns the last trading day before a date.
func (x Exchange) Previous(d Date) Date {
	d--
	for !x.IsOpen(d) {
		d--
	}
	return d
}

// Next returns the first trading day after a date.
func (x Exchange) Next(d Date) Date {
	d++
	for !x.IsOpen(d) {
		d++
	}
	return d
}

// Fixing returns the instant that settles an expiry. An expiry dated on a
// closed day settles on the trading day before it.
func (x Exchange) Fixing(expiry Date, settlement Settlement) time.Time {
	day := x.Previous(expiry + 1)
	if settlement == AM {
		return x.Open(day)
	}
	return x.Close(day)
}

// LastQuoted returns the latest instant up to t at which index options were trading.
// They trade from 20:15 on the eve of a trading day until a quarter of an hour after its close.
func (x Exchange) LastQuoted(t time.Time) time.Time {
	day := DateOf(t)
	if x.IsOpen(day+1) && !t.Before(day.At(20, 15)) {
		return t
	}
	if end := x.Fixing(day, PM).Add(15 * time.Minute); end.Before(t) {
		return end
	}
	return t
}

func isHoliday(d Date) bool {
	year, month, day := d.Civil()
	weekday, week := d.Weekday(), (day+6)/7
	monday := weekday == time.Monday
	// A fixed holiday on a weekend moves to the nearest weekday of its own month,
	// so a Saturday New Year's Day is not observed.
	observed := func(on int) bool {
		return day == on || day == on+1 && monday || day == on-1 && weekday == time.Friday
	}
	switch month {
	case time.January:
		return observed(1) || monday && week == 3 && year >= 1998
	case time.February:
		return monday && week == 3
	case time.March, time.April:
		return d == easter(year)-2
	case time.May:
		return monday && day > 24
	case time.June:
		return year >= 2022 && observed(19)
	case time.July:
		return observed(4)
	case time.September:
		return monday && week == 1
	case time.November:
		return weekday == time.Thursday && week == 4
	case time.December:
		return observed(25)
	default:
		return false
	}
}

// easter returns Easter Sunday: the first Sunday after the Gregorian paschal full moon.
func easter(year int) Date {
	golden, century := year%19, year/100
	moonAge := (19*golden + 15 + century - century/4 - (8*century+13)/25) % 30
	if moonAge == 29 || moonAge == 28 && golden > 10 {
		moonAge--
	}
	fullMoon := NewDate(year, time.March, 21+moonAge)
	return fullMoon + Date(7-fullMoon.Weekday())
}
