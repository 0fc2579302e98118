// Package neural calibrates the neural jump SDE: to one snapshot's event as
// a calib.Model, and to days of whole chains as a panel.Model.
package neural

import (
	"context"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/models/njsde"
)

// The three forms, as models of an event.
var (
	NJSDE = eventModel("njsde", njsde.Martingale,
		"a neural jump SDE with scheduled jumps, free of arbitrage, priced by Monte Carlo")
	Paper = eventModel("njsde-paper", njsde.Published,
		"the neural jump SDE as published: it has no scheduled jumps, and its prices may admit arbitrage")
	NSDE = eventModel("nsde", njsde.Diffusion,
		"njsde without Poisson jumps")
)

func eventModel(name string, form njsde.Form, about string) calib.Model {
	return calib.Model{
		Name: name, About: about,
		Diagnostic: form == njsde.Published,
		Fit:        func(ctx context.Context, task calib.Task) (calib.Fit, error) { return fitEvent(ctx, task, form) },
		Restore:    calib.RestoreAs[Fit],
	}
}

func configure(form njsde.Form, seed uint64, training calib.Training) njsde.Config {
	return njsde.Config{Form: form, Seed: seed, Paths: training.Paths, Epochs: training.Epochs}
}
