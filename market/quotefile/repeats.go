package quotefile

import (
	"slices"
	"strings"

	"github.com/eventvol/eventvol/market"
)

// repeats is the short way through the commonest layout, in which a row starts with its time, root
// and expiry, and nearly always with the same text as the row before. Any other row takes the long way.
type repeats struct {
	first int     // the first column that changes from row to row
	roles []field // of that column and those after it
}

// passedOver is the role of a column that repeats does not read.
const passedOver = spot

// repeatsIn returns nil for a layout that has no short way.
func repeatsIn(h header) *repeats {
	s := &h.sides[0]
	if len(h.sides) > 1 || s.right != 0 || s.has(symbol) {
		return nil
	}
	first, roles := len(h.cells), slices.Repeat([]field{passedOver}, len(h.cells))
	for _, f := range []field{right, strike, bid, ask, volume, openInterest} {
		if s.has(f) {
			first, roles[s.columns[f]] = min(first, s.columns[f]), f
		}
	}
	for _, f := range []field{quoteTime, quoteDate, root, ticker, amSettled, expiry} {
		if s.has(f) && s.columns[f] >= first {
			return nil
		}
	}
	return &repeats{first, roles[first:]}
}

// read takes the lines that start as the current one does, which gave the last of some quotes, and appends theirs.
func (r *repeats) read(text *textRows, c conventions, quotes []market.Quote) []market.Quote {
	length := 0
	for range r.first {
		length += strings.IndexByte(text.text[length:], text.separator) + 1
	}
	for start, quote := text.text[:length], quotes[len(quotes)-1]; strings.HasPrefix(text.unread, start); text.number++ {
		line, rest, _ := strings.Cut(text.unread[length:], "\n")
		if !r.fill(&quote, line, text.separator, c) {
			break
		}
		quotes, text.unread = append(quotes, quote), rest
	}
	return quotes
}

// fill reads the rest of a line, and reports whether every cell was there and plain.
func (r *repeats) fill(quote *market.Quote, line string, separator byte, c conventions) bool {
	end := -1
	for _, role := range r.roles {
		start := end + 1
		if start > len(line) {
			return false
		}
		for end = start; end < len(line) && line[end] != separator; {
			end++
		}
		cell := line[start:end]
		if role == passedOver {
			continue
		}
		if role == right {
			if quote.Right = rightNamed(cell); quote.Right == 0 {
				return false
			}
			continue
		}
		x, ok := parsePlain(cell, c.decimalMark)
		switch {
		case !ok && (cell != "" || role == strike):
			return false
		case role == strike:
			quote.Strike = x / c.strikeUnit
		case role == bid:
			quote.Bid = x
		case role == ask:
			quote.Ask = x
		case role == volume:
			quote.Volume = int64(x)
		default:
			quote.OpenInterest = int64(x)
		}
	}
	return end == len(line)
}
