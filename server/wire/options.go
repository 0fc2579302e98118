package wire

import (
	"cmp"
	"slices"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/market"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

// Options reads the part of a calibration's options that the models see.
func Options(message *pb.CalibrationOptions) (options calib.Options, err error) {
	if message == nil {
		return options, nil
	}
	options = calib.Options{
		Base: message.Base, Seed: message.Seed, Rate: message.Rate, NoHoldOut: message.NoHoldOut,
		Roots:    roots(message.Roots),
		Training: calib.Training{Paths: int(message.Training.GetPaths()), Epochs: int(message.Training.GetEpochs())},
		Rules:    rules(message.Rules),
	}
	if options.Forwards, err = readEach("options.forwards", message.Forwards, givenForward); err != nil {
		return options, err
	}
	if options.HeldOut, err = readEach("options.held_out", message.HeldOut, heldOutContract); err != nil {
		return options, err
	}
	options.Closes, err = readEach("options.closes", message.Closes, indexClose)
	slices.SortStableFunc(options.Closes, func(a, b market.Close) int { return cmp.Compare(a.Date, b.Date) })
	return options, err
}

// Calendars returns the server's calendars as a request's options change them.
func Calendars(message *pb.CalibrationOptions, calendar market.Calendar, exchange market.Exchange) (market.Calendar, market.Exchange, error) {
	closures, err := readEach("options.closures", message.GetClosures(), Date)
	if err == nil && message.GetCalendar() != nil {
		calendar, err = ownCalendar(message.Calendar)
	}
	exchange.Closures = slices.Concat(exchange.Closures, closures)
	return calendar, exchange, err
}

func ownCalendar(message *pb.Calendar) (market.Calendar, error) {
	var calendar market.Calendar
	events, err := Events("options.calendar.events", message.Events, calendar)
	if err != nil {
		return calendar, err
	}
	if calendar = calendar.With(events...); len(events) > 0 {
		calendar.Last = calendar.Events[len(calendar.Events)-1].Date()
	}
	if message.FirstDate != "" {
		if calendar.First, err = Date("options.calendar.first_date", message.FirstDate); err != nil {
			return calendar, err
		}
	}
	if message.LastDate != "" {
		calendar.Last, err = Date("options.calendar.last_date", message.LastDate)
	}
	return calendar, err
}

func roots(messages []*pb.RootTerms) market.Roots {
	if len(messages) == 0 {
		return nil
	}
	declared := market.Roots{}
	for _, terms := range messages {
		declared[market.Root(terms.Root)] = market.Terms{Underlying: terms.Underlying, Settlement: market.Settlement(terms.Settlement)}
	}
	return declared
}

func rules(message *pb.Rules) *calib.Rules {
	if message == nil {
		return nil
	}
	r := calib.PaperRules()
	override(&r.MaxRelativeSpread, message.MaxRelativeSpread)
	override(&r.MaxLogMoneyness, message.MaxLogMoneyness)
	override(&r.MaxDaysAfterEvent, message.MaxDaysAfterEvent)
	override(&r.MinNonSpanning, message.MinNonSpanning)
	override(&r.MinTraining, message.MinTraining)
	override(&r.MinCombined, message.MinCombined)
	override(&r.MinHeldOut, message.MinHeldOut)
	r.AllowOtherEvents, r.AllowSameDay = message.AllowOtherEvents, message.AllowSameDay
	return &r
}

func override[V int | float64, M int32 | float64](value *V, given *M) {
	if given != nil {
		*value = V(*given)
	}
}

func givenForward(field string, message *pb.GivenForward) (calib.GivenForward, error) {
	expiry, err := Date(field+".expiry", message.Expiry)
	return calib.GivenForward{Root: market.Root(message.Root), Expiry: expiry, Forward: message.Forward, Discount: message.Discount}, err
}

func heldOutContract(field string, message *pb.Contract) (market.Contract, error) {
	if !isPositive(message.Strike) {
		return market.Contract{}, fault.New(fault.Invalid, "BAD_STRIKE", "%g is not a strike", message.Strike).In(field + ".strike").Fix("give it in index points")
	}
	expiry, err := Date(field+".expiry", message.Expiry)
	return market.Contract{Root: market.Root(message.Root), Expiry: expiry, Right: right(message.Type), Strike: message.Strike}, err
}

func indexClose(field string, message *pb.Close) (market.Close, error) {
	if !isPositive(message.Level) {
		return market.Close{}, fault.New(fault.Invalid, "BAD_CLOSE", "%g is not an index level", message.Level).In(field + ".level").Fix("leave out days that have no close")
	}
	date, err := Date(field+".date", message.Date)
	return market.Close{Date: date, Level: message.Level}, err
}
