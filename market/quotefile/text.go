package quotefile

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"io"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/eventvol/eventvol/internal/fault"
)

const (
	separators     = ",;\t|"
	maxTitleLines  = 100
	maxColumns     = 2000
	maxRecordBytes = 1 << 20
)

// textRows splits delimited text into rows.
type textRows struct {
	lines
	separator byte
	header    []string
	cells     []string
	quoted    *bufio.Reader // kept, so that each quoted line does not cost a buffer
}

// openText finds the header: the first line that, split at some separator, names the schema's columns.
func (t *table) openText(text io.Reader) error {
	rows := &textRows{lines: newLines(text), quoted: bufio.NewReader(nil)}
	var nearest *header
	for rows.number < maxTitleLines && rows.scan() {
		line := rows.text
		if strings.TrimSpace(line) == "" {
			continue
		}
		for _, rows.separator = range []byte(separators) {
			cells := rows.split(line)
			h := t.schema.match(cells[:min(len(cells), maxColumns)])
			if len(h.missing) == 0 {
				rows.header = h.cells
				t.rowName, t.source, t.textRows = "line", rows.next, rows
				if rows.separator == ',' {
					t.likelyMark = '.'
				}
				return t.setHeader(h)
			}
			if nearest == nil || len(h.missing) < len(nearest.missing) {
				nearest = &h
			}
		}
		t.title = append(t.title, line)
	}
	if err := rows.err(); err != nil {
		return err
	}
	if nearest == nil {
		return fault.New(fault.Invalid, "EMPTY_FILE", "%s is empty", t.name).Fix("give a file of %s", t.schema.holds)
	}
	return t.setHeader(*nearest)
}

func (r *textRows) next() (row, error) {
	for r.scan() {
		first, record := r.number, r.text
		if r.quotesNear && r.endsInQuotes(record) {
			var err error
			if record, err = r.finishRecord(record); err != nil {
				return row{}, err
			}
		}
		if cells := r.split(record); r.holdsData(cells) {
			return row{cells, first}, nil
		}
	}
	return row{}, cmp.Or(r.err(), io.EOF)
}

// endsInQuotes reports whether a line stops inside a quoted cell. A quote in the middle of a cell opens nothing.
func (r *textRows) endsInQuotes(line string) bool {
	return strings.Count(line, `"`)%2 == 1 && (line[0] == '"' || strings.Contains(line, string(r.separator)+`"`))
}

// finishRecord adds the further lines of a quoted cell.
func (r *textRows) finishRecord(start string) (string, error) {
	record := []byte(start)
	for len(record) < maxRecordBytes && r.scan() {
		record = append(append(record, '\n'), r.text...)
		if strings.Count(r.text, `"`)%2 == 1 {
			return string(record), nil
		}
	}
	return "", cmp.Or(r.err(), errors.New("a quotation mark is never closed in "+clip(start)))
}

// split returns a record's trimmed cells, less any empty ones at its end.
func (r *textRows) split(record string) []string {
	cells := r.cells[:0]
	if r.quotesNear && strings.IndexByte(record, '"') >= 0 {
		r.quoted.Reset(strings.NewReader(record))
		reader := csv.NewReader(r.quoted)
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = rune(r.separator), true, r.separator != '\t'
		cells, _ = reader.Read() // with lazy quotes, one record in memory cannot fail
	} else {
		cells = splitAt(cells, record, r.separator)
		r.cells = cells
	}
	for i, cell := range cells {
		if cell != "" && (mayBeSpace(cell[0]) || mayBeSpace(cell[len(cell)-1])) {
			cells[i] = strings.TrimSpace(cell)
		}
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// splitAt appends the pieces of text between separators. Cells are too short for
// strings.IndexByte to pay, so it tests eight bytes at a time itself.
func splitAt(cells []string, text string, separator byte) []string {
	const ones, lowBits = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	start, i := 0, 0
	for ; i+8 <= len(text); i += 8 {
		differences := binary.LittleEndian.Uint64([]byte(text[i:i+8])) ^ (ones * uint64(separator))
		// Adding carries into a byte's top bit unless the byte is zero.
		for found := ^((differences&lowBits + lowBits) | differences | lowBits); found != 0; found &= found - 1 {
			end := i + bits.TrailingZeros64(found)/8
			cells, start = append(cells, text[start:end]), end+1
		}
	}
	for ; i < len(text); i++ {
		if text[i] == separator {
			cells, start = append(cells, text[start:i]), i+1
		}
	}
	return append(cells, text[start:])
}

func mayBeSpace(c byte) bool { return c <= ' ' || c >= utf8.RuneSelf }

// holdsData is false for a blank row, a comment, a rule, and the header again, as in files joined end to end.
func (r *textRows) holdsData(cells []string) bool {
	if len(cells) == 0 || cells[0] == "#" || strings.HasPrefix(cells[0], "# ") || len(cells) == 1 && cells[0][0] == '#' {
		return false
	}
	if len(cells) == len(r.header) && slices.Equal(cells[1:], r.header[1:]) && strings.TrimPrefix(cells[0], "\ufeff") == r.header[0] {
		return false
	}
	return slices.ContainsFunc(cells, func(cell string) bool {
		return cell != "" && (cell[0] >= '0' && cell[0] <= '9' || strings.Trim(cell, "-=_:") != "")
	})
}
