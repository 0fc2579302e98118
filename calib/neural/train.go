package neural

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/eventvol/eventvol/calib"
	"github.com/eventvol/eventvol/models/njsde"
)

// checkpointEvery is the most training that an interruption loses, besides the stage that it stops.
var checkpointEvery = 2 * time.Second

// session is how one training run speaks to its caller. Only report must be set.
type session struct {
	report     func(calib.Progress)
	checkpoint func(state []byte) error
	resume     []byte
}

// train fits a model to the days, from the start or from where a checkpoint left off.
func (s session) train(ctx context.Context, days []njsde.Day, config njsde.Config) (*njsde.Progress, error) {
	trainer, err := njsde.NewTrainer(days, config)
	if err != nil {
		return nil, err
	}
	if s.resume != nil {
		if err := json.Unmarshal(s.resume, &trainer.Progress); err != nil {
			return nil, fmt.Errorf("reading the checkpoint: %w", err)
		}
	}
	for saved := time.Now(); trainer.Done < trainer.Stages(); {
		if err := trainer.Advance(ctx); err != nil {
			return nil, err
		}
		s.report(calib.Progress{Step: trainer.Done, Steps: trainer.Stages(), Loss: trainer.Loss})
		if s.checkpoint != nil && time.Since(saved) >= checkpointEvery {
			if err := s.save(&trainer.Progress); err != nil {
				return nil, err
			}
			saved = time.Now()
		}
	}
	return new(trainer.Progress), nil // a copy, so that the trainer's buffers can go
}

func (s session) save(progress *njsde.Progress) error {
	state, err := json.Marshal(progress)
	if err != nil {
		return err
	}
	return s.checkpoint(state)
}
