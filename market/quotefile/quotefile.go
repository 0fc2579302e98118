// Package quotefile reads and writes users' files.
package quotefile

import (
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/eventvol/eventvol/market"
)

func eachRow(path string, width int, do func(row []string) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if text, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	rows, err := csv.NewReader(text).ReadAll()
	if err != nil {
		return err
	}
	for i := 1; i < len(rows); i++ {
		if err := do(append(rows[i], make([]string, width)...)); err != nil {
			return fmt.Errorf("%s, line %d: %w", path, i+1, err)
		}
	}
	return nil
}

// Load reads the one snapshot in a file that needs no options.
func Load(path string) (snapshot market.Snapshot, err error) {
	err = eachRow(path, 10, func(row []string) error {
		var errs [5]error
		quote := market.Quote{Contract: market.Contract{Root: market.Root(row[1]), Right: market.Call}}
		if row[3] == "P" {
			quote.Right = market.Put
		}
		snapshot.Time, errs[0] = time.Parse(time.RFC3339, row[0])
		quote.Expiry, errs[1] = market.ParseDate(row[2])
		quote.Strike, errs[2] = strconv.ParseFloat(row[4], 64)
		quote.Bid, errs[3] = strconv.ParseFloat(row[5], 64)
		quote.Ask, errs[4] = strconv.ParseFloat(row[6], 64)
		quote.Volume, _ = strconv.ParseInt(row[7], 10, 64)
		quote.OpenInterest, _ = strconv.ParseInt(row[8], 10, 64)
		snapshot.Spot, _ = strconv.ParseFloat(row[9], 64)
		snapshot.Quotes = append(snapshot.Quotes, quote)
		return errors.Join(errs[:]...)
	})
	return snapshot, err
}

// IndexEntry pairs an event with the quote file on which it is studied.
type IndexEntry struct {
	Event market.Event
	Path  string
}

// LoadIndex reads a folder's index.csv. A kind with no usual time is put at 14:00.
func LoadIndex(dir string) (entries []IndexEntry, err error) {
	err = eachRow(filepath.Join(dir, "index.csv"), 3, func(row []string) error {
		date, err := market.ParseDate(row[1])
		event, unusual := market.EventOn(row[0], date)
		if unusual != nil {
			event = market.Event{Kind: row[0], Time: date.At(14, 0)}
		}
		entries = append(entries, IndexEntry{event, filepath.Join(dir, row[2])})
		return err
	})
	return entries, err
}

// LoadCloses reads an index's closing levels.
func LoadCloses(path string) (closes []market.Close, err error) {
	err = eachRow(path, 2, func(row []string) error {
		date, dateErr := market.ParseDate(row[0])
		level, levelErr := strconv.ParseFloat(row[1], 64)
		closes = append(closes, market.Close{Date: date, Level: level})
		return errors.Join(dateErr, levelErr)
	})
	return closes, err
}
