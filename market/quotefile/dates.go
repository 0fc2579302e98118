package quotefile

import (
	"cmp"
	"strings"
	"time"
)

// stamp reads text from a column as a date, with or without a time.
func (t *table) stamp(column int, text string) stamp {
	if s, ok := t.stamps[text]; ok {
		return s
	}
	written := parseSpelling(text)
	if len(written.readings(t.dateOrders)) > 1 && !t.soughtOrder {
		t.settleDateOrder(written)
		t.soughtOrder = len(written.readings(t.dateOrders)) > 1
	}
	s, ok := written.sole(t.dateOrders)
	switch readings := written.readings(t.dateOrders); {
	case ok:
		t.dateOrders &= written.orders()
		const mostKept = 4096
		if len(t.stamps) == mostKept {
			clear(t.stamps)
		}
		t.stamps[strings.Clone(text)] = s
	case len(readings) > 1:
		t.fail("AMBIGUOUS_DATE", "give --date-order mdy, dmy or ymd",
			"%s %q is %s or %s, and no other date in the file settles it", t.columnName(column), text, readings[0], readings[1])
	case written.orders() != 0:
		t.fail("MIXED_DATES", "write every date as 2026-03-11",
			"%s %q is not in the order of the file's other dates, or of --date-order", t.columnName(column), text)
	default:
		t.badCell(column, "a date or time", "write it as 2026-03-11 or 2026-03-11T15:45:00-04:00")
	}
	return s
}

// settleDateOrder rules out orders, by the file's other dates and by the expiries in its symbols, until written has one reading.
func (t *table) settleDateOrder(written spelling) {
	c, seen := &t.sides[0].columns, map[string]spelling{}
	t.lookAhead(func(r row) bool {
		for _, f := range dateFields {
			text := r.cell(c[f])
			other, ok := seen[text]
			if !ok {
				other = parseSpelling(text)
				seen[text] = other
			}
			if named, ok := parseSymbol(r.cell(c[symbol])); ok && f == expiry {
				for i, date := range other.dates {
					if date != named.expiry() {
						other.dates[i] = 0
					}
				}
			}
			if both := t.dateOrders & other.orders(); both != 0 {
				t.dateOrders = both
			}
		}
		return len(written.readings(t.dateOrders)) < 2
	})
}

// when reads a row's time from a column of times, a column of dates, or both together.
// It reports false if the row has neither.
func (t *table) when(timeColumn, dateColumn int) (stamp, bool) {
	clock, date := t.cell(timeColumn), t.cell(dateColumn)
	var s stamp
	switch {
	case isBlank(clock) && isBlank(date):
		return s, false
	case isBlank(clock):
		s = t.stamp(dateColumn, date)
		s.hasClock = s.clock != 0
		return s, true
	case !isBlank(date) && isClock(clock):
		day := t.stamp(dateColumn, date).day()
		s = t.stamp(timeColumn, day.String()+" "+clock)
	default:
		s = t.stamp(timeColumn, clock)
	}
	// Programs write a plain date as midnight with no zone, or in UTC.
	if s.clock == 0 {
		_, offset := time.Unix(0, 0).In(cmp.Or(s.zone, time.UTC)).Zone()
		s.hasClock = s.hasClock && offset != 0
	}
	return s, true
}

func isClock(text string) bool {
	colon := strings.IndexByte(text, ':')
	return colon == 1 || colon == 2
}

// instant returns the time of a stamp that has a clock, and notes a zone that had to be assumed.
func (t *table) instant(s stamp) time.Time {
	if s.zone == nil && t.options.Zone == nil {
		t.notes.add("ZONE_ASSUMED", "times that name no zone are taken as New York's; --time-zone gives another")
	}
	return s.instant(t.options.zone())
}
