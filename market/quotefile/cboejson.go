package quotefile

import (
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/eventvol/eventvol/internal/fault"
)

// cboeDocument is Cboe's delayed quotes in JSON.
type cboeDocument struct {
	Timestamp string `json:"timestamp"` // in UTC
	Data      struct {
		CurrentPrice json.Number `json:"current_price"`
		Options      []struct {
			Option       string      `json:"option"`
			Bid          json.Number `json:"bid"`
			Ask          json.Number `json:"ask"`
			Volume       json.Number `json:"volume"`
			OpenInterest json.Number `json:"open_interest"`
		} `json:"options"`
	} `json:"data"`
}

// openCboeJSON presents the document as the table that Cboe offers beside it.
func (t *table) openCboeJSON(text io.Reader) error {
	var document cboeDocument
	if err := json.NewDecoder(text).Decode(&document); err != nil {
		return err
	}
	options := document.Data.Options
	if options == nil {
		return fault.New(fault.Invalid, "UNKNOWN_FORMAT", "%s is JSON, but not Cboe's delayed quotes: it has no data.options", t.name).
			Fix("give CSV with a header such as %s", t.schema.example)
	}
	if document.Timestamp != "" {
		t.title = []string{"Date: " + document.Timestamp}
	}
	t.options.Zone, t.decimalMark = time.UTC, '.'
	count := 0
	t.source = func() (row, error) {
		if count == len(options) {
			return row{}, io.EOF
		}
		o := options[count]
		count++
		return row{[]string{strings.TrimSpace(o.Option), string(o.Bid), string(o.Ask), string(o.Volume), string(o.OpenInterest), string(document.Data.CurrentPrice)}, count}, nil
	}
	return t.setHeader(t.schema.match([]string{"option", "bid", "ask", "volume", "open_interest", "spot"}))
}
