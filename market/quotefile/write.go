package quotefile

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/eventvol/eventvol/internal/printable"
	"github.com/eventvol/eventvol/market"
)

// CSVWriter writes rows in which no text can become a spreadsheet formula.
type CSVWriter struct {
	csv *csv.Writer
	row []string
}

// NewCSVWriter returns a buffered writer. Flush it after the last row.
func NewCSVWriter(w io.Writer) *CSVWriter { return &CSVWriter{csv: csv.NewWriter(w)} }

var (
	// A spreadsheet set to semicolons starts a new cell after each.
	formulaStart = regexp.MustCompile(`(^|;)([\pZ"]*[-=+@＝＋－＠])`)
	plainNumber  = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
)

// Row writes one row. Text that a spreadsheet would run gets an apostrophe
// before it, and control characters become spaces; numbers, negative ones too, stay numbers.
// Flush reports any failure.
func (w *CSVWriter) Row(cells ...string) {
	w.row = w.row[:0]
	for _, cell := range cells {
		w.row = append(w.row, inert(cell))
	}
	_ = w.csv.Write(w.row) // the error sticks, and Flush returns it
}

func inert(cell string) string {
	unusual := func(r rune) bool { return r < ' ' || r > '~' || r == ';' }
	if cell == "" || cell[0] >= '0' && cell[0] != '=' && cell[0] != '@' && !strings.ContainsFunc(cell, unusual) || plainNumber.MatchString(cell) {
		return cell
	}
	return formulaStart.ReplaceAllString(printable.Line(cell), "$1'$2")
}

// Flush writes what is buffered and returns the first error met.
func (w *CSVWriter) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

// Number formats x with the fewest digits that read back exactly.
func Number(x float64) string {
	if size := max(x, -x); size != 0 && (size < 1e-6 || size >= 1e15) {
		return strconv.FormatFloat(x, 'e', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// Writer writes snapshots in the product's own layout.
type Writer struct{ rows *CSVWriter }

// NewWriter returns a writer that starts with the header.
func NewWriter(w io.Writer) *Writer {
	rows := NewCSVWriter(w)
	rows.Row("quote_time", "root", "expiry", "type", "strike", "bid", "ask", "volume", "open_interest", "underlying_price")
	return &Writer{rows}
}

// Write adds a snapshot's rows and flushes them.
func (w *Writer) Write(snapshot market.Snapshot) error {
	instant, spot := snapshot.Time.In(market.NewYork).Format(time.RFC3339Nano), ""
	if snapshot.Spot != 0 {
		spot = Number(snapshot.Spot)
	}
	for _, q := range snapshot.Quotes {
		w.rows.Row(instant, string(q.Root), q.Expiry.String(), q.Right.String(), Number(q.Strike), Number(q.Bid), Number(q.Ask),
			strconv.FormatInt(q.Volume, 10), strconv.FormatInt(q.OpenInterest, 10), spot)
	}
	return w.rows.Flush()
}
