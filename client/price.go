package client

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

const (
	batchSize       = 2500 // small enough that encoding one batch overlaps with pricing another
	batchesInFlight = 4
)

// Price is PriceOptions for any number of contracts. It splits them into batches and
// prices all from one calibration, even if a newer one is published meanwhile.
func (c *Client) Price(ctx context.Context, request *pb.PriceOptionsRequest) (*pb.PriceOptionsResponse, error) {
	if len(request.GetContracts()) <= batchSize {
		return c.PriceOptions(ctx, request)
	}
	// An empty batch settles which calibration is meant, and that it is fresh enough.
	reply, err := c.PriceOptions(ctx, withContracts(request, nil))
	if err != nil {
		return nil, err
	}
	reply.Prices = make([]*pb.OptionPrice, len(request.Contracts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(batchesInFlight)
	var mu sync.Mutex
	unfilled := reply.Prices
	for contracts := range slices.Chunk(request.Contracts, batchSize) {
		batch, prices := withContracts(request, contracts), unfilled[:len(contracts)]
		batch.Source = &pb.PriceOptionsRequest_CalibrationId{CalibrationId: reply.CalibrationId}
		unfilled = unfilled[len(contracts):]
		group.Go(func() error {
			part, err := c.PriceOptions(ctx, batch)
			copy(prices, part.GetPrices())
			mu.Lock()
			defer mu.Unlock()
			if len(part.GetEvents()) > len(reply.Events) { // each batch's list starts the same
				reply.Events = part.Events
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return reply, nil
}

func withContracts(request *pb.PriceOptionsRequest, contracts []*pb.Contract) *pb.PriceOptionsRequest {
	batch := new(pb.PriceOptionsRequest)
	for field, value := range request.ProtoReflect().Range {
		batch.ProtoReflect().Set(field, value)
	}
	batch.Contracts = contracts
	return batch
}
