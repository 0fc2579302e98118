package quotefile

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// number reads a cell that must hold a number.
func (t *table) number(column int) float64 {
	text := t.cell(column)
	if x, ok := parsePlain(text, t.decimalMark); ok && t.decimalMark != 0 {
		return x
	}
	n := parseNumeral(text)
	if n.isAmbiguous() && t.decimalMark == 0 {
		t.settleDecimalMark()
		if t.decimalMark == 0 {
			t.fail("AMBIGUOUS_NUMBER", "give --decimal-mark point or --decimal-mark comma",
				"%s %q is %s or %s, and no other number in the file settles it", t.columnName(column), text, Number(n.withPoint), Number(n.withComma))
		}
	}
	t.decimalMark = cmp.Or(t.decimalMark, n.mark())
	switch {
	case n.fitsPoint && (!n.fitsComma || t.decimalMark != ','):
		return n.withPoint
	case n.fitsComma:
		return n.withComma
	}
	t.badCell(column, "a number", "write it as 1234.5")
	return 0
}

// optionalNumber reads a blank cell as zero.
func (t *table) optionalNumber(column int) float64 {
	if text := t.cell(column); text == "" || text[0]-'0' > 9 && isBlank(text) {
		return 0
	}
	return t.number(column)
}

func (t *table) settleDecimalMark() {
	if t.soughtMark {
		return
	}
	t.soughtMark = true
	t.lookAhead(func(r row) bool {
		for _, side := range t.sides {
			for _, f := range numberFields {
				t.decimalMark = cmp.Or(t.decimalMark, parseNumeral(r.cell(side.columns[f])).mark())
			}
		}
		return t.decimalMark != 0
	})
	t.decimalMark = cmp.Or(t.decimalMark, t.likelyMark)
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}

// parsePlain reads a few digits with at most one decimal mark, which is nearly every cell.
// Both sides of the division are exact, so it rounds as strconv does.
func parsePlain(text string, mark byte) (float64, bool) {
	if text == "" || len(text) > len(powersOfTen) {
		return 0, false
	}
	digits, point := int64(0), -1
	for i := range len(text) {
		switch c := text[i]; {
		case c-'0' <= 9:
			digits = 10*digits + int64(c-'0')
		case c == mark && point < 0 && len(text) > 1:
			point = i
		default:
			return 0, false
		}
	}
	if point < 0 {
		return float64(digits), true
	}
	return float64(digits) / powersOfTen[len(text)-1-point], true
}

// numeral is a cell's value under each decimal mark that it fits.
type numeral struct {
	withPoint, withComma float64
	fitsPoint, fitsComma bool
}

var (
	pointNumeral = regexp.MustCompile(`^[-+]?([1-9]\d{0,2}([, ']\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?$`)
	commaNumeral = regexp.MustCompile(`^[-+]?([1-9]\d{0,2}([. ']\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?$`)
	typography   = strings.NewReplacer("\u2212", "-", "\u2019", "'", "$", "")
	fromPoint    = strings.NewReplacer(",", "", " ", "", "'", "")
	fromComma    = strings.NewReplacer(".", "", " ", "", "'", "", ",", ".")
)

func parseNumeral(text string) (n numeral) {
	if x, ok := parsePlain(text, '.'); ok && !strings.Contains(text, ".") {
		return numeral{x, x, true, true}
	}
	text = strings.TrimSpace(typography.Replace(norm.NFKC.String(text)))
	read := func(form *regexp.Regexp, plain *strings.Replacer) (float64, bool) {
		if !form.MatchString(text) {
			return 0, false
		}
		x, err := strconv.ParseFloat(plain.Replace(text), 64)
		return x, err == nil
	}
	n.withPoint, n.fitsPoint = read(pointNumeral, fromPoint)
	n.withComma, n.fitsComma = read(commaNumeral, fromComma)
	return n
}

func (n numeral) isAmbiguous() bool { return n.fitsPoint && n.fitsComma && n.withPoint != n.withComma }

// mark returns the decimal mark that the numeral proves, or zero.
func (n numeral) mark() byte {
	switch {
	case n.fitsPoint == n.fitsComma:
		return 0
	case n.fitsPoint:
		return '.'
	}
	return ','
}
