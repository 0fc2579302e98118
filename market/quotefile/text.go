package quotefile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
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
	lines     *bufio.Scanner
	line      int
	separator byte
	header    []string
	cells     []string
	quoted    *bufio.Reader // kept, so that each quoted line does not cost a buffer
}

// openText finds the header: the first line that, split at some separator, names the schema's columns.
func (t *table) openText(text io.Reader) error {
	rows := &textRows{lines: bufio.NewScanner(text), quoted: bufio.NewReader(nil)}
	rows.lines.Buffer(make([]byte, 64<<10), maxRecordBytes)
	rows.lines.Split(scanLines)
	var nearest *header
	for ; rows.line < maxTitleLines && rows.lines.Scan(); rows.line++ {
		line := rows.lines.Text()
		if strings.TrimSpace(line) == "" {
			continue
		}
		for _, rows.separator = range []byte(separators) {
			cells := rows.split(line)
			h := t.schema.match(cells[:min(len(cells), maxColumns)])
			if len(h.missing) == 0 {
				rows.line, rows.header = rows.line+1, h.cells
				t.rowName, t.source = "line", rows.next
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
	if err := rows.lines.Err(); err != nil {
		return err
	}
	if nearest == nil {
		return fault.New(fault.Invalid, "EMPTY_FILE", "%s is empty", t.name).Fix("give a file of %s", t.schema.holds)
	}
	return t.setHeader(*nearest)
}

// scanLines splits at LF, CRLF or a lone CR.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexByte(data, '\n')
	if end < 0 {
		end = len(data)
	}
	if cr := bytes.IndexByte(data[:end], '\r'); cr >= 0 && cr < end-1 {
		return cr + 1, data[:cr], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (r *textRows) next() (row, error) {
	for r.lines.Scan() {
		r.line++
		first, record := r.line, r.lines.Text()
		if r.endsInQuotes(record) {
			var err error
			if record, err = r.finishRecord(record); err != nil {
				return row{}, err
			}
		}
		if cells := r.split(record); r.holdsData(cells) {
			return row{cells, first}, nil
		}
	}
	return row{}, cmp.Or(r.lines.Err(), io.EOF)
}

// endsInQuotes reports whether a line stops inside a quoted cell. A quote in the middle of a cell opens nothing.
func (r *textRows) endsInQuotes(line string) bool {
	return strings.Count(line, `"`)%2 == 1 && (line[0] == '"' || strings.Contains(line, string(r.separator)+`"`))
}

// finishRecord adds the further lines of a quoted cell.
func (r *textRows) finishRecord(start string) (string, error) {
	record := []byte(start)
	for len(record) < maxRecordBytes && r.lines.Scan() {
		r.line++
		record = append(append(record, '\n'), r.lines.Bytes()...)
		if bytes.Count(r.lines.Bytes(), []byte(`"`))%2 == 1 {
			return string(record), nil
		}
	}
	return "", cmp.Or(r.lines.Err(), errors.New("a quotation mark is never closed in "+clip(start)))
}

// split returns a record's trimmed cells, less any empty ones at its end.
func (r *textRows) split(record string) []string {
	cells := r.cells[:0]
	if strings.IndexByte(record, '"') >= 0 {
		r.quoted.Reset(strings.NewReader(record))
		reader := csv.NewReader(r.quoted)
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = rune(r.separator), true, r.separator != '\t'
		cells, _ = reader.Read() // with lazy quotes, one record in memory cannot fail
	} else {
		start := 0
		for i := range len(record) {
			if record[i] == r.separator {
				cells, start = append(cells, record[start:i]), i+1
			}
		}
		cells = append(cells, record[start:])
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
