package main

import (
	"strings"

	"github.com/eventvol/eventvol/calib/catalog"
)

// feature is something that users do, the sizes to try it at, and each way to do it.
type feature struct {
	name, unit string
	sizes      []int
	write      func(in inputs, size int) error // makes its files
	ways       []way
}

const grid = "heston"

var (
	chainSizes = []int{50, 4000, fullChain, 10 * fullChain}
	studied    = []string{"market", "no-event", "gaussian", "mixture"}
)

var features = []feature{
	{"read", "quotes", chainSizes, inputs.writeQuotes, []way{
		inGo("go", readInGo), overGRPC(read), overHTTP("http", read), byCommand("convert quotes-SIZE.csv"),
	}},
	{"calibrate", "quotes", chainSizes, inputs.writeQuotes, []way{
		inGo("go", calibrateInGo()), overGRPC(calibrate), overHTTP("http", calibrate), overHTTP("page", dropOnPage), byCommand("calibrate quotes-SIZE.csv"),
	}},
	{"live", "quotes", chainSizes, inputs.writeQuotes, []way{inGo("go", refitInGo), overGRPC(refit), overHTTP("http", refit)}},
	{"replay", "quotes", chainSizes, inputs.writeQuotes, []way{overGRPC(replay), overHTTP("http", replay)}},
	{"model", "quotes", chainSizes[1:3], inputs.writeQuotes, otherModels()},
	// The command's time includes its fit of the chain.
	{"price", "contracts", []int{1, 10_000, 1_000_000}, inputs.writeContracts, []way{
		inGo("go", priceInGo), overGRPC(price), overHTTP("http", price), byCommand("price quotes-30000.csv --contracts contracts-SIZE.csv --greeks"),
	}},
	{"study", "events", []int{1, 30, 300}, inputs.writePanel, []way{
		inGo("go", studyInGo), overGRPC(studyPanel), overHTTP("http", studyPanel),
		byCommand("study panel-SIZE --events events-SIZE.csv --model " + strings.Join(studied, ",")),
	}},
	// By default a study also trains networks without each event in turn, which is quadratic in the events.
	{"study-all", "events", []int{1, 30, 300}, inputs.writePanel, []way{byCommand("study panel-SIZE --events events-SIZE.csv")}},
	{"train", "events", []int{30, 300}, inputs.writePanel, []way{
		inGo("go", trainInGo), overGRPC(train), overHTTP("http", train), byCommand("train panel-SIZE --events events-SIZE.csv --data-dir " + recordDir),
	}},
	{"compare", "grid", []int{1}, inputs.writeNothing, []way{
		inGo("go", compareInGo), overGRPC(compareOnGrid), overHTTP("http", compareOnGrid), byCommand("compare --grid " + grid),
	}},
}

// otherModels calibrates each model that does not run by default. An interface adds the same to all.
func otherModels() (ways []way) {
	for _, model := range catalog.All() {
		if !model.Default {
			ways = append(ways, inGo(model.Name, calibrateInGo(model.Name)))
		}
	}
	return ways
}
