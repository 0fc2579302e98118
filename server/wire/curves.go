package wire

import (
	"gonum.org/v1/gonum/floats"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/models/black"
	"github.com/eventvol/eventvol/models/mixture"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

const (
	densityPoints = 201
	densityReach  = 4.5 // standard deviations on each side of the mean
)

var atTheForward = black.Options{}.Append(1, 1)

// AddCurves fills a result's variance term structure and its jumps' densities.
func AddCurves(message *pb.ModelResult, frame *calib.Frame, fit calib.Fit) error {
	jumps := fit.Summary().Jumps
	for i, jump := range jumps {
		message.Jumps[i].Density = density(jump.Law)
	}
	variance := func(e calib.Expiry, jumpScales []float64) float64 {
		var price, sd [1]float64
		fit.Smile(calib.Horizon{To: e.Moment, JumpScales: jumpScales}).Price(price[:], atTheForward)
		calib.ImpliedVols(sd[:], atTheForward, price[:], 1)
		return sd[0] * sd[0]
	}
	message.Variances = each(frame.Expiries, func(e calib.Expiry) *pb.ExpiryVariance {
		return &pb.ExpiryVariance{
			Date: e.Date.String(), Settlement: pb.Settlement(e.Settlement), BusinessDays: e.Business,
			Variance: variance(e, calib.JumpScales(jumps, e)), ExEventVariance: variance(e, make([]float64, len(jumps))),
		}
	})
	return CheckFinite(message)
}

// density returns nil for the law of no move.
func density(law mixture.Law) *pb.Density {
	moments := law.Moments()
	if moments.SD == 0 {
		return nil
	}
	grid := floats.Span(make([]float64, densityPoints), moments.Mean-densityReach*moments.SD, moments.Mean+densityReach*moments.SD)
	return &pb.Density{LogReturns: grid, Values: each(grid, law.Density)}
}
