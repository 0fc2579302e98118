package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/market"
)

// TrainedModel is a set of weights and what they were learnt from. It never changes, and is never deleted.
type TrainedModel struct {
	ID         string    `json:"-"` // that of the job that trained it
	CreateTime time.Time `json:"-"`
	Weights    []byte    `json:"-"`

	Model  string         `json:"model"`
	Title  string         `json:"title,omitempty"`
	Base   string         `json:"base,omitempty"`
	Events []market.Event `json:"events"`
	Build  Build          `json:"build"`
}

// SaveTrainedModel stores a model, unless there is one with its ID.
func (s *Store) SaveTrainedModel(ctx context.Context, m TrainedModel) error {
	description, err := json.Marshal(m)
	if err != nil {
		return err
	}
	_, err = exec(ctx, s.writer, `
		INSERT INTO trained_model (id, create_time, description, packed_weights) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		m.ID, now().UnixMicro(), string(description), pack(m.Weights))
	return err
}

func (m *TrainedModel) heading() []any { return []any{&m.ID, instant(&m.CreateTime), fromJSON(m)} }

// TrainedModel returns a stored model.
func (s *Store) TrainedModel(ctx context.Context, id string) (TrainedModel, error) {
	missing := fault.New(fault.NotFound, "TRAINED_MODEL_NOT_FOUND", "there is no trained model %q", id).
		Fix("ListModels shows those that there are, and StartTraining makes one")
	return one(ctx, s.reader, missing, func(m *TrainedModel) []any { return append(m.heading(), unpacked(&m.Weights)) },
		`SELECT id, create_time, description, packed_weights FROM trained_model WHERE id = $1`, id)
}

// TrainedModels lists the stored models, newest first, without their weights.
func (s *Store) TrainedModels(ctx context.Context, page Page) ([]TrainedModel, error) {
	var where conditions
	query := `SELECT id, create_time, description FROM trained_model` + where.page(page)
	return all(ctx, s.reader, (*TrainedModel).heading, query, where.args...)
}
