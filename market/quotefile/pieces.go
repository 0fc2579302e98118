package quotefile

import (
	"strings"
	"time"

	"github.com/eventvol/eventvol/internal/parallel"
	"github.com/eventvol/eventvol/market"
)

// pieceBytes is the text that one core reads at a time.
const pieceBytes = 16 << 10

// piece is some whole lines, and what a reader of their own made of them.
type piece struct {
	text        string
	runs        []Snapshot // each stretch of rows with one instant
	rows, lines int
	// routine is true if the lines held no surprise: no fault, no note and nothing new about the file's
	// conventions. Only then does the outcome not depend on the order in which pieces are read.
	routine bool
}

// readOn reads the current row and, the first time in each block of plain text, the rest of the block on
// every core. From the first piece that is not routine, it leaves the block to be read row by row.
func (r *quoteReader) readOn() error {
	text := r.textRows
	if err := r.readRow(); err != nil || text == nil || text.quotesNear || text.block == r.triedBlock || len(r.ahead) > 0 {
		return err
	}
	r.triedBlock = text.block
	pieces := cutIntoPieces(text.unread)
	if parallel.Workers(len(pieces)) == 1 {
		return nil
	}
	for len(r.rooms) < len(pieces) {
		r.rooms = append(r.rooms, make([]market.Quote, 0, (strings.Count(pieces[len(r.rooms)].text, "\n")+1)*len(r.sides)*5/4))
	}
	parallel.Each(1+len(pieces), func(i int) {
		if i == 0 {
			text.fetch()
		} else {
			r.readPiece(&pieces[i-1], r.rooms[i-1])
		}
	})
	for _, p := range pieces {
		if !p.routine {
			break
		}
		for _, run := range p.runs {
			snapshot, err := r.keep(run.Time, run.Quotes)
			if err != nil {
				return err
			}
			if snapshot != nil && snapshot.Spot == 0 {
				snapshot.Spot = run.Spot
			}
		}
		r.good, text.number, text.unread = r.good+p.rows, text.number+p.lines, text.unread[len(p.text):]
	}
	return nil
}

func cutIntoPieces(text string) (pieces []piece) {
	for text != "" {
		_, rest, _ := strings.Cut(text[min(pieceBytes, len(text)):], "\n")
		pieces, text = append(pieces, piece{text: text[:len(text)-len(rest)]}), rest
	}
	return pieces
}

// readPiece reads with a copy of the reader, which shares nothing that it changes.
func (r *quoteReader) readPiece(p *piece, room []market.Quote) {
	text := &textRows{lines: lines{unread: p.text}, separator: r.textRows.separator, header: r.textRows.header}
	own, ownTable := *r, *r.table
	ownTable.source, ownTable.ahead, ownTable.notes, ownTable.stamps = text.next, nil, new(notes), map[string]stamp{}
	own.table, own.quotes, own.good, own.bad = &ownTable, nil, 0, 0

	own.to = func(instant time.Time, _ int) (*Snapshot, error) {
		if last := len(p.runs) - 1; last < 0 || !p.runs[last].Time.Equal(instant) {
			if last >= 0 {
				room = p.runs[last].Quotes[len(p.runs[last].Quotes):]
			}
			p.runs = append(p.runs, Snapshot{Snapshot: market.Snapshot{Time: instant, Quotes: room}})
		}
		return &p.runs[len(p.runs)-1], nil
	}
	side, short := &r.sides[0], repeatsIn(r.header)
	err := own.each(func() error {
		if err := own.readRow(); err != nil || short == nil || own.err != nil || len(own.quotes) == 0 || own.decimalMark == 0 || len(own.ahead) > 0 {
			return err
		}
		// Until a row has given the spot, each must be asked for it.
		if run := &p.runs[len(p.runs)-1]; run.Spot != 0 || !side.has(spot) && !side.has(spotBid) {
			before := len(run.Quotes)
			run.Quotes = short.read(text, own.conventions, run.Quotes)
			own.good += len(run.Quotes) - before
		}
		return nil
	})
	p.rows, p.lines = own.good, text.number
	p.routine = err == nil && own.bad == 0 && len(*own.notes) == 0 && own.conventions == r.conventions && own.hasTimes == r.hasTimes
}
