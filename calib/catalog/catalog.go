// Package catalog lists the models. A line in the list is all that a model needs
// to reach the API, the command line, studies, metrics and the page.
package catalog

import (
	"slices"
	"strings"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/calib/ann"
	"github.com/eventvol/eventvol/calib/classic"
	"github.com/eventvol/eventvol/calib/marketfit"
	"github.com/eventvol/eventvol/calib/mdn"
	"github.com/eventvol/eventvol/calib/neural"
	"github.com/eventvol/eventvol/calib/protocol"
	"github.com/eventvol/eventvol/internal/fault"
)

var models = []calib.Model{
	marketfit.Model,
	protocol.NoEvent,
	protocol.Gaussian,
	protocol.Mixture,
	mdn.Model,
	mdn.Calibrated,
	protocol.Contaminated,
	classic.BlackScholes,
	classic.Heston,
	classic.SVCJ,
	neural.NJSDE,
	neural.NSDE,
	neural.Paper,
	ann.Model,
}

// All returns every model, in the order in which results are shown.
func All() []calib.Model { return slices.Clone(models) }

// Find returns the model with a name.
func Find(name string) (calib.Model, error) {
	names := make([]string, len(models))
	for i, model := range models {
		if model.Name == name {
			return model, nil
		}
		names[i] = model.Name
	}
	return calib.Model{}, fault.New(fault.Invalid, "UNKNOWN_MODEL", "there is no model %q", name).
		Fix("choose from %s", strings.Join(names, ", "))
}

// Select returns the named models, each once, or the default ones if there are no names.
func Select(names []string) ([]calib.Model, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(All(), func(m calib.Model) bool { return !m.Default }), nil
	}
	var selected []calib.Model
	for i, name := range names {
		model, err := Find(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(names[:i], name) {
			selected = append(selected, model)
		}
	}
	return selected, nil
}
