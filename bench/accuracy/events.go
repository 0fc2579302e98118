package main

import (
	"compress/gzip"
	"context"
	"encoding/csv"
	"errors"
	"os"
	"slices"
	"strconv"

	"github.com/eventvol/eventvol/market"
)

func printEvents(ctx context.Context, data folder) error {
	heldOut, err := readHeldOut(data.path("expected", "rows.csv.gz"))
	if err != nil {
		return err
	}
	trials, err := data.trials("events")
	if err != nil {
		return err
	}
	var score heldOutScore
	for _, t := range trials {
		if _, err := score.add(ctx, t.snapshot, heldOut[t.event.Date().String()]); err != nil {
			return err
		}
	}
	score.print()
	return nil
}

// readHeldOut returns the quotes that the reference protocol held out, by their event's date.
func readHeldOut(path string) (map[string][]market.Quote, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(text).ReadAll()
	if err != nil {
		return nil, err
	}
	heldOut := map[string][]market.Quote{}
	for _, row := range rows {
		cell := func(column string) string { return row[slices.Index(rows[0], column)] }
		if cell("role") != "held-out" {
			continue
		}
		q := market.Quote{Contract: market.Contract{Root: "SPXW", Right: market.Call}}
		if cell("type") == "P" {
			q.Right = market.Put
		}
		var failures [4]error
		q.Expiry, failures[0] = market.ParseDate(cell("expiry"))
		q.Strike, failures[1] = strconv.ParseFloat(cell("strike"), 64)
		q.Bid, failures[2] = strconv.ParseFloat(cell("bid"), 64)
		q.Ask, failures[3] = strconv.ParseFloat(cell("ask"), 64)
		if err := errors.Join(failures[:]...); err != nil {
			return nil, err
		}
		heldOut[cell("event_date")] = append(heldOut[cell("event_date")], q)
	}
	return heldOut, nil
}
