package wire

import (
	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/market/quotefile"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

// ParsedQuotes returns what was read from a file. A quote with a number
// that is not finite gets a strike of 0, so that screening still counts it as malformed.
func ParsedQuotes(parsed quotefile.Snapshot) *pb.ParseQuotesResponse {
	snapshot := client.Snapshot(parsed.Snapshot)
	snapshot.UnderlyingPrice = finiteOrZero(snapshot.UnderlyingPrice)
	for _, q := range snapshot.Quotes {
		if q.Root = validText(q.Root); !isFinite(q.Strike + q.Bid + q.Ask) {
			q.Strike, q.Bid, q.Ask = 0, 0, 0
		}
	}
	return &pb.ParseQuotesResponse{Snapshot: snapshot, Notes: each(parsed.Notes, func(n quotefile.Note) *pb.Note { return Note(calib.Note(n)) })}
}
