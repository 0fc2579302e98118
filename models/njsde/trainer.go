package njsde

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/internal/nn"
)

// MaxPaths is the most paths that one step of training may record.
const MaxPaths = 1 << 15

// Config chooses a model and sizes its training. Sizes left at zero take the form's defaults.
type Config struct {
	Form  Form
	Dated bool // whether the networks of a martingale form see the time; those of Published always do
	Jumps int  // the scheduled jumps that slices refer to; Published has none
	Seed  uint64

	Paths  int // in each step of Adam, and in Published for each option
	Epochs int // steps of Adam
	Steps  int // of time
}

// Progress is all that training has reached. A trainer that is given a copy, as
// from its JSON encoding, ends exactly where the first one would have.
type Progress struct {
	Model Model   `json:"model"`
	Adam  nn.Adam `json:"adam"`
	Done  int     `json:"done"` // stages
	Loss  float64 `json:"loss"`
}

// Trainer fits a Model to some days of prices, one short stage at a time.
type Trainer struct {
	Progress
	days    []Day
	targets []target
	config  Config
	engine  engine
}

// refinementStage is a run of Gauss-Newton steps on one set of paths.
type refinementStage struct{ Paths, Steps int }

// refinements follow Adam in the martingale forms. Paths are added as the fit closes in.
var refinements = []refinementStage{{2048, 4}, {2048, 4}, {4096, 4}, {16384, 3}, {32768, 2}}
var learningRate, sharedEpochs = 0.01, 40

// NewTrainer returns a trainer whose Model is untrained. It keeps the days, which must not change.
func NewTrainer(days []Day, config Config) (*Trainer, error) {
	if err := config.resolve(); err != nil {
		return nil, err
	}
	model, err := newModel(days, config)
	if err != nil {
		return nil, err
	}
	t := &Trainer{Progress: Progress{Model: model}, days: days, config: config}
	if t.engine.model = &t.Model; config.Form == Published {
		t.targets = targetsOf(days)
	}
	return t, nil
}

func (c *Config) resolve() error {
	if c.Paths < 0 || c.Paths > MaxPaths {
		return fault.New(fault.Invalid, "BAD_TRAINING_SIZE", "%d paths cannot be trained on at once", c.Paths).
			In("options.training.paths").Fix("ask for at most %d, or 0 for the default; more epochs see more paths", MaxPaths)
	}
	if c.Epochs < 0 {
		return fault.New(fault.Invalid, "BAD_TRAINING_SIZE", "the number of epochs is negative").
			In("options.training.epochs").Fix("give a positive number, or 0 for the default")
	}
	if c.Form == Published {
		c.Paths, c.Epochs, c.Steps = cmp.Or(c.Paths, 256), cmp.Or(c.Epochs, 300), cmp.Or(c.Steps, 8)
		c.Dated, c.Jumps = true, 0
	} else {
		c.Paths, c.Epochs = cmp.Or(c.Paths, 1024), cmp.Or(c.Epochs, sharedEpochs)
	}
	c.Paths = (c.Paths + tilePaths - 1) / tilePaths * tilePaths
	return nil
}

func newModel(days []Day, config Config) (Model, error) {
	if len(days) == 0 {
		return Model{}, errNoQuotes
	}
	m := Model{Form: config.Form, Dated: config.Dated, Seed: config.Seed, First: math.Inf(1)}
	vols := make([]float64, len(days))
	for i := range days {
		var err error
		if vols[i], err = days[i].vol(); err != nil {
			return Model{}, err
		}
		m.First, m.Horizon = min(m.First, days[i].Slices[0].Years), max(m.Horizon, days[i].horizon())
	}
	// The lower median, because no day can have less than a share of it.
	m.Vol = slices.Sorted(slices.Values(vols))[(len(vols)-1)/2]
	const leastSteps, mostSteps = 8, 400 // the Horizon over First: this gives from 15 to 40 steps
	m.First = min(max(m.First, m.Horizon/mostSteps), m.Horizon/leastSteps)
	m.Steps = cmp.Or(config.Steps, defaultSteps(m.First, m.Horizon))
	m.initialize(vols, config.Jumps)
	return m, nil
}

// Stages returns how many calls of Advance complete the training.
func (t *Trainer) Stages() int {
	if t.Model.Form == Published {
		return t.config.Epochs
	}
	return t.config.Epochs + len(refinements)
}

// Advance runs the next stage. If it fails, as when ctx ends, Progress is unchanged.
func (t *Trainer) Advance(ctx context.Context) error {
	k := key(t.Model.Seed).with(streamTraining).with(t.Done)
	stage := t.descend
	if t.Done >= t.config.Epochs {
		stage = t.refine
	}
	loss, err := stage(ctx, k)
	if err != nil {
		return err
	}
	t.Done, t.Loss = t.Done+1, loss
	return nil
}

// descend takes one step of Adam in all parameters, on fresh paths.
func (t *Trainer) descend(ctx context.Context, k key) (loss float64, err error) {
	gradient := make([]float32, len(t.Model.Parameters))
	if t.Model.Form == Published {
		loss, err = t.engine.perOptionGradient(ctx, gradient, t.days, batchOf(t.targets, k), k, t.config.Paths, t.counting())
	} else {
		loss, err = t.engine.sharedGradient(ctx, gradient, t.days, int(k%key(len(t.days))), k, t.config.Paths)
	}
	if err != nil {
		return 0, err
	}
	if !finite(loss) || slices.ContainsFunc(gradient, func(g float32) bool { return !finite(float64(g * g)) }) {
		return 0, errDiverged
	}
	t.Adam.Step(t.Model.Parameters, gradient, learningRate*nn.Cosine(t.Done, t.config.Epochs))
	return loss, nil
}

// counting cools the Gumbel-Softmax over the first half of training. Soft counts are too large
// on average, so the second half takes the exact counts that pricing takes.
func (t *Trainer) counting() counting {
	const hot, cold = 0.5, 0.25
	cooled := min(2*float64(t.Done)/float64(t.config.Epochs), 1)
	return counting{temperature: float32(hot * math.Pow(cold/hot, cooled)), soft: cooled < 1}
}

func (t *Trainer) refine(ctx context.Context, k key) (float64, error) {
	stage, before := refinements[t.Done-t.config.Epochs], slices.Clone(t.Model.Parameters)
	// The days' errors are independent and average out, so many days need fewer paths each.
	paths := max(stage.Paths/len(t.days)/piecePaths, 2) * piecePaths
	loss, err := t.engine.refine(ctx, t.days, k, paths, stage.Steps, t.Loss)
	if err == nil && !finite(loss) {
		err = errDiverged
	}
	if err != nil {
		copy(t.Model.Parameters, before)
	}
	return loss, err
}

var errDiverged = fault.New(fault.Precondition, "TRAINING_DIVERGED", "the networks' paths left the range of numbers").
	Fix("try another seed or more paths, or use the market model")

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
